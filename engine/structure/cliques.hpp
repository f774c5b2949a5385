// Sets of vertices that are linked all to all, or nearly so.
#pragma once

#include <limits>

#include "engine/structure/graph.hpp"

namespace laneshift::structure {

/// Near-cliques that cover every link which lies in a triangle, those with most links first.
/// They may overlap, as a Cray group's rows and columns do.
[[nodiscard]] std::vector<Vertices> find_cliques(const Graph& graph);

/// Deals all vertices into near-cliques, preferring the first of `cliques` and passing over those
/// above `largest`. What is left makes pairs, or stays alone.
[[nodiscard]] Partition pack_cliques(const Graph& graph, const std::vector<Vertices>& cliques,
                                     std::size_t largest = std::numeric_limits<std::size_t>::max());

[[nodiscard]] inline Partition pack_cliques(const Graph& graph) {
  return pack_cliques(graph, find_cliques(graph));
}

}  // namespace laneshift::structure
