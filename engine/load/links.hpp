// Where each switch port leads, in one lookup.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "engine/fabric/fabric.hpp"

namespace laneshift {

struct Link {
  ChannelId channel;
  SwitchId to;  ///< One past the last switch if there is no channel.
};

/// Following LFT entries is bound by cache misses, and Fabric would take two for each.
class Links {
 public:
  explicit Links(const Fabric& fabric) {
    const Link nowhere{none<ChannelId>, static_cast<SwitchId>(fabric.switch_count())};
    for (const SwitchId id : fabric.switches()) {
      links_.resize(links_.size() + fabric.port_slots(id) + 1, nowhere);
      for (const ChannelId out : fabric.channels_from(id)) {
        links_[first_.back() + raw(fabric.channel(out).from_port)] = {out, fabric.channel(out).to};
      }
      first_.push_back(links_.size());
    }
  }

  /// For any port number.
  [[nodiscard]] Link at(SwitchId id, PortNumber port) const {
    return links_[std::min<std::size_t>(first_[raw(id)] + raw(port), first_[raw(id) + 1] - 1)];
  }

 private:
  std::vector<Link> links_;  ///< Each switch's ports, then one for all that it does not have.
  std::vector<std::uint32_t> first_{0};
};

}  // namespace laneshift
