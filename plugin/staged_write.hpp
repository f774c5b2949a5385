#pragma once

#include "engine/route/transition/transition.hpp"
#include "plugin/lft_writer.hpp"
#include "plugin/map_writer.hpp"

namespace laneshift::plugin {

struct StagedWrite {
  std::size_t stages = 0;  ///< Those that had something to write.
  std::size_t mads = 0;
  bool acknowledged = true;
  bool interrupted = false;  ///< OpenSM was told to stop, after which it sends nothing.
};

/// Writes each stage and waits for its responses. The caller holds the lock, which is given up
/// during the waits. A switch that does not answer is left out of the later stages, since each
/// of its MADs would have to time out. OpenSM sends it the final tables.
[[nodiscard]] StagedWrite write_in_stages(osm_opensm_t& osm, LiveSwitches switches,
                                          const Transition& transition, MapWriter& maps) noexcept;

}  // namespace laneshift::plugin
