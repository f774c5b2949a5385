// SLs that are checked together, in one pass over the forwarding tables.
//
// A turn has one of a few maps, whatever the SL. So it is enough to note which *maps* brought
// packets onto a channel, and to spell out each SL's VLs afterwards.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "engine/verify/scope.hpp"
#include "engine/verify/subject.hpp"

namespace laneshift {

/// A bit for each of a bundle's maps.
using MapSet = std::uint16_t;
/// The map that loses the packets of all the bundle's SLs.
inline constexpr MapSet blocked = 0x8000;
inline constexpr MapSet passable = 0x7FFF;

class Bundle {
 public:
  /// Bundles that cover the scope's unicast SLs. With path SLs, each holds one set of alike SLs.
  [[nodiscard]] static std::vector<Bundle> cover(const Subject& subject, const Scope& scope);

  [[nodiscard]] const std::vector<Sl>& sls() const { return sls_; }
  /// The bit of one of Lanes::distinct_maps.
  [[nodiscard]] MapSet bit_of(SlToVl map) const;
  [[nodiscard]] bool blocks(SlToVl map) const { return (map.nibbles & mask_) == mask_; }
  [[nodiscard]] std::size_t map_count() const { return maps_.size(); }
  /// The map with this bit number, which is valid for the bundle's SLs.
  [[nodiscard]] SlToVl map(std::size_t bit) const { return maps_[bit]; }

 private:
  Bundle(const Lanes& lanes, std::vector<Sl> sls);

  std::vector<Sl> sls_;
  std::uint64_t mask_ = 0;
  std::vector<SlToVl> maps_;
  /// The maps fit a MapSet, and each loses all the SLs or none. That always holds for one SL.
  bool sound_ = true;
};

}  // namespace laneshift
