#include "tools/inspection/cabling.hpp"

#include <set>

#include "tools/inspection/ledger.hpp"
#include "tools/inspection/repairs.hpp"

namespace laneshift::tools {
namespace {

std::vector<MissingCables> find_missing(const Groups& groups, const Design& design,
                                        const Ledger& ledger) {
  IdVector<GroupId, bool> explained(groups.members.size());
  const auto end_of = [&](bool global, std::size_t place) {
    if (!global) {
      const auto id = static_cast<SwitchId>(place);
      return LooseEnd{groups.group_of[id], {id}};
    }
    LooseEnd end{static_cast<GroupId>(place)};
    for (const SwitchId id : groups.members[end.group]) {
      if (ledger.spare_global_ports(id) > 0) end.switches.push_back(id);
    }
    end.or_lost_switch = design.lost_switches[end.group] > 0;
    explained[end.group] = true;
    return end;
  };
  std::vector<MissingCables> missing;
  for (const Slot slot : ledger.short_slots()) {
    missing.push_back({slot.global, -ledger.surplus(slot), end_of(slot.global, slot.one),
                       end_of(slot.global, slot.other)});
  }
  if (design.least_trunk == design.most_trunk) return missing;

  // Where trunks differ in size, one can lose a cable and look whole. The empty ports still tell.
  LooseEnd anywhere;
  int ports = 0;
  for (const SwitchId id : groups.group_of.ids()) {
    if (explained[groups.group_of[id]] || ledger.spare_global_ports(id) <= 0) continue;
    anywhere.switches.push_back(id);
    ports += ledger.spare_global_ports(id);
  }
  if (ports >= 2) missing.push_back({true, ports / 2, anywhere, anywhere});
  return missing;
}

std::vector<UnexpectedCables> find_unexpected(const Fabric& fabric, const Ledger& ledger,
                                              const std::vector<Repair>& repairs) {
  std::set<ChannelId> replugged;
  for (const Repair& repair : repairs) replugged.insert({repair.plug, repair.swap_with});
  std::map<Slot, std::vector<ChannelId>> overfull;
  for (const ChannelId id : fabric.channels().ids()) {
    const Channel& channel = fabric.channel(id);
    if (id > channel.reverse || replugged.contains(id) || replugged.contains(channel.reverse)) {
      continue;
    }
    const Slot slot = ledger.slot_of(channel);
    if (ledger.surplus(slot) > 0) overfull[slot].push_back(id);
  }
  std::vector<UnexpectedCables> unexpected;
  unexpected.reserve(overfull.size());
  for (auto& [slot, cables] : overfull) {
    unexpected.push_back({ledger.surplus(slot), std::move(cables)});
  }
  return unexpected;
}

}  // namespace

Cabling check_cabling(const Fabric& fabric, const Groups& groups, const Design& design) {
  Ledger ledger(fabric, groups, design);
  Cabling cabling;
  cabling.repairs = find_repairs(fabric, groups, ledger);
  cabling.missing = find_missing(groups, design, ledger);
  cabling.unexpected = find_unexpected(fabric, ledger, cabling.repairs);
  return cabling;
}

Cabling check_cabling(const Fabric& fabric) {
  Cabling cabling;
  for (const ChannelId id : fabric.channels().ids()) {
    const Channel& channel = fabric.channel(id);
    if (channel.from == channel.to && id < channel.reverse) cabling.unexpected.push_back({1, {id}});
  }
  return cabling;
}

}  // namespace laneshift::tools
