// The levels of a tree, from the wiring alone.
#pragma once

#include "engine/fabric/fabric.hpp"
#include "engine/fabric/parts.hpp"

namespace laneshift {

struct Levels {
  /// 0 for a leaf switch; otherwise the hops to the nearest one.
  IdVector<SwitchId, Hops> level;
  std::size_t count = 0;  ///< How many levels there are.
  /// There are several levels, nearly all links join two of them, and most hosts are on leaves.
  bool is_tree = false;
};

/// Works on any fabric, split or not. Leaves are the switches that are there to hold hosts: SHARP
/// nodes or a few hosts do not make a spine a leaf, and an empty leaf is known by its uplinks.
[[nodiscard]] Levels find_levels(const Fabric& fabric);

}  // namespace laneshift
