// The tables under examination, with what every check needs to know about them.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/fabric/parallel.hpp"
#include "engine/verify/lanes.hpp"

namespace laneshift {

struct Subject {
  /// Throws std::invalid_argument if the tables were made for a fabric of another size.
  Subject(const Fabric& its_fabric, const Tables& its_tables, const Execution& its_execution);

  const Fabric& fabric;
  const Tables& tables;
  const Execution& execution;
  Lanes lanes;
  IdVector<SwitchId, std::uint32_t> part_of;  ///< The connected part; 0 is the largest.
  std::size_t parts = 0;
  IdVector<SwitchId, bool> has_gap;
  bool has_unplaced_gap = false;
};

}  // namespace laneshift
