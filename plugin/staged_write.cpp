#include "plugin/staged_write.hpp"

#include <utility>

#include "plugin/multicast.hpp"

namespace laneshift::plugin {
namespace {

using Which = MapWriter::Which;

// `send` skips what has been acknowledged, and returns the MADs sent. So does this.
template <class Send>
std::size_t send_twice(osm_opensm_t& osm, Send send) {
  std::size_t total = 0;
  for (int attempt = 0; attempt < 2 && osm_exit_flag == 0; ++attempt) {
    const std::size_t sent = send();
    if (sent == 0) break;
    await_responses(osm);
    total += sent;
  }
  return total;
}

// A neighbour that does not acknowledge its part of the fence has to be fenced in as well.
void raise_fence(osm_opensm_t& osm, MapWriter& maps, Quarantine& quarantine) {
  for (std::size_t fenced = 0; fenced < quarantine.switches().size();) {
    fenced = quarantine.switches().size();
    send_twice(osm, [&] { return maps.send_unconfirmed(Which::fence); });
    Quarantine wider = quarantine;
    maps.find_unconfirmed(Which::fence, wider);
    quarantine = wider;
  }
}

std::size_t write_maps(osm_opensm_t& osm, MapWriter& maps, Quarantine& quarantine) {
  const std::size_t sent =
      send_twice(osm, [&] { return maps.send_unconfirmed(Which::outside_quarantine); });
  if (sent == 0) return 0;
  Quarantine wider = quarantine;
  maps.find_unconfirmed(Which::outside_quarantine, wider);
  quarantine = wider;
  return sent;
}

std::size_t write_entries(osm_opensm_t& osm, const LiveSwitches& switches,
                          const Transition& transition, std::size_t stage, Quarantine& quarantine) {
  std::size_t cuts = 0;
  if (stage == Transition::withdrawal_stage) {
    cuts = send_multicast_cuts(osm, switches, transition.multicast_cuts());
  }
  const std::size_t total = send_twice(osm, [&] {
    std::size_t sent = std::exchange(cuts, 0);
    for (const SwitchId id : switches.ids()) {
      if (quarantine.holds(*switches[id]->p_node)) continue;
      sent += send_lft_stage(osm, *switches[id], transition.changes(id), stage);
    }
    return sent;
  });
  for (const SwitchId id : switches.ids()) {
    if (holds_lft_stage(*switches[id], transition.changes(id), stage)) continue;
    quarantine.admit(osm, *switches[id]->p_node);
  }
  return total;
}

}  // namespace

StagedWrite write_in_stages(osm_opensm_t& osm, const LiveSwitches& switches,
                            const Transition& transition, MapWriter& maps,
                            Quarantine& quarantine) noexcept {
  StagedWrite result;
  for (std::size_t stage = 0; stage < transition.stage_count() && !result.interrupted; ++stage) {
    if (stage == Transition::map_stage && !transition.changes_maps()) continue;
    const std::size_t held = quarantine.switches().size();
    const std::size_t sent = stage == Transition::map_stage
                                 ? write_maps(osm, maps, quarantine)
                                 : write_entries(osm, switches, transition, stage, quarantine);
    if (quarantine.switches().size() > held) raise_fence(osm, maps, quarantine);
    if (sent != 0) ++result.stages;
    result.mads += sent;
    result.interrupted = osm_exit_flag != 0;
  }
  return result;
}

MapWriter::Unconfirmed confirm_writes(osm_opensm_t& osm, MapWriter& maps,
                                      Quarantine& quarantine) noexcept {
  Quarantine silent;
  // Those that are fenced in already keep their places.
  for (const bool is_held : {true, false}) {
    for (const osm_switch_t& node : switches_of(osm)) {
      if (quarantine.holds(*node.p_node) != is_held) continue;
      if (std::memcmp(node.lft, node.new_lft, node.max_lid_ho + 1) != 0) {
        silent.admit(osm, *node.p_node);
      }
    }
  }
  MapWriter::Unconfirmed lost;
  if (maps.send_unconfirmed(Which::all) != 0) {
    await_responses(osm);
    lost = maps.find_unconfirmed(Which::all, silent);
  }
  quarantine = silent;
  raise_fence(osm, maps, quarantine);
  return lost;
}

}  // namespace laneshift::plugin
