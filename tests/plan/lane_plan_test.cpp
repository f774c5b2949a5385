#include "engine/plan/lane_plan.hpp"

#include <gmock/gmock.h>

#include "engine/plan/dragonfly/dragonfly.hpp"
#include "engine/plan/dragonfly/relay_plan.hpp"
#include "engine/plan/legal_tree.hpp"
#include "engine/topology/changes.hpp"
#include "engine/topology/generators.hpp"
#include "tests/support/small_fabrics.hpp"

namespace laneshift {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;
using testing::Pair;

// Up*/down* on one VL, with switch 0 on top.
LanePlan up_down(const Fabric& fabric) {
  LanePlan plan(fabric, 1);
  for (const ChannelId id : fabric.channels().ids()) {
    const Channel& channel = fabric.channel(id);
    plan.rank(id, Vl{0}) =
        channel.to < channel.from ? 100 - raw(channel.to) : 101 + raw(channel.to);
  }
  return plan;
}

LanePlan with_tree(const Fabric& fabric) {
  LanePlan plan = up_down(fabric);
  EXPECT_TRUE(grow_legal_tree(fabric, plan, std::array{SwitchId{0}}));
  return plan;
}

EndPortId host_of(const Fabric& fabric, int id) { return fabric.end_ports_of(SwitchId(id))[1]; }

TEST(LanePlan, ATreeMustSpanTheFabricAndBeLegal) {
  const Fabric fabric = test::ring(4);
  LanePlan plan = up_down(fabric);
  EXPECT_THAT(find_tree_fault(fabric, plan), Optional(HasSubstr("does not join")));
  plan = with_tree(fabric);
  EXPECT_EQ(find_tree_fault(fabric, plan), std::nullopt);
  // 2 hangs from 3, which is below it: from 0 the path goes down and then up.
  plan.tree[SwitchId{2}] = fabric.channels_from(SwitchId{2})[1];
  EXPECT_THAT(find_tree_fault(fabric, plan), Optional(HasSubstr("illegal turn")));
}

TEST(LanePlan, NoTreeIsFoundAcrossAValley) {
  const Fabric fabric = test::fabric_of({1, 1, 1}, {{0, 2}, {2, 1}});
  LanePlan plan = up_down(fabric);
  EXPECT_FALSE(grow_legal_tree(fabric, plan, std::array{SwitchId{0}, SwitchId{1}, SwitchId{2}}));
}

TEST(LanePlan, ATreeTakesThePreferredCables) {
  const Fabric fabric = test::ring(4);
  LanePlan plan = up_down(fabric);
  const ChannelId long_way = fabric.channels_from(SwitchId{3})[0];
  const std::array preferred{fabric.channels_from(SwitchId{1})[0],
                             fabric.channels_from(SwitchId{2})[0], long_way};
  ASSERT_TRUE(grow_legal_tree(fabric, plan, std::array{SwitchId{0}}, preferred));
  EXPECT_EQ(plan.tree[SwitchId{3}], long_way);
}

TEST(LanePlan, APrunedTreeHoldsOnlyWhatJoinsItsMembers) {
  const Fabric chain = test::fabric_of({1, 1, 1, 1}, {{0, 1}, {1, 2}, {2, 3}});
  const LanePlan plan = with_tree(chain);
  const auto port = [](int number) { return PortNumber(number); };
  EXPECT_THAT(prune_tree(chain, plan, {host_of(chain, 1), host_of(chain, 2)}).ports,
              ElementsAre(Pair(SwitchId{1}, ElementsAre(port(1), port(3))),
                          Pair(SwitchId{2}, ElementsAre(port(1), port(2)))));
  EXPECT_THAT(prune_tree(chain, plan, {host_of(chain, 1)}, {host_of(chain, 2)}).ports,
              ElementsAre(Pair(SwitchId{1}, ElementsAre(port(1), port(3))),
                          Pair(SwitchId{2}, ElementsAre(port(2)))));
}

TEST(DragonflyPlans, HaveALegalTreeOnEveryShapeWholeOrBroken) {
  for (const Fabric& whole : {make_dragonfly({.h = 3}), make_cray({4, 3, 5, 6, 1, 2, 1}),
                              make_dragonfly_plus({5, 6, 6, 2})}) {
    for (std::uint64_t seed = 0; seed < 6; ++seed) {
      const Fabric fabric =
          shuffle(fail_links(whole, 0.01 * static_cast<double>(seed), seed), seed);
      const Groups groups = find_groups(fabric).candidates.at(0);
      const std::vector<LanePlan> plans = dragonfly_plans(fabric, groups);
      ASSERT_FALSE(plans.empty()) << describe(groups) << ", seed " << seed;
      EXPECT_EQ(find_tree_fault(fabric, plans.front()), std::nullopt);
      EXPECT_EQ(find_tree_fault(fabric, relay_plan(fabric, groups.members)), std::nullopt);
    }
  }
}

}  // namespace
}  // namespace laneshift
