#include "plugin/staged_write.hpp"

#include "plugin/multicast.hpp"

namespace laneshift::plugin {
namespace {

std::size_t send_entries(osm_opensm_t& osm, const LiveSwitches& switches,
                         const Transition& transition, std::size_t stage) {
  std::size_t sent = 0;
  if (stage == Transition::withdrawal_stage) {
    sent += send_multicast_cuts(osm, switches, transition.multicast_cuts());
  }
  for (const SwitchId id : switches.ids()) {
    if (switches[id] != nullptr) {
      sent += send_lft_stage(osm, *switches[id], transition.changes(id), stage);
    }
  }
  return sent;
}

// Returns whether there was any.
bool drop_silent_switches(LiveSwitches& switches, const Transition& transition, std::size_t stage) {
  bool any = false;
  for (const SwitchId id : switches.ids()) {
    if (switches[id] == nullptr || holds_lft_stage(*switches[id], transition.changes(id), stage)) {
      continue;
    }
    switches[id] = nullptr;
    any = true;
  }
  return any;
}

}  // namespace

StagedWrite write_in_stages(osm_opensm_t& osm, LiveSwitches switches, const Transition& transition,
                            MapWriter& maps) noexcept {
  StagedWrite result;
  const bool had_error = osm.subn.subnet_initialization_error;
  for (std::size_t stage = 0; stage < transition.stage_count(); ++stage) {
    const bool is_map_stage = stage == Transition::map_stage;
    if (is_map_stage && !osm.subn.opt.qos) continue;
    const std::size_t sent = is_map_stage ? maps.send_unconfirmed().maps
                                          : send_entries(osm, switches, transition, stage);
    if (sent == 0) continue;
    await_responses(osm);
    result.interrupted = osm_exit_flag != 0;
    if (result.interrupted) return result;
    ++result.stages;
    result.mads += sent;
    if (is_map_stage ? maps.count_unconfirmed().maps != 0
                     : drop_silent_switches(switches, transition, stage)) {
      result.acknowledged = false;
    }
  }
  // This is the only trace of a lost MFT block.
  if (!had_error && osm.subn.subnet_initialization_error) result.acknowledged = false;
  return result;
}

}  // namespace laneshift::plugin
