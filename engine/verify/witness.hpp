// Finds the flows behind a cycle of the dependency graph, which itself remembers none.
#pragma once

#include <vector>

#include "engine/verify/dependency_graph.hpp"
#include "engine/verify/findings.hpp"
#include "engine/verify/scope.hpp"
#include "engine/verify/subject.hpp"

namespace laneshift {

/// Names a flow between hosts wherever one will do, so that the others stand out as the cause.
[[nodiscard]] CreditLoop explain_cycle(const Subject& subject, const Scope& scope,
                                       const std::vector<Buffer>& cycle);

}  // namespace laneshift
