// Lfts are stored by LID, and OpenSM's tables by switch.
#pragma once

#include <cstdint>
#include <span>

#include "engine/fabric/parallel.hpp"
#include "engine/fabric/tables.hpp"

namespace laneshift::plugin {

/// Copies LIDs 0 to lid_count - 1 into each switch's table. lid_count must be a multiple of 16, and
/// LIDs above the top one come out unrouted.
void transpose(const Lfts& lfts, std::span<std::uint8_t* const> tables, std::size_t lid_count,
               const Execution& execution = {});

}  // namespace laneshift::plugin
