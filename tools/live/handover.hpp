// Passes a subnet, exactly, from a reading process to its parent. Both must be of the same build:
// this is no file format.
#pragma once

#include <iosfwd>

#include "tools/live/live_subnet.hpp"

namespace laneshift::tools {

void send_subnet(std::ostream& out, LiveSubnet live);
[[nodiscard]] LiveSubnet receive_subnet(std::istream& in);

}  // namespace laneshift::tools
