// The hosts that one failure would cut off from the rest, whatever the routing.
#pragma once

#include <cstdint>

#include "engine/load/distances.hpp"

namespace laneshift {

/// Hosts that would be left outside the piece of their part that keeps the most hosts.
struct Stranded {
  IdVector<ChannelId, std::uint64_t> by_cable;  ///< The same for both its channels.
  IdVector<SwitchId, std::uint64_t> by_switch;  ///< Not counting the switch's own.
};

/// For all cables and switches at once, in time proportional to their number.
[[nodiscard]] Stranded count_stranded(const Fabric& fabric, const HostCounts& hosts);

}  // namespace laneshift
