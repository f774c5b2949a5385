#pragma once

#include "engine/structure/graph.hpp"

namespace laneshift::structure {

/// Corrects near-cliques by what else is known of a dragonfly: every two groups have about the same
/// number of links. That places the switches which failures have left with too few local links to
/// tell. Sets that are mostly not linked to each other come back as they are.
[[nodiscard]] Partition regroup(const Graph& graph, const Partition& cliques);

}  // namespace laneshift::structure
