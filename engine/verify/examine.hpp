// The checks in their order, for callers that examine the same tables more than once.
#pragma once

#include "engine/verify/findings.hpp"
#include "engine/verify/scope.hpp"
#include "engine/verify/subject.hpp"

namespace laneshift {

[[nodiscard]] Findings examine(const Subject& subject, const Scope& scope);

}  // namespace laneshift
