// Coordinates for any connected fabric.
//
// A sweep takes the switches one by one, each next to one already taken, and so gives heights in
// which only the first switch has nothing above it. Further axes are other sweeps of the same
// spanning tree. A link of that tree then points up along every axis at once, so one condition on
// the partition order makes all its paths legal.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/fabric/fabric.hpp"
#include "engine/fabric/random.hpp"
#include "engine/plan/hiry/partition.hpp"

namespace laneshift {

struct SweepRule {
  SwitchId root{};
  /// Of the switches within reach, one of the highest priority is next. Empty if all are equal.
  IdVector<SwitchId, std::uint32_t> priority{};
  /// Among equals, take the one with most links to those taken, instead of the one seen first. This
  /// evens out the number of links that lead up, and with it the turns that are forbidden.
  bool most_linked_first = false;
};

struct Sweep {
  std::vector<SwitchId> order;         ///< From the top.
  IdVector<SwitchId, ChannelId> tree;  ///< Each switch's channel to a higher one.
};

[[nodiscard]] Sweep sweep_fabric(const Fabric& fabric, const SweepRule& rule);

/// Axis 0 is the height in the sweep.
[[nodiscard]] Embedding embed_sweep(const Fabric& fabric, const Sweep& sweep, int dimensions,
                                    Random& random);

}  // namespace laneshift
