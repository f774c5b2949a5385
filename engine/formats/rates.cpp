#include "engine/formats/rates.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "engine/fabric/names.hpp"
#include "engine/formats/cursor.hpp"

namespace laneshift::formats {
namespace {

// By LaneSpeed.
constexpr std::array<std::string_view, 10> signalling_rates{"??", "2.5", "5",  "10",  "FDR10",
                                                            "14", "25",  "50", "100", "200"};

template <class T>
T lower_known(T one, T other) {
  return one == T{} || other == T{} ? std::max(one, other) : std::min(one, other);
}

}  // namespace

std::uint8_t width_named(std::string_view name) {
  Cursor cursor(name);
  const std::uint64_t width = cursor.decimal().value_or(0);
  const bool valid = width == 1 || width == 2 || width == 4 || width == 8 || width == 12;
  return valid && (cursor.rest() == "x" || cursor.rest() == "X") ? width : 0;
}

LaneSpeed speed_named(std::string_view name) {
  const std::string_view whole = name == "2.5" ? name : name.substr(0, name.find('.'));
  for (const LaneSpeed speed : IdRange<LaneSpeed>(1, signalling_rates.size())) {
    if (whole == to_string(speed) || whole == signalling_rate(speed)) return speed;
  }
  // With the bits that error correction adds.
  if (whole == "53") return LaneSpeed::hdr;
  if (whole == "106") return LaneSpeed::ndr;
  return whole == "212" ? LaneSpeed::xdr : LaneSpeed::unknown;
}

std::optional<LinkRate> rate_named(std::string_view name) {
  const std::size_t split = name.starts_with("??") ? 2 : name.find('x') + 1;
  const LinkRate rate{width_named(name.substr(0, split)), speed_named(name.substr(split))};
  if (rate.width == 0 && !name.starts_with("??")) return std::nullopt;
  if (name.size() < split + 3) return std::nullopt;
  return rate;
}

std::string_view signalling_rate(LaneSpeed speed) { return signalling_rates.at(raw(speed)); }

LinkRate common_rate(LinkRate one, LinkRate other) {
  return {lower_known(one.width, other.width), lower_known(one.speed, other.speed)};
}

std::uint8_t vls_of_code(std::uint64_t code) {
  constexpr std::array<std::uint8_t, 6> vls{0, 1, 2, 4, 8, 15};
  return code < vls.size() ? vls[code] : 0;
}

int code_of_vls(std::uint8_t vls) { return vls >= 15 ? 5 : std::bit_width(vls); }

}  // namespace laneshift::formats
