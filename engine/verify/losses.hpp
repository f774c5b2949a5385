// Counts the pairs that are not delivered, by cause, and keeps an example of each.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/verify/findings.hpp"
#include "engine/verify/unicast.hpp"

namespace laneshift {

/// Also marks the LIDs whose entries lead round in a circle.
void suspect_forwarding_loops(const Subject& subject, Suspects& suspects);

/// Among the pairs within a connected part whose LID is a suspect. A pair that is lost on several
/// SLs counts once, on the lowest.
[[nodiscard]] std::vector<Loss> count_losses(const Subject& subject, const Scope& scope,
                                             const Suspects& suspects);

/// Sets the number of pairs, and adds the loss of those that no cables join.
void count_pairs(const Subject& subject, const Scope& scope, Findings& findings);

}  // namespace laneshift
