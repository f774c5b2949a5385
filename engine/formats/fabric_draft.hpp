// The nodes and cable ends that a file has listed so far, each with its line, so that whatever
// contradicts another line is reported where it stands.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "engine/fabric/node.hpp"
#include "engine/formats/line_reader.hpp"

namespace laneshift::formats {

class FabricDraft {
 public:
  explicit FabricDraft(const LineReader& in) : in_(in) {}

  /// Fails if the GUID is taken or the fabric grows past the limits.
  NodeId add(NodeKind kind, Guid guid, std::size_t port_count, std::string_view description,
             std::size_t line);
  [[nodiscard]] std::optional<NodeId> find(Guid guid) const;
  [[nodiscard]] Node& node(NodeId id) { return nodes_[id]; }
  [[nodiscard]] std::size_t line_of(NodeId id) const { return lines_[id]; }
  /// Fails if the node has no such port.
  Port& port(PortRef at, std::size_t line);

  /// Notes that `line` lists a cable from `near` to `far`.
  void add_cable_end(PortRef near, PortRef far, std::size_t line);

  /// Fails unless every cable was listed from both of its ends.
  [[nodiscard]] Nodes finish();

 private:
  struct CableEnd {
    PortRef at;
    std::size_t line;
  };
  [[nodiscard]] std::string name(PortRef at) const;
  [[nodiscard]] std::size_t line_of(PortRef at) const;

  const LineReader& in_;
  Nodes nodes_;
  IdVector<NodeId, std::size_t> lines_;
  std::unordered_map<Guid, NodeId> by_guid_;
  std::vector<CableEnd> ends_;
  std::size_t ports_ = 0;
};

/// A LID as a file gives it, or 0xFFFF, which is invalid too, if it has more than 16 bits.
[[nodiscard]] constexpr Lid as_lid(std::uint64_t number) {
  return number > 0xFFFF ? none<Lid> : static_cast<Lid>(number);
}

}  // namespace laneshift::formats
