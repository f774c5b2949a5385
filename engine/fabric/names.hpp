// How messages name the parts of a fabric. Descriptions are not unique, so a GUID goes with each.
#pragma once

#include <string>
#include <string_view>

#include "engine/fabric/fabric.hpp"

namespace laneshift {

/// Users' text with its control characters spelled out as \xNN, safe for a terminal or a log line.
[[nodiscard]] std::string printable(std::string_view text);

/// 0x and 16 digits.
[[nodiscard]] std::string to_string(Guid guid);
/// Such as "4xEDR"; "??" and "???" stand for an unknown width and speed.
[[nodiscard]] std::string to_string(LinkRate rate);
[[nodiscard]] std::string_view to_string(LaneSpeed speed);

/// "description" (0xGUID)
[[nodiscard]] std::string name_of(const Node& node);
/// A switch's name, or another node's name and port.
[[nodiscard]] std::string name_of(const Fabric& fabric, EndPortId id);
/// The sending switch's name and port.
[[nodiscard]] std::string name_of(const Fabric& fabric, ChannelId id);

}  // namespace laneshift
