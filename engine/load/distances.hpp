// Shortest paths between all pairs of hosts.
#pragma once

#include <cstdint>

#include "engine/fabric/fabric.hpp"
#include "engine/fabric/parallel.hpp"

namespace laneshift {

using HostCounts = IdVector<SwitchId, std::uint64_t>;

/// How many of traffic_hosts each switch has.
[[nodiscard]] HostCounts count_hosts(const Fabric& fabric, bool sharp_nodes_are_hosts);

/// The channels on a shortest path, summed over the ordered pairs of hosts that cables join.
[[nodiscard]] std::uint64_t total_distance(const Fabric& fabric, const HostCounts& hosts,
                                           const Execution& execution = {});

}  // namespace laneshift
