// The traffic that a check covers.
#pragma once

#include <cstdint>

#include "engine/fabric/fabric.hpp"

namespace laneshift {

/// The end ports that send to each other. Each choice includes the one before.
enum class Talkers : std::uint8_t { hosts, hosts_and_sharp_nodes, all };

enum class SlChoice : std::uint8_t {
  given,  ///< The SL that the tables give to the path or group, else Scope::assumed_sl.
  any,    ///< Every SL that is not dropped everywhere. A group with an SL of its own keeps it.
};

/// By default, everything.
struct Scope {
  Talkers talkers = Talkers::all;
  SlChoice unicast_sls = SlChoice::any;
  bool multicast = true;
  SlChoice multicast_sls = SlChoice::any;
  Sl assumed_sl{};

  /// A port without a LID neither sends nor receives.
  [[nodiscard]] bool includes(const EndPort& end) const {
    if (end.lid == Lid{}) return false;
    if (end.role == EndPortRole::sharp_node) return talkers != Talkers::hosts;
    return end.is_host() || talkers == Talkers::all;
  }
};

}  // namespace laneshift
