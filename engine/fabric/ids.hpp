// Distinct id types, so that a LID cannot pass for a port, and flat arrays indexed by them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

namespace laneshift {

// Numbers that InfiniBand defines.
enum class Guid : std::uint64_t {};
enum class Lid : std::uint16_t {};
enum class PortNumber : std::uint8_t {};
enum class Sl : std::uint8_t {};
enum class Vl : std::uint8_t {};

// Dense positions in one Fabric. They mean nothing in another: match fabrics by GUID.
enum class NodeId : std::uint32_t {};
enum class SwitchId : std::uint32_t {};
enum class ChannelId : std::uint32_t {};
enum class EndPortId : std::uint32_t {};

/// The number behind an id.
template <class Id>
requires std::is_enum_v<Id>
[[nodiscard]] constexpr std::size_t raw(Id id) { return static_cast<std::size_t>(id); }

/// "No such thing". For a PortNumber this is 255, an LFT's mark for an unrouted LID.
template <class Id>
inline constexpr Id none{std::numeric_limits<std::underlying_type_t<Id>>::max()};

inline constexpr std::size_t max_unicast_lid = 0xBFFF;
inline constexpr std::size_t first_multicast_lid = 0xC000;
inline constexpr std::size_t max_port_number = 254;
inline constexpr int max_lmc = 7;
inline constexpr std::size_t sl_count = 16;
inline constexpr PortNumber management_port{0};
/// A data packet that is mapped to this VL is discarded.
inline constexpr Vl drop_vl{15};

/// Consecutive ids, for range-based loops.
template <class Id>
class IdRange {
 public:
  struct Iterator {
    std::size_t position;
    constexpr Id operator*() const { return static_cast<Id>(position); }
    constexpr void operator++() { ++position; }
    constexpr bool operator==(const Iterator&) const = default;
  };

  constexpr IdRange(std::size_t first, std::size_t past_last) : first_(first), end_(past_last) {}
  [[nodiscard]] constexpr Iterator begin() const { return {first_}; }
  [[nodiscard]] constexpr Iterator end() const { return {end_}; }
  [[nodiscard]] constexpr std::size_t size() const { return end_ - first_; }
  [[nodiscard]] constexpr bool empty() const { return first_ == end_; }
  [[nodiscard]] constexpr Id operator[](std::size_t i) const { return static_cast<Id>(first_ + i); }

 private:
  std::size_t first_;
  std::size_t end_;
};

/// A vector that only one kind of id can index.
template <class Id, class T>
class IdVector : public std::vector<T> {
 public:
  using std::vector<T>::vector;
  decltype(auto) operator[](Id id) { return std::vector<T>::operator[](raw(id)); }
  decltype(auto) operator[](Id id) const { return std::vector<T>::operator[](raw(id)); }
  [[nodiscard]] IdRange<Id> ids() const { return {0, this->size()}; }
};

}  // namespace laneshift
