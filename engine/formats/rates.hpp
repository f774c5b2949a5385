// Link rates and VL counts, as the various tools spell them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/fabric/node.hpp"

namespace laneshift::formats {

/// "4x" or "4X"; 0 for anything else.
[[nodiscard]] std::uint8_t width_named(std::string_view name);
/// "EDR", or a lane's signalling rate in Gb/s such as "25" or "25.78125".
[[nodiscard]] LaneSpeed speed_named(std::string_view name);
/// ibnetdiscover's "4xEDR", in which either half may be question marks.
[[nodiscard]] std::optional<LinkRate> rate_named(std::string_view name);
/// The speed as a subnet list gives it.
[[nodiscard]] std::string_view signalling_rate(LaneSpeed speed);

/// What a cable runs at if its ends are set to these rates.
[[nodiscard]] LinkRate common_rate(LinkRate one, LinkRate other);

/// The data VLs of PortInfo's VLCap code; 0 if it is none.
[[nodiscard]] std::uint8_t vls_of_code(std::uint64_t code);
[[nodiscard]] int code_of_vls(std::uint8_t vls);

}  // namespace laneshift::formats
