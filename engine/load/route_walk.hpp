// The channels of a single route.
#pragma once

#include <vector>

#include "engine/fabric/fabric.hpp"
#include "engine/fabric/tables.hpp"

namespace laneshift {

/// Appends the channels from a switch to a LID that has an owner. If the route does not arrive, it
/// appends nothing and returns false.
inline bool append_route(const Fabric& fabric, const Lfts& lfts, SwitchId from, Lid lid,
                         std::vector<ChannelId>& channels) {
  const std::size_t start = channels.size();
  const std::span<const PortNumber> tree = lfts.tree(lid);
  for (SwitchId at = from; channels.size() - start < fabric.switch_count();) {
    const ChannelId channel = fabric.channel_at(at, tree[raw(at)]);
    if (channel == none<ChannelId>) {
      if (fabric.end_port_at(at, tree[raw(at)]) == fabric.owner(lid)) return true;
      break;
    }
    channels.push_back(channel);
    at = fabric.channel(channel).to;
  }
  channels.resize(start);
  return false;
}

}  // namespace laneshift
