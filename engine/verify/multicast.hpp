// Multicast: the dependencies of its packets, and whether each member gets exactly one copy.
//
// A member is an end port that its switch's MFT lists. A send-only member is not listed, so every
// end port of the scope on a switch that has an entry is taken to be a sender.
#pragma once

#include <functional>
#include <vector>

#include "engine/verify/findings.hpp"
#include "engine/verify/scope.hpp"
#include "engine/verify/subject.hpp"

namespace laneshift {

/// Shows `visit` every dependency of every group, and returns the first fault of each faulty one.
std::vector<MulticastFault> walk_multicast(const Subject& subject, const Scope& scope,
                                           const std::function<void(const Dependency&)>& visit);

}  // namespace laneshift
