// The classic routings of meshes, tori and HyperX, as orders of partitions.
#pragma once

#include <optional>

#include "engine/fabric/fabric.hpp"
#include "engine/plan/lane_plan.hpp"
#include "engine/structure/coordinates/lattice.hpp"

namespace laneshift {

/// Dimension order, with up*/down* along each line of the lattice. With more than one VL, entering
/// a dimension takes VL 0 and staying in it takes VL 1, so that rings of up to 6 keep their
/// shortest routes; further VLs are only ranked. Empty if a switch is missing or a line has fallen
/// apart.
[[nodiscard]] std::optional<LanePlan> dimension_order_plan(const Fabric& fabric,
                                                           const Lattice& lattice, int vls);

/// The negative-first turn model (Glass and Ni, 1992), with first hops free if there is a second
/// VL. Empty if failures have left a switch, other than the first corner, with no link in a
/// negative direction.
[[nodiscard]] std::optional<LanePlan> turn_model_plan(const Fabric& fabric, const Lattice& lattice,
                                                      int vls);

}  // namespace laneshift
