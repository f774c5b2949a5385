// Bridges and articulation points from one depth-first search (Hopcroft and Tarjan, 1973).
#include "engine/load/stranded.hpp"

#include <algorithm>
#include <vector>

#include "engine/fabric/parts.hpp"

namespace laneshift {
namespace {

struct Visit {
  std::size_t time = 0;  ///< 0 until it is reached.
  std::size_t low = 0;   ///< The earliest time that its subtree has a cable to.
  std::size_t channels_tried = 0;
  ChannelId up = none<ChannelId>;
  std::uint64_t subtree_hosts = 0;
  std::uint64_t hanging_hosts = 0;  ///< In the subtrees that only this switch connects.
  std::uint64_t largest_piece = 0;  ///< Of those.
};
using Visits = IdVector<SwitchId, Visit>;

void search(const Fabric& fabric, const HostCounts& hosts, SwitchId root, Visits& visits) {
  std::size_t clock = 1;
  visits[root] = {clock, clock, 0, none<ChannelId>, hosts[root]};
  for (SwitchId at = root;;) {
    Visit& visit = visits[at];
    if (visit.channels_tried < fabric.channels_from(at).size()) {
      const ChannelId out = fabric.channels_from(at)[visit.channels_tried++];
      const Channel& channel = fabric.channel(out);
      if (visits[channel.to].time == 0) {
        ++clock;
        at = channel.to;
        visits[at] = {clock, clock, 0, channel.reverse, hosts[at]};
      } else if (out != visit.up) {
        visit.low = std::min(visit.low, visits[channel.to].time);
      }
      continue;
    }
    if (at == root) return;
    at = fabric.channel(visit.up).to;
    Visit& parent = visits[at];
    parent.low = std::min(parent.low, visit.low);
    parent.subtree_hosts += visit.subtree_hosts;
    if (visit.low < parent.time) continue;
    parent.hanging_hosts += visit.subtree_hosts;
    parent.largest_piece = std::max(parent.largest_piece, visit.subtree_hosts);
  }
}

}  // namespace

Stranded count_stranded(const Fabric& fabric, const HostCounts& hosts) {
  Stranded stranded;
  stranded.by_cable.resize(fabric.channels().size());
  stranded.by_switch.resize(fabric.switch_count());
  Visits visits(fabric.switch_count());
  for (const std::vector<SwitchId>& part : connected_parts(fabric)) {
    search(fabric, hosts, part.front(), visits);
    const std::uint64_t all = visits[part.front()].subtree_hosts;
    for (const SwitchId id : part) {
      const Visit& visit = visits[id];
      const std::uint64_t others = all - hosts[id];
      stranded.by_switch[id] = others - std::max(visit.largest_piece, others - visit.hanging_hosts);
      if (visit.up == none<ChannelId> || visit.low < visit.time) continue;
      stranded.by_cable[visit.up] = stranded.by_cable[fabric.channel(visit.up).reverse] =
          std::min(visit.subtree_hosts, all - visit.subtree_hosts);
    }
  }
  return stranded;
}

}  // namespace laneshift
