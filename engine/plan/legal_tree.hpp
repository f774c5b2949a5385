// Finds a multicast tree for a plan whose lanes and ranks are set.
#pragma once

#include <span>

#include "engine/plan/lane_plan.hpp"

namespace laneshift {

/// Sets plan.tree to a spanning tree in which every path is legal, trying each root in turn.
/// Cables whose channels are in `preferred` are used wherever they can be. Returns false, and
/// leaves the plan alone, if no root gives one.
[[nodiscard]] bool grow_legal_tree(const Fabric& fabric, LanePlan& plan,
                                   std::span<const SwitchId> roots,
                                   std::span<const ChannelId> preferred = {});

}  // namespace laneshift
