#include "plugin/staged_write.hpp"

#include "plugin/multicast.hpp"

namespace laneshift::plugin {

StagedWrite write_in_stages(osm_opensm_t& osm, const LiveSwitches& switches,
                            const Transition& transition, MapWriter& maps) noexcept {
  // What has been acknowledged is not sent again, so a stage is complete when nothing is sent.
  const auto send = [&](std::size_t stage) -> std::size_t {
    if (stage == Transition::map_stage) return osm.subn.opt.qos ? maps.send_unconfirmed().maps : 0;
    std::size_t sent = send_lft_stage(osm, switches, transition, stage);
    if (stage == Transition::withdrawal_stage) {
      sent += send_multicast_cuts(osm, switches, transition.multicast_cuts());
    }
    return sent;
  };

  StagedWrite result;
  for (std::size_t stage = 0; stage < transition.stage_count(); ++stage) {
    for (int attempt = 0; attempt <= write_attempts; ++attempt) {
      const std::size_t sent = send(stage);
      if (sent == 0) break;
      await_responses(osm);
      result.mads += sent;
      if (attempt == 0) ++result.stages;
      if (attempt == write_attempts) result.acknowledged = false;
    }
  }
  return result;
}

}  // namespace laneshift::plugin
