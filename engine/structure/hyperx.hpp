#pragma once

#include "engine/structure/graph.hpp"

namespace laneshift::structure {

/// Whether the graph is a product of the given cliques (see find_cliques), and not one with a
/// dragonfly's proportions. A HyperX can be read as a dragonfly along any of its dimensions, and is
/// better routed by its coordinates.
[[nodiscard]] bool is_hyperx(const Graph& graph, const std::vector<Vertices>& cliques);

}  // namespace laneshift::structure
