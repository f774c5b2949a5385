#pragma once

#include <string>

#include "engine/fabric/node.hpp"

namespace laneshift::formats {

/// What clear_invalid_lids found, in words; each is empty if there was none.
struct ClearedLids {
  std::string invalid;
  std::string shared;
};

/// Sets each LID to 0 that is no unicast LID, or that a port of a node with a lower GUID has too.
[[nodiscard]] ClearedLids clear_invalid_lids(Nodes& nodes);

}  // namespace laneshift::formats
