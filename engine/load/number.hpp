#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace laneshift {

/// The number that is the whole of the text. An integer may be given a base.
template <class Number>
[[nodiscard]] std::optional<Number> number_in(std::string_view text, auto... base) {
  Number number{};
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, base...);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace laneshift
