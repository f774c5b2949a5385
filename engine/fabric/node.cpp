#include "engine/fabric/node.hpp"

#include <array>
#include <stdexcept>
#include <utility>

namespace laneshift {

double LinkRate::gbps() const {
  constexpr std::array lane_gbps{0.0, 2.0, 4.0, 8.0, 10.0, 13.64, 25.0, 50.0, 100.0, 200.0};
  return width * lane_gbps.at(raw(speed));
}

NodeId add_node(Nodes& nodes, NodeKind kind, Guid guid, std::size_t port_count,
                std::string description) {
  Node node{.kind = kind, .guid = guid, .description = std::move(description)};
  node.ports.resize(port_count + 1);
  for (const PortNumber port : node.ports.ids()) {
    const bool addressable = node.is_switch() == (port == management_port);
    if (addressable) node.ports[port].guid = Guid{raw(guid) + raw(port)};
  }
  nodes.push_back(std::move(node));
  return static_cast<NodeId>(nodes.size() - 1);
}

void connect(Nodes& nodes, PortRef one, PortRef other, LinkRate rate) {
  Port& first = nodes.at(raw(one.node)).ports.at(raw(one.port));
  Port& second = nodes.at(raw(other.node)).ports.at(raw(other.port));
  if (first.cabled() || second.cabled()) throw std::logic_error("a port takes only one cable");
  first.peer = other.node;
  first.peer_port = other.port;
  second.peer = one.node;
  second.peer_port = one.port;
  first.rate = second.rate = rate;
}

void disconnect(Nodes& nodes, PortRef end) {
  Port& port = nodes[end.node].ports[end.port];
  if (!port.cabled()) return;
  for (Port* side : {&nodes[port.peer].ports[port.peer_port], &port}) {
    side->peer = none<NodeId>;
    side->peer_port = {};
    side->rate = {};
  }
}

Nodes select_nodes(Nodes nodes, const std::vector<NodeId>& order) {
  IdVector<NodeId, NodeId> new_id(nodes.size(), none<NodeId>);
  for (std::size_t i = 0; i < order.size(); ++i) new_id[order[i]] = static_cast<NodeId>(i);
  for (const NodeId id : nodes.ids()) {
    if (new_id[id] != none<NodeId>) continue;
    for (const PortNumber port : nodes[id].ports.ids()) disconnect(nodes, {id, port});
  }
  Nodes selected;
  selected.reserve(order.size());
  for (const NodeId id : order) {
    for (Port& port : nodes[id].ports) {
      if (port.cabled()) port.peer = new_id[port.peer];
    }
    selected.push_back(std::move(nodes[id]));
  }
  return selected;
}

}  // namespace laneshift
