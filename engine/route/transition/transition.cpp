#include "engine/route/transition/transition.hpp"

#include <algorithm>
#include <cstring>

namespace laneshift {
namespace {

// Ranks speak for all traffic only if no SL selects other lanes.
bool ranks_cover_all_routes(const Routing& routing) {
  return routing.plan.layers == 1 && routing.summary.safe_on_any_sl && !routing.tables.path_sls;
}

bool is_tree_link(const Routing& routing, ChannelId id) {
  const Channel& channel = routing.fabric.channel(id);
  return routing.plan.tree[channel.from] == id || routing.plan.tree[channel.to] == channel.reverse;
}

Transition::Method choose_method(const Routing& before, const Routing& after,
                                 const Correspondence& match) {
  const bool one_plan = ranks_cover_all_routes(before) && ranks_cover_all_routes(after) &&
                        !match.any_redefined && keeps_rank_order(before, after, match);
  return one_plan ? Transition::Method::in_place : Transition::Method::withdraw_first;
}

}  // namespace

Transition::Transition(const Routing& before, const Routing& after, const Execution& execution)
    : before_(before),
      after_(after),
      match_(correspond(before, after)),
      method_(choose_method(before, after, match_)) {
  const std::size_t lid_count =
      raw(std::max(before.tables.lfts.top_lid(), after.tables.lfts.top_lid())) + 1;
  std::vector<std::vector<EntrySchedule>> by_lid(lid_count);
  std::vector<TreeStager> stagers(execution.workers(lid_count),
                                  TreeStager(after.fabric, after.plan, first_entry_stage));
  parallel_for(execution, lid_count, [&](std::size_t item, std::size_t worker) {
    const auto lid = static_cast<Lid>(item);
    if (!is_unchanged(lid)) by_lid[item] = schedule(lid, stagers[worker]);
  });

  for (const Lid lid : IdRange<Lid>(0, lid_count)) {
    std::vector<EntrySchedule>& entries = by_lid[raw(lid)];
    if (entries.empty()) continue;
    for (const SwitchId id : after.fabric.switches()) {
      const EntrySchedule entry = entries[raw(id)];
      stage_count_ = std::max<std::size_t>(stage_count_, entry.written + 1);
      if (entry.withdrawn < entry.written && new_entry(id, lid) != none<PortNumber> &&
          after.fabric.channel_at(id, old_entry(id, lid)) != none<ChannelId>) {
        ++withdrawn_entries_;
      }
    }
    lids_.push_back(lid);
    schedules_.push_back(std::move(entries));
  }
  find_multicast_cuts();
}

PortNumber Transition::entry(std::size_t index, SwitchId id, std::size_t stage) const {
  const EntrySchedule entry = schedules_[index][raw(id)];
  if (stage >= entry.written) return new_entry(id, lids_[index]);
  return stage >= entry.withdrawn ? none<PortNumber> : old_entry(id, lids_[index]);
}

PortNumber Transition::old_entry(SwitchId id, Lid lid) const {
  const SwitchId old_id = match_.old_switch[id];
  const Lfts& lfts = before_.tables.lfts;
  return old_id == none<SwitchId> || lid > lfts.top_lid() ? none<PortNumber> : lfts.at(old_id, lid);
}

PortNumber Transition::new_entry(SwitchId id, Lid lid) const {
  return lid > after_.tables.lfts.top_lid() ? none<PortNumber> : after_.tables.lfts.at(id, lid);
}

bool Transition::led_to_switch(SwitchId id, PortNumber port) const {
  const SwitchId old_id = match_.old_switch[id];
  return old_id != none<SwitchId> && before_.fabric.channel_at(old_id, port) != none<ChannelId>;
}

// A quick test for the common case. A LID that fails it may still have nothing to write.
bool Transition::is_unchanged(Lid lid) const {
  const Lfts& old_lfts = before_.tables.lfts;
  const Lfts& new_lfts = after_.tables.lfts;
  return match_.same_switches && !match_.any_redefined && lid <= old_lfts.top_lid() &&
         lid <= new_lfts.top_lid() &&
         std::memcmp(old_lfts.tree(lid).data(), new_lfts.tree(lid).data(),
                     new_lfts.tree(lid).size_bytes()) == 0;
}

std::vector<EntrySchedule> Transition::schedule(Lid lid, TreeStager& stager) const {
  const Fabric& fabric = after_.fabric;
  std::vector<EntrySchedule> entries(fabric.switch_count());
  bool any = false;
  stager.clear();
  for (const SwitchId id : fabric.switches()) {
    const PortNumber from = old_entry(id, lid);
    const PortNumber to = new_entry(id, lid);
    const ChannelId channel = fabric.channel_at(id, from);
    const bool forwards = channel != none<ChannelId>;
    const bool changes = from != to || (forwards && match_.redefined[channel]);
    any = any || changes;
    if (changes && !forwards && led_to_switch(id, from)) {
      entries[raw(id)].withdrawn = withdrawal_stage;
    }
    if (method_ == Method::in_place) {
      stager.add(id, channel, fabric.channel_at(id, to), changes);
    } else if (changes) {
      entries[raw(id)].written = first_entry_stage;
      if (forwards) entries[raw(id)].withdrawn = withdrawal_stage;
    }
  }
  if (!any) return {};
  if (method_ == Method::in_place) stager.schedule(entries);
  return entries;
}

// While trees are rebuilt, MFTs may hold only links of the new tree, or a mix could hold a cycle.
void Transition::find_multicast_cuts() {
  const Fabric& fabric = after_.fabric;
  for (const SwitchId id : fabric.switches()) {
    if (match_.old_switch[id] == none<SwitchId>) continue;
    for (const PortNumber port : fabric.node(id).ports.ids()) {
      const ChannelId old_out = before_.fabric.channel_at(match_.old_switch[id], port);
      const ChannelId out = fabric.channel_at(id, port);
      const bool was_in_tree = old_out != none<ChannelId> && is_tree_link(before_, old_out);
      const bool is_in_tree = out != none<ChannelId> && is_tree_link(after_, out);
      if ((was_in_tree && !is_in_tree) || (out != none<ChannelId> && match_.redefined[out])) {
        multicast_cuts_.push_back({Fabric::node_id(id), port});
      }
    }
  }
}

}  // namespace laneshift
