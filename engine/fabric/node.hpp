// The editable description of a subnet: nodes, their ports and the cables between them.
#pragma once

#include <cstdint>
#include <string>

#include "engine/fabric/ids.hpp"

namespace laneshift {

enum class NodeKind : std::uint8_t { switch_node, adapter, router };
enum class LaneSpeed : std::uint8_t { unknown, sdr, ddr, qdr, fdr10, fdr, edr, hdr, ndr, xdr };

struct LinkRate {
  std::uint8_t width = 0;  ///< 1, 2, 4, 8 or 12 lanes; 0 if unknown.
  LaneSpeed speed = LaneSpeed::unknown;

  /// Data rate after encoding; 0 if the width or the speed is unknown.
  [[nodiscard]] double gbps() const;
  bool operator==(const LinkRate&) const = default;
};

struct Port {
  NodeId peer = none<NodeId>;
  PortNumber peer_port{};
  // The address. On a switch only port 0 has one.
  Guid guid{};
  Lid lid{};  ///< The base LID; 0 if none is assigned.
  std::uint8_t lmc = 0;
  // The link.
  LinkRate rate{};
  std::uint8_t capable_vls = 0;      ///< Data VLs that the port supports; 0 if unknown.
  std::uint8_t operational_vls = 0;  ///< Data VLs that are switched on; 0 if unknown.
  bool healthy = true;               ///< Routes avoid an unhealthy link where they can.

  [[nodiscard]] bool cabled() const { return peer != none<NodeId>; }
  bool operator==(const Port&) const = default;
};

/// The data VLs that a port runs, or else those that it could run; 0 if neither is known.
[[nodiscard]] inline int usable_vls(const Port& port) {
  return port.operational_vls != 0 ? port.operational_vls : port.capable_vls;
}

struct Node {
  NodeKind kind = NodeKind::switch_node;
  Guid guid{};
  Guid system_guid{};
  std::uint32_t vendor_id = 0;
  std::uint16_t device_id = 0;
  bool enhanced_port0 = false;
  std::string description{};           ///< Free text, in no known encoding, and not unique.
  IdVector<PortNumber, Port> ports{};  ///< From port 0, which only a switch uses.

  [[nodiscard]] bool is_switch() const { return kind == NodeKind::switch_node; }
  [[nodiscard]] std::size_t port_count() const { return ports.size() - 1; }
  bool operator==(const Node&) const = default;
};

using Nodes = IdVector<NodeId, Node>;

struct PortRef {
  NodeId node;
  PortNumber port;
  auto operator<=>(const PortRef&) const = default;
};

/// Appends a node with ports 1 to port_count, all uncabled. As in ibsim, a switch's port 0 takes
/// the node GUID and any other node's port takes the node GUID plus its number.
NodeId add_node(Nodes& nodes, NodeKind kind, Guid guid, std::size_t port_count,
                std::string description);
/// Cables two free ports.
void connect(Nodes& nodes, PortRef one, PortRef other, LinkRate rate = {});
/// Pulls the cable in this port, if there is one.
void disconnect(Nodes& nodes, PortRef end);
/// Keeps the nodes that `order` names, in that order. Cables to the others are pulled.
[[nodiscard]] Nodes select_nodes(Nodes nodes, const std::vector<NodeId>& order);

}  // namespace laneshift
