#include "engine/fabric/names.hpp"

#include <fmt/core.h>

#include <array>

namespace laneshift {

std::string printable(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < ' ' || byte == 0x7F) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += letter;
    }
  }
  return result;
}

std::string to_string(Guid guid) { return fmt::format("0x{:016x}", raw(guid)); }

std::string_view to_string(LaneSpeed speed) {
  constexpr std::array names{"???", "SDR", "DDR", "QDR", "FDR10",
                             "FDR", "EDR", "HDR", "NDR", "XDR"};
  return names.at(raw(speed));
}

std::string to_string(LinkRate rate) {
  return fmt::format("{}{}", rate.width == 0 ? "??" : fmt::format("{}x", rate.width),
                     to_string(rate.speed));
}

std::string name_of(const Node& node) {
  return fmt::format("\"{}\" ({})", printable(node.description), to_string(node.guid));
}

std::string name_of(const Fabric& fabric, EndPortId id) {
  const EndPort& end = fabric.end_port(id);
  const Node& node = fabric.node(end.node);
  return node.is_switch() ? name_of(node) : fmt::format("{} port {}", name_of(node), raw(end.port));
}

std::string name_of(const Fabric& fabric, ChannelId id) {
  const Channel& channel = fabric.channel(id);
  return fmt::format("{} port {}", name_of(fabric.node(channel.from)), raw(channel.from_port));
}

}  // namespace laneshift
