// The dependencies of unicast traffic.
#pragma once

#include <cstdint>

#include "engine/verify/dependency_graph.hpp"
#include "engine/verify/scope.hpp"
#include "engine/verify/subject.hpp"

namespace laneshift {

/// Nonzero for the LIDs that need a closer look.
using Suspects = IdVector<Lid, std::uint8_t>;

/// Adds the dependencies of all the scope's pairs, those of lost packets included. Unless the graph
/// then has a cycle, every pair whose LID is no suspect is delivered.
[[nodiscard]] Suspects add_unicast_dependencies(const Subject& subject, const Scope& scope,
                                                DependencyGraph& graph);

}  // namespace laneshift
