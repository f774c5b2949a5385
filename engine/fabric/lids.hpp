#pragma once

#include <optional>

#include "engine/fabric/fabric.hpp"

namespace laneshift {

/// Gives every end port a LID, keeping those that are valid. With `lmc`, each port that is not a
/// switch's gets an aligned range of 2^lmc LIDs; otherwise each keeps its own LMC.
/// Throws InputError, with the count, if the fabric needs more LIDs than InfiniBand has.
[[nodiscard]] Fabric assign_lids(const Fabric& fabric, std::optional<int> lmc = std::nullopt);

/// Throws InputError if a subnet cannot hold this many LIDs.
void require_lids_fit(std::size_t needed);

}  // namespace laneshift
