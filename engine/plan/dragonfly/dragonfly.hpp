// Lane plans for dragonflies, whole or broken, on two VLs and safe on any SL.
#pragma once

#include <optional>

#include "engine/plan/lane_plan.hpp"
#include "engine/structure/groups.hpp"

namespace laneshift {

/// The plan for minimal routes and for detours round faults. Nothing if the fabric is so broken
/// that the plan has no multicast tree.
[[nodiscard]] std::optional<LanePlan> dragonfly_plan(const Fabric& fabric, const Groups& groups);

}  // namespace laneshift
