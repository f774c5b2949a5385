#pragma once

#include <string>
#include <string_view>

namespace laneshift::formats {

/// A node description as other tools' files can hold it: at most the 64 bytes that a node has, with
/// '_' for each control character and each of `reserved`.
[[nodiscard]] inline std::string fit_description(std::string_view text,
                                                 std::string_view reserved = {}) {
  std::size_t size = 64;
  const auto inside_utf8_letter = [&] { return (text[size] & 0xC0) == 0x80; };
  while (size < text.size() && size > 61 && inside_utf8_letter()) --size;
  std::string result(text.substr(0, size));
  for (char& letter : result) {
    const bool control = static_cast<unsigned char>(letter) < ' ' || letter == 0x7F;
    if (control || reserved.find(letter) != std::string_view::npos) letter = '_';
  }
  return result;
}

}  // namespace laneshift::formats
