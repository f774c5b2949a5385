// Finds the end port that a table means by a port GUID. ibsim ignores a netfile's port GUIDs and
// gives each port its node's GUID plus its number, so tables dumped there may use those instead.
#pragma once

#include <unordered_map>

#include "engine/fabric/fabric.hpp"

namespace laneshift::formats {

class PortFinder {
 public:
  enum class Naming : std::uint8_t { real, simulated };

  /// Keeps a reference to the fabric, whose LIDs may change later.
  explicit PortFinder(const Fabric& fabric) : fabric_(fabric) {
    for (const EndPortId id : fabric.end_ports().ids()) {
      real_.emplace(fabric.port(id).guid, id);
      simulated_.emplace(simulated_guid(id), id);
    }
  }

  [[nodiscard]] EndPortId find(Guid guid, Naming naming) const {
    const auto& ports = naming == Naming::real ? real_ : simulated_;
    const auto found = ports.find(guid);
    return found == ports.end() ? none<EndPortId> : found->second;
  }

  /// The LID's owner if the GUID is one of its two, or else any port with this GUID.
  [[nodiscard]] EndPortId find(Guid guid, Lid lid) const {
    const EndPortId owner = fabric_.owner(lid);
    if (owner != none<EndPortId> &&
        (guid == fabric_.port(owner).guid || guid == simulated_guid(owner))) {
      return owner;
    }
    const EndPortId real = find(guid, Naming::real);
    return real != none<EndPortId> ? real : find(guid, Naming::simulated);
  }

 private:
  [[nodiscard]] Guid simulated_guid(EndPortId id) const {
    const EndPort& end = fabric_.end_port(id);
    return Guid{raw(fabric_.node(end.node).guid) + raw(end.port)};
  }

  const Fabric& fabric_;
  std::unordered_map<Guid, EndPortId> real_;
  std::unordered_map<Guid, EndPortId> simulated_;
};

}  // namespace laneshift::formats
