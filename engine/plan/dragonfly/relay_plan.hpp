// The plan for Valiant routes: local, global, local, global, local, on two VLs and any SL.
#pragma once

#include <vector>

#include "engine/plan/lane_plan.hpp"

namespace laneshift {

/// For a connected dragonfly of all-to-all groups. `groups` should stand in the wiring's cyclic
/// order if it has one; any order is safe. Hop costs are left at 1.
[[nodiscard]] LanePlan relay_plan(const Fabric& fabric,
                                  const std::vector<std::vector<SwitchId>>& groups);

}  // namespace laneshift
