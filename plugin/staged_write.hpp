#pragma once

#include "engine/route/transition/transition.hpp"
#include "plugin/lft_writer.hpp"
#include "plugin/map_writer.hpp"

namespace laneshift::plugin {

/// How often a write is sent before the sweep is given up as failed. OpenSM retries each MAD too.
inline constexpr int write_attempts = 2;

struct StagedWrite {
  std::size_t stages = 0;  ///< Those that had something to write.
  std::size_t mads = 0;
  bool acknowledged = true;
};

/// Writes each stage and waits for its responses. The caller holds the lock, which is given up
/// during the waits. A switch that stays silent does not hold up the rest.
[[nodiscard]] StagedWrite write_in_stages(osm_opensm_t& osm, const LiveSwitches& switches,
                                          const Transition& transition, MapWriter& maps) noexcept;

}  // namespace laneshift::plugin
