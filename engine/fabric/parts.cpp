#include "engine/fabric/parts.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace laneshift {
namespace {

// Breadth-first search over the switches that `hops` still marks unreachable; returns them.
std::vector<SwitchId> flood(const Fabric& fabric, SwitchId origin, IdVector<SwitchId, Hops>& hops) {
  std::vector<SwitchId> reached{origin};
  hops[origin] = 0;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const SwitchId from = reached[next];
    for (const ChannelId id : fabric.channels_from(from)) {
      const SwitchId to = fabric.channel(id).to;
      if (hops[to] != unreachable) continue;
      hops[to] = hops[from] + 1;
      reached.push_back(to);
    }
  }
  return reached;
}

}  // namespace

IdVector<SwitchId, Hops> hops_from(const Fabric& fabric, SwitchId origin) {
  IdVector<SwitchId, Hops> hops(fabric.switch_count(), unreachable);
  flood(fabric, origin, hops);
  return hops;
}

std::vector<SwitchId> breadth_first_order(const Fabric& fabric, SwitchId origin) {
  IdVector<SwitchId, Hops> hops(fabric.switch_count(), unreachable);
  return flood(fabric, origin, hops);
}

std::vector<std::vector<SwitchId>> connected_parts(const Fabric& fabric) {
  IdVector<SwitchId, Hops> hops(fabric.switch_count(), unreachable);
  std::vector<std::vector<SwitchId>> parts;
  for (const SwitchId id : fabric.switches()) {
    if (hops[id] != unreachable) continue;
    parts.push_back(flood(fabric, id, hops));
    std::sort(parts.back().begin(), parts.back().end());
  }
  std::stable_sort(parts.begin(), parts.end(),
                   [](const auto& one, const auto& other) { return one.size() > other.size(); });
  return parts;
}

Fabric extract_part(const Fabric& fabric, const std::vector<SwitchId>& switches) {
  Nodes nodes;
  std::unordered_map<NodeId, NodeId> new_id;
  for (const SwitchId id : switches) {
    for (const EndPortId end : fabric.end_ports_of(id)) {
      const NodeId node = fabric.end_port(end).node;
      if (new_id.emplace(node, static_cast<NodeId>(nodes.size())).second) {
        nodes.push_back(fabric.node(node));
      }
    }
  }
  for (Node& node : nodes) {
    for (Port& port : node.ports) {
      const auto peer = new_id.find(port.peer);
      const bool stays =
          peer != new_id.end() && (node.is_switch() || fabric.node(port.peer).is_switch());
      port.peer = stays ? peer->second : none<NodeId>;
    }
  }
  return Fabric(std::move(nodes));
}

}  // namespace laneshift
