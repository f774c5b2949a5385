// Finds the end port that a user means by a name, a LID or a GUID.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "engine/fabric/fabric.hpp"

namespace laneshift {

struct Address {
  EndPortId port;
  Lid lid;  ///< The one that was named, else the port's base LID.
};

class AddressBook {
 public:
  explicit AddressBook(const Fabric& fabric);

  /// Takes a LID (decimal, or 0x and up to four digits), a port or node GUID (0x and more digits),
  /// a node description, or the first word of one. "[2]" after a name or a GUID picks a port.
  /// Throws InputError unless exactly one port is meant.
  [[nodiscard]] Address find(std::string_view text) const;

 private:
  using Ports = std::vector<EndPortId>;
  [[nodiscard]] Ports named(std::string_view text) const;

  const Fabric& fabric_;
  std::map<Guid, Ports> by_port_guid_;
  std::map<Guid, Ports> by_node_guid_;
  std::map<std::string_view, Ports> by_description_;
  std::map<std::string_view, Ports> by_first_word_;
};

}  // namespace laneshift
