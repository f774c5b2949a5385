#include "engine/formats/fabric_draft.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/fabric/names.hpp"
#include "engine/formats/limits.hpp"

namespace laneshift::formats {

NodeId FabricDraft::add(NodeKind kind, Guid guid, std::size_t port_count,
                        std::string_view description, std::size_t line) {
  if (port_count == 0 || port_count > max_port_number) {
    in_.fail(line, fmt::format("a node has 1 to {} ports, not {}", max_port_number, port_count));
  }
  ports_ += port_count;
  if (nodes_.size() == max_nodes || ports_ > max_ports) {
    in_.fail(line, fmt::format("the fabric passes the limit of {} nodes or {} ports, and a subnet "
                               "has only {} LIDs",
                               max_nodes, max_ports, max_unicast_lid));
  }
  if (const std::optional<NodeId> twin = find(guid)) {
    in_.fail(line, fmt::format("node GUID {} is already used on line {}", to_string(guid),
                               lines_[*twin]));
  }
  lines_.push_back(line);
  return by_guid_[guid] = add_node(nodes_, kind, guid, port_count, std::string(description));
}

std::optional<NodeId> FabricDraft::find(Guid guid) const {
  const auto found = by_guid_.find(guid);
  if (found == by_guid_.end()) return std::nullopt;
  return found->second;
}

Port& FabricDraft::port(PortRef at, std::size_t line) {
  Node& owner = nodes_[at.node];
  if (at.port == management_port || raw(at.port) > owner.port_count()) {
    in_.fail(line, fmt::format("there is no {}: line {} gives that node ports 1 to {}", name(at),
                               lines_[at.node], owner.port_count()));
  }
  return owner.ports[at.port];
}

void FabricDraft::add_cable_end(PortRef near, PortRef far, std::size_t line) {
  port(far, line);
  Port& own = port(near, line);
  if (near == far) in_.fail(line, fmt::format("{} is cabled to itself", name(near)));
  if (own.cabled()) {
    in_.fail(line, fmt::format("{} is already listed on line {}", name(near), line_of(near)));
  }
  own.peer = far.node;
  own.peer_port = far.port;
  ends_.push_back({near, line});
}

Nodes FabricDraft::finish() {
  if (nodes_.empty()) in_.fail("the file ends here without a node; is it cut short?");
  for (const auto& [near, line] : ends_) {
    const Port& own = nodes_[near.node].ports[near.port];
    const PortRef far{own.peer, own.peer_port};
    const Port& other = nodes_[far.node].ports[far.port];
    if (!other.cabled()) {
      in_.fail(line, fmt::format("{} is cabled to {}, but the file does not list that end of the "
                                 "cable; is it cut short?",
                                 name(near), name(far)));
    }
    if (const PortRef back{other.peer, other.peer_port}; back != near) {
      in_.fail(line, fmt::format("{} is cabled to {}, but line {} cables that port to {}",
                                 name(near), name(far), line_of(far), name(back)));
    }
  }
  return std::move(nodes_);
}

std::string FabricDraft::name(PortRef at) const {
  return fmt::format("port {} of {}", raw(at.port), name_of(nodes_[at.node]));
}

std::size_t FabricDraft::line_of(PortRef at) const {
  return std::find_if(ends_.begin(), ends_.end(), [&](const CableEnd& end) { return end.at == at; })
      ->line;
}

}  // namespace laneshift::formats
