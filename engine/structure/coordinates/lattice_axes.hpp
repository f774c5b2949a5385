// The lines of a lattice that run through one switch.
#pragma once

#include <vector>

#include "engine/fabric/fabric.hpp"
#include "engine/structure/coordinates/lattice.hpp"
#include "engine/structure/coordinates/neighbours.hpp"

namespace laneshift {

struct LatticeLine {
  AxisKind kind;
  std::vector<SwitchId> switches;  ///< In the order of their coordinate.
};

/// Longest first. Empty if the wiring round `seed` is not a lattice's. A failed link nearby can
/// give a wrong answer, so the caller must check it against the whole fabric.
[[nodiscard]] std::vector<LatticeLine> lines_through(const Fabric& fabric,
                                                     const Neighbours& neighbours, SwitchId seed);

}  // namespace laneshift
