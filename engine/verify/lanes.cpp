#include "engine/verify/lanes.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>

namespace laneshift {
namespace {

constexpr IdRange<Sl> every_sl{0, sl_count};
constexpr VlSet data_vls = 0x7FFF;

// The VLs that both ends of the link run.
VlSet operational_vls(const Fabric& fabric, PortRef sender) {
  const Port& near = fabric.node(sender.node).ports[sender.port];
  if (!near.cabled()) return data_vls;
  const Port& far = fabric.node(near.peer).ports[near.peer_port];
  VlSet vls = data_vls;
  for (const unsigned count : {near.operational_vls, far.operational_vls}) {
    if (count != 0 && count < raw(drop_vl)) vls &= (1U << count) - 1;
  }
  return vls;
}

// A link with one VL does not arbitrate, and neither does port 0.
VlSet served_vls(const Fabric& fabric, const Tables& tables, PortRef sender) {
  const auto table = tables.arbitration.find(sender);
  if (table == tables.arbitration.end() || sender.port == management_port ||
      operational_vls(fabric, sender) == 1) {
    return data_vls;
  }
  VlSet vls = 0;
  for (const auto* list : {&table->second.high, &table->second.low}) {
    for (const auto& [vl, weight] : *list) {
      if (weight > 0 && vl < drop_vl) vls |= 1U << raw(vl);
    }
  }
  return vls;
}

VlSet sendable_vls(const Fabric& fabric, const Tables& tables, PortRef sender) {
  return operational_vls(fabric, sender) & served_vls(fabric, tables, sender);
}

// The SLs that are dropped by every one of the maps it is shown, if it is shown any.
class CommonDrops {
 public:
  void add(SlToVl map) {
    common_.nibbles &= map.nibbles;
    any_ = true;
  }
  [[nodiscard]] std::uint16_t sls() const {
    std::uint16_t result = 0;
    for (const Sl sl : every_sl) {
      if (any_ && common_[sl] == drop_vl) result |= 1U << raw(sl);
    }
    return result;
  }

 private:
  SlToVl common_ = SlToVl::all(drop_vl);
  bool any_ = false;
};

}  // namespace

Fate fate_on_link(const Fabric& fabric, const Tables& tables, PortRef sender, Vl vl) {
  const auto lacks = [&](VlSet vls) { return (vls >> raw(vl) & 1U) == 0; };
  if (vl == drop_vl) return Fate::dropped;
  if (lacks(operational_vls(fabric, sender))) return Fate::vl_not_operational;
  return lacks(served_vls(fabric, tables, sender)) ? Fate::starved : Fate::delivered;
}

Lanes::Lanes(const Fabric& fabric, const Tables& tables, const Execution& execution)
    : fabric_(fabric),
      tables_(tables),
      usable_(fabric.port_index_count(), data_vls),
      senders_(fabric.end_ports().size()),
      ports_in_use_(fabric.switch_count()),
      class_(sl_count) {
  parallel_for_blocks(execution, fabric.switch_count(), 256, [&](std::size_t item, std::size_t) {
    const auto id = static_cast<SwitchId>(item);
    ports_in_use_[id].push_back(management_port);
    for (const PortNumber port : fabric.node(id).ports.ids()) {
      if (!fabric.node(id).ports[port].cabled()) continue;
      ports_in_use_[id].push_back(port);
      usable_[fabric.port_index(id, port)] =
          sendable_vls(fabric, tables, {Fabric::node_id(id), port});
    }
  });
  survey_turns();
  survey_senders(execution);
  find_classes();
}

SlToVl Lanes::restricted(SlToVl map, VlSet usable) {
  for (const Sl sl : every_sl) {
    if ((usable >> raw(map[sl]) & 1U) == 0) map.set(sl, drop_vl);
  }
  return map;
}

void Lanes::survey_turns() {
  // Real tables hold a few maps, many times over, so a tiny cache spares nearly all lookups.
  struct Met {
    SlToVl map{};
    std::uint32_t usable = ~0U;
  };
  std::array<Met, 256> recent{};
  std::unordered_set<std::uint64_t> known;
  CommonDrops drops;
  for (const SwitchId id : fabric_.switches()) {
    for (const PortNumber out : ports_in_use_[id]) {
      const SlToVl* const row = &tables_.sl2vl[fabric_.turn_index(id, management_port, out)];
      const VlSet usable = usable_vls(id, out);
      for (const PortNumber in : ports_in_use_[id]) {
        const SlToVl map = row[raw(in)];
        if (in != out && out != management_port) drops.add(map);
        Met& slot = recent[((map.nibbles + usable) * 0x9E3779B97F4A7C15U) >> 56U];
        if (slot.map == map && slot.usable == usable) continue;
        slot = {map, usable};
        const SlToVl met = restricted(map, usable);
        if (known.insert(met.nibbles).second) distinct_.push_back(met);
      }
    }
  }
  closed_ |= drops.sls();
}

void Lanes::survey_senders(const Execution& execution) {
  parallel_for_blocks(execution, senders_.size(), 4096, [&](std::size_t item, std::size_t) {
    const auto id = static_cast<EndPortId>(item);
    const EndPort& end = fabric_.end_port(id);
    if (end.role == EndPortRole::switch_management) return;
    const VlSet usable = sendable_vls(fabric_, tables_, {end.node, end.port});
    for (const Sl sl : every_sl) {
      if ((usable >> raw(tables_.end_port_sl2vl[id][sl]) & 1U) == 0) senders_[id].set(sl, drop_vl);
    }
  });
  std::unordered_set<std::uint64_t> known;
  for (const SlToVl map : distinct_) known.insert(map.nibbles);
  CommonDrops drops;
  for (const EndPortId id : senders_.ids()) {
    if (fabric_.end_port(id).role == EndPortRole::switch_management) continue;
    drops.add(tables_.end_port_sl2vl[id]);
    if (senders_[id] != SlToVl{} && known.insert(senders_[id].nibbles).second) {
      distinct_.push_back(senders_[id]);
    }
  }
  closed_ |= drops.sls();
}

void Lanes::find_classes() {
  for (const Sl sl : every_sl) {
    for (const Sl lowest : every_sl) {
      class_[sl] = lowest;
      const auto same = [&](SlToVl map) { return map[lowest] == map[sl]; };
      if (std::all_of(distinct_.begin(), distinct_.end(), same)) break;
    }
    const auto covers = [&](Sl other) { return alike(sl, other); };
    if (!closed(sl) && std::none_of(open_classes_.begin(), open_classes_.end(), covers)) {
      open_classes_.push_back(sl);
    }
  }
  if (open_classes_.empty()) open_classes_.push_back(Sl{0});
}

}  // namespace laneshift
