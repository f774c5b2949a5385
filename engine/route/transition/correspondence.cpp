#include "engine/route/transition/correspondence.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace laneshift {
namespace {

bool was_cabled(const Fabric& fabric, SwitchId id, PortNumber port) {
  return raw(port) < fabric.port_slots(id) && fabric.node(id).ports[port].cabled();
}

// The ports by which a packet can enter a switch in both fabrics.
std::vector<PortNumber> lasting_inputs(const Fabric& before, SwitchId old_id, const Fabric& after,
                                       SwitchId id) {
  std::vector<PortNumber> inputs{management_port};
  for (const PortNumber port : after.node(id).ports.ids()) {
    if (after.node(id).ports[port].cabled() && was_cabled(before, old_id, port)) {
      inputs.push_back(port);
    }
  }
  return inputs;
}

void find_redefined(const Routing& before, const Routing& after, SwitchId id,
                    Correspondence& match) {
  const SwitchId old_id = match.old.switches[id];
  const std::vector<PortNumber> inputs = lasting_inputs(before.fabric, old_id, after.fabric, id);
  for (const ChannelId out : after.fabric.channels_from(id)) {
    const PortNumber port = after.fabric.channel(out).from_port;
    if (!was_cabled(before.fabric, old_id, port)) continue;
    const bool same_cable = match.old.channels[out] != none<ChannelId>;
    const auto keeps_vls = [&](PortNumber in) {
      return before.tables.sl2vl[before.fabric.turn_index(old_id, in, port)] ==
             after.tables.sl2vl[after.fabric.turn_index(id, in, port)];
    };
    if (same_cable && std::all_of(inputs.begin(), inputs.end(), keeps_vls)) continue;
    match.redefined[out] = true;
    match.any_redefined = true;
  }
}

}  // namespace

Correspondence correspond(const Routing& before, const Routing& after) {
  Correspondence match{Match(after.fabric, before.fabric), {}};
  match.redefined.assign(after.fabric.channels().size(), false);
  for (const SwitchId id : after.fabric.switches()) {
    if (match.old.switches[id] != none<SwitchId>) find_redefined(before, after, id, match);
  }
  return match;
}

bool keeps_rank_order(const Routing& before, const Routing& after, const Correspondence& match) {
  if (before.plan.vls != after.plan.vls) return false;
  std::vector<std::pair<Rank, Rank>> ranks;
  for (const ChannelId id : after.fabric.channels().ids()) {
    if (match.old.channels[id] == none<ChannelId>) continue;
    for (const Vl vl : IdRange<Vl>(0, after.plan.vls)) {
      ranks.emplace_back(before.plan.rank(match.old.channels[id], vl), after.plan.rank(id, vl));
    }
  }
  const auto is_equal = [](const auto& pair) { return pair.first == pair.second; };
  if (std::all_of(ranks.begin(), ranks.end(), is_equal)) return true;

  std::sort(ranks.begin(), ranks.end());
  const auto inverts = [](const auto& lower, const auto& higher) {
    return lower.first < higher.first && lower.second >= higher.second;
  };
  return std::adjacent_find(ranks.begin(), ranks.end(), inverts) == ranks.end();
}

}  // namespace laneshift
