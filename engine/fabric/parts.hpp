// Reachability over the cables between switches.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/fabric/fabric.hpp"

namespace laneshift {

using Hops = std::uint16_t;
inline constexpr Hops unreachable = 0xFFFF;

/// Switch hops from `origin` to each switch.
[[nodiscard]] IdVector<SwitchId, Hops> hops_from(const Fabric& fabric, SwitchId origin);

/// The switches that `origin` can reach, nearest first.
[[nodiscard]] std::vector<SwitchId> breadth_first_order(const Fabric& fabric, SwitchId origin);

/// The connected parts, largest first, each in ascending order.
[[nodiscard]] std::vector<std::vector<SwitchId>> connected_parts(const Fabric& fabric);

/// A fabric of these switches and their end ports. LIDs, port numbers and relative order stay.
[[nodiscard]] Fabric extract_part(const Fabric& fabric, const std::vector<SwitchId>& switches);

}  // namespace laneshift
