// What the readers refuse. Each limit lies above the largest legal subnet, whose 49,151 LIDs could
// all be switches of 254 ports.
#pragma once

#include <cstddef>

namespace laneshift::formats {

inline constexpr std::size_t max_line_bytes = 65'536;
inline constexpr std::size_t max_nodes = 250'000;
inline constexpr std::size_t max_ports = 13'000'000;
/// Lines of a banner or a terminal capture before the first line that shows the file's kind.
inline constexpr std::size_t max_banner_lines = 2'000;

}  // namespace laneshift::formats
