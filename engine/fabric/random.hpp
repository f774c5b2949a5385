// A seeded generator whose results are the same with every standard library, which those of
// <random>'s distributions and std::shuffle are not. SplitMix64 (Steele, Lea and Flood, 2014).
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace laneshift {

class Random {
 public:
  explicit constexpr Random(std::uint64_t seed) : state_(seed) {}

  constexpr std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31U);
  }

  /// Uniform in [0, bound), for a bound below 2^32.
  constexpr std::size_t below(std::size_t bound) { return ((next() >> 32U) * bound) >> 32U; }

  /// Uniform in [0, 1).
  constexpr double unit() { return static_cast<double>(next() >> 11U) * 0x1.0p-53; }

  template <class Container>
  void shuffle(Container& items) {
    for (std::size_t size = items.size(); size > 1; --size) {
      std::swap(items.data()[size - 1], items.data()[below(size)]);
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace laneshift
