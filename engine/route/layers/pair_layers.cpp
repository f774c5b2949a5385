#include "engine/route/layers/pair_layers.hpp"

#include <algorithm>

namespace laneshift {

PairLayers::PairLayers(const Fabric& fabric, const LanePlan& base, const Lfts& lfts,
                       std::vector<Sl> open_sls)
    : fabric_(fabric),
      base_(base),
      lfts_(lfts),
      open_sls_(std::move(open_sls)),
      lanes_(sl_count),
      sls_(fabric.switch_count() * (fabric.switch_count() + 1) / 2),
      preferred_(sls_.size()) {
  lanes_[Sl{0}] = base.lanes;
  for (const Sl sl : open_sls_) lanes_[sl].assign(fabric.turn_count(), none<Vl>);
}

std::size_t PairLayers::pair_index(SwitchId one, SwitchId other) const {
  const std::size_t high = raw(std::max(one, other));
  return high * (high + 1) / 2 + raw(std::min(one, other));
}

void PairLayers::prefer(SwitchId one, SwitchId other, Sl sl) {
  if (raw(sl) < sl_count && !lanes_[sl].empty()) preferred_[pair_index(one, other)] = sl;
}

// The VL with the lowest rank above `held`, which leaves the most room for later hops; or none.
Vl PairLayers::next_network(ChannelId channel, Rank held) const {
  Vl best = none<Vl>;
  for (const Vl vl : IdRange<Vl>(0, base_.vls)) {
    const Rank rank = base_.rank(channel, vl);
    if (rank > held && (best == none<Vl> || rank < base_.rank(channel, best))) best = vl;
  }
  return best;
}

bool PairLayers::fit_route(SwitchId source, Lid lid, Sl sl, bool keep_to_base) {
  const auto exit = [&](SwitchId at) { return fabric_.channel_at(at, lfts_.at(at, lid)); };
  const std::size_t mark = fixed_lanes_.size();
  ChannelId in = exit(source);
  if (in == none<ChannelId>) return true;
  Rank held = base_.rank(in, Vl{0});
  for (ChannelId out; (out = exit(fabric_.channel(in).to)) != none<ChannelId>; in = out) {
    ++effort_;
    const std::size_t turn = fabric_.turn_index(in, out);
    Vl& lane = lanes_[sl][turn];
    if (lane == none<Vl>) {
      const bool base_serves = keep_to_base && base_.rank(out, base_.lane(turn)) > held;
      lane = base_serves ? base_.lane(turn) : next_network(out, held);
      fixed_lanes_.push_back(&lane);
    }
    if (lane == none<Vl> || base_.rank(out, lane) <= held) {
      blank_lanes_since(mark);
      return false;
    }
    held = base_.rank(out, lane);
  }
  return true;
}

// The base plan's lanes come first, because they are the ones that most other routes can share.
bool PairLayers::fit_route(SwitchId source, Lid lid, Sl sl) {
  return fit_route(source, lid, sl, true) || fit_route(source, lid, sl, false);
}

bool PairLayers::fit_all_routes(SwitchId source, SwitchId destination, Sl sl) {
  for (const EndPortId id : fabric_.end_ports_of(destination)) {
    for (const Lid lid : fabric_.end_port(id).lids()) {
      if (!fit_route(source, lid, sl)) return false;
    }
  }
  return true;
}

bool PairLayers::move_pair(SwitchId one, SwitchId other, Sl sl) {
  const std::size_t mark = fixed_lanes_.size();
  if (!fit_all_routes(one, other, sl) || !fit_all_routes(other, one, sl)) {
    blank_lanes_since(mark);
    return false;
  }
  Sl& current = sls_[pair_index(one, other)];
  moved_pairs_.emplace_back(&current, std::exchange(current, sl));
  return true;
}

bool PairLayers::admit_route(SwitchId source, Lid lid) {
  const SwitchId destination = fabric_.end_port(fabric_.owner(lid)).home;
  if (fit_route(source, lid, sl(source, destination))) return true;
  const auto move_to = [&](Sl to) { return move_pair(source, destination, to); };
  return move_to(preferred_[pair_index(source, destination)]) ||
         std::any_of(open_sls_.begin(), open_sls_.end(), move_to);
}

bool PairLayers::admit(std::span<const SwitchId> sources, Lid lid) {
  fixed_lanes_.clear();
  moved_pairs_.clear();
  const bool admitted = std::all_of(sources.begin(), sources.end(),
                                    [&](SwitchId source) { return admit_route(source, lid); });
  if (admitted) return true;
  blank_lanes_since(0);
  for (const auto& [current, before] : moved_pairs_) *current = before;
  return false;
}

void PairLayers::settle() {
  for (const SwitchId one : fabric_.switches()) {
    for (const SwitchId other : IdRange<SwitchId>(0, raw(one))) {
      const Sl wanted = preferred_[pair_index(one, other)];
      if (wanted != sl(one, other)) move_pair(one, other, wanted);
    }
  }
}

void PairLayers::blank_lanes_since(std::size_t mark) {
  for (; fixed_lanes_.size() > mark; fixed_lanes_.pop_back()) *fixed_lanes_.back() = none<Vl>;
}

LanePlan PairLayers::plan(int layers, int least_vls) const {
  LanePlan plan(fabric_, least_vls, layers);
  for (int layer = 0; layer < layers; ++layer) {
    const std::vector<Vl>& lanes = lanes_[static_cast<Sl>(layer)];
    for (std::size_t turn = 0; turn < fabric_.turn_count(); ++turn) {
      const bool blank = lanes.empty() || lanes[turn] == none<Vl>;
      plan.lane(turn, layer) = blank ? base_.lane(turn) : lanes[turn];
    }
  }
  for (const Vl vl : plan.lanes) plan.vls = std::max(plan.vls, static_cast<int>(vl) + 1);
  plan.ranks.resize(fabric_.channels().size() * plan.vls);
  for (const ChannelId id : fabric_.channels().ids()) {
    for (const Vl vl : IdRange<Vl>(0, plan.vls)) plan.rank(id, vl) = base_.rank(id, vl);
  }
  plan.name = base_.name;
  plan.hop_cost = base_.hop_cost;
  plan.slack = base_.slack;
  plan.tree = base_.tree;
  return plan;
}

}  // namespace laneshift
