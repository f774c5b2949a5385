// A quick guess at how well a plan will route, so that only the promising ones are routed.
#pragma once

#include <vector>

#include "engine/fabric/fabric.hpp"
#include "engine/fabric/random.hpp"
#include "engine/plan/lane_plan.hpp"

namespace laneshift {

struct Estimate {
  double hops = 0;        ///< Of all sampled host pairs, along their shortest legal routes.
  double congestion = 0;  ///< Grows with the root of the sum of the squared channel loads.

  /// Lower is better. Only plans that were tried on the same destinations compare.
  [[nodiscard]] double cost() const;
};

/// Up to `count` switches that have hosts.
[[nodiscard]] std::vector<SwitchId> sample_destinations(const Fabric& fabric, std::size_t count,
                                                        Random& random);

/// Lets all hosts send to these switches, splitting the traffic evenly wherever the plan leaves a
/// choice of shortest legal routes. The plan's turns may take VL 0 or 1.
[[nodiscard]] Estimate estimate_plan(const Fabric& fabric, const LanePlan& plan,
                                     const std::vector<SwitchId>& destinations);

}  // namespace laneshift
