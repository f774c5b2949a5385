#include "engine/plan/hiry/hiry.hpp"

#include <gtest/gtest.h>

#include "tests/support/small_fabrics.hpp"

namespace laneshift {
namespace {

TEST(Hiry, EveryPlanForAnyMultigraphHasALegalTree) {
  Random random(1);
  for (int n = 0; n < 1000; ++n) {
    const Fabric fabric = test::random_multigraph(random, 20);
    const HiryOptions options{.vls = 1 + n % 2, .dimensions = n % 5};
    const auto plans = hiry_plans(fabric, options);
    ASSERT_FALSE(plans.empty());
    for (const LanePlan& plan : plans) {
      ASSERT_EQ(find_tree_fault(fabric, plan), std::nullopt) << n << ": " << plan.name;
      ASSERT_LE(plan.vls, options.vls);
    }
  }
}

}  // namespace
}  // namespace laneshift
