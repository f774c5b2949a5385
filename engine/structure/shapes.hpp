// Ways to read a graph as a dragonfly of each shape. A reading may be a bad one: see fit.hpp.
#pragma once

#include <optional>

#include "engine/structure/graph.hpp"
#include "engine/structure/groups.hpp"

namespace laneshift::structure {

[[nodiscard]] Groups as_all_to_all(const Partition& groups);

/// Finds the rows and columns of each given group.
[[nodiscard]] Groups as_rows_and_columns(const Fabric& fabric, const Graph& graph,
                                         const Partition& groups);
/// Ways to make groups of the rows that are linked member to member. The closer `share` is to 1,
/// the more of their members must be.
[[nodiscard]] std::vector<Partition> stack_rows(const Graph& graph, const Partition& rows,
                                                double share);

/// Finds the leaves and spines of each given group.
[[nodiscard]] Groups as_leaves_and_spines(const Fabric& fabric, const Graph& graph,
                                          const Partition& groups);
/// Groups of leaves with the spines that they share. Empty if hosts are not mostly on leaves, or if
/// many switches are neither leaf nor spine, as in a tree of three levels.
[[nodiscard]] std::optional<Groups> find_leaves_and_spines(const Fabric& fabric,
                                                           const Graph& graph);

}  // namespace laneshift::structure
