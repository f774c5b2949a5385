#include "engine/route/tree_search.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

namespace laneshift {
namespace {

constexpr std::uint32_t unreached = std::numeric_limits<std::uint32_t>::max();
// More than the dearest hop, so that the buckets can be used as a ring.
constexpr std::size_t bucket_count = 256;

}  // namespace

TreeSearch::TreeSearch(const TurnRules& rules)
    : rules_(rules),
      slack_(rules.plan().slack),
      candidates_(rules.fabric().channels().size()),
      buckets_(bucket_count) {}

void TreeSearch::run(SwitchId destination) {
  pinned_.clear();
  constexpr int detour_rounds = 4;
  for (int round = 0; round < detour_rounds; ++round) {
    if (grow(destination)) return;
    pinned_.resize(visits_.size(), none<ChannelId>);
    bool progress = false;
    for (const SwitchId id : visits_.ids()) progress |= limit_[id] != 0 && pin_detour(id);
    if (!progress) break;
  }
  pinned_.clear();
  while (!grow(destination)) pin_tree_paths(destination);
}

bool TreeSearch::grow(SwitchId destination) {
  const std::size_t switches = rules_.fabric().switch_count();
  visits_.assign(switches, {unreached, none<ChannelId>, 0, 0});
  limit_.assign(switches, unreached);
  visits_[destination] = {0, none<ChannelId>, 0, every_vl};
  limit_[destination] = 0;
  order_.assign(1, destination);
  has_alternatives_ = false;
  dearest_ = 0;
  std::size_t expanded = 0;
  for (std::uint32_t cost = 0; cost <= dearest_; ++cost) {
    std::vector<SwitchId>& bucket = buckets_[cost % bucket_count];
    for (const SwitchId id : bucket) {
      if (limit_[id] != 0) settle(id);
    }
    bucket.clear();
    // The farthest switches, which are most of them, need not be expanded at all.
    if (order_.size() == switches) continue;
    for (; expanded < order_.size(); ++expanded) expand(order_[expanded]);
  }
  return order_.size() == switches;
}

void TreeSearch::settle(SwitchId id) {
  Visit& visit = visits_[id];
  Candidate* const first = &candidates_[first_candidate(id)];
  const Candidate* best = first;
  if (visit.candidates > 1) {
    Candidate* kept = first;
    int most_open = -1;
    for (const Candidate candidate : std::span(first, visit.candidates)) {
      if (candidate.cost > limit_[id]) continue;
      *kept++ = candidate;
      if (candidate.cost != visit.cost || candidate.safe == 0) continue;
      const auto open = static_cast<int>(rules_.openness(candidate.channel, candidate.safe));
      if (open > most_open) best = kept - 1;
      most_open = std::max(most_open, open);
    }
    visit.candidates = kept - first;
    has_alternatives_ |= visit.candidates > 1;
  }
  visit.next = best->channel;
  visit.safe = best->safe;
  limit_[id] = 0;
  order_.push_back(id);
}

void TreeSearch::expand(SwitchId id) {
  const Visit here = visits_[id];
  const TurnRule* const rule = rules_.into(here.next);
  const IdRange<ChannelId> cables = rules_.fabric().channels_from(id);
  for (std::size_t slot = 0; slot < cables.size(); ++slot) {
    const TurnRules::Link& link = rules_.link(cables[slot]);
    const SwitchId from{link.to};
    const std::uint32_t cost = here.cost + link.cost_back;
    if (cost > limit_[from]) continue;
    const std::size_t first = first_candidate(from);
    const auto channel = static_cast<ChannelId>(first + link.far_slot);
    if (!pinned_.empty() && pinned_[from] != none<ChannelId> && pinned_[from] != channel) continue;
    VlSet safe = rule[slot].carry(here.safe);
    if ((safe & first_vl) == 0) {
      // It may become legal for those LIDs for which this switch takes another channel.
      if (here.candidates <= 1) continue;
      safe = 0;
    }
    Visit& there = visits_[from];
    candidates_[first + there.candidates++] = {channel, cost, safe};
    if (safe == 0 || cost >= there.cost) continue;
    there.cost = cost;
    limit_[from] = cost + slack_;
    buckets_[cost % bucket_count].push_back(from);
    dearest_ = std::max(dearest_, cost);
  }
}

// Whether a settled switch's route keeps clear of `avoided`, and of every switch that gives way.
bool TreeSearch::can_pin_from(SwitchId start, SwitchId avoided) const {
  for (SwitchId id = start; next(id) != none<ChannelId>; id = rules_.far_end(next(id))) {
    if (id == avoided || (pinned_[id] != none<ChannelId> && pinned_[id] != next(id))) return false;
  }
  return true;
}

// Looks for a neighbour that could take another channel, by which the stranded switch can follow.
bool TreeSearch::pin_detour(SwitchId stranded) {
  std::pair<ChannelId, ChannelId> best;
  std::uint32_t best_cost = unreached;
  for (const ChannelId first : rules_.fabric().channels_from(stranded)) {
    const SwitchId middle = rules_.far_end(first);
    if (limit_[middle] != 0 || next(middle) == none<ChannelId>) continue;
    for (const ChannelId second : rules_.fabric().channels_from(middle)) {
      const SwitchId ahead = rules_.far_end(second);
      if (limit_[ahead] != 0 || (pinned_[middle] != none<ChannelId> && pinned_[middle] != second))
        continue;
      const VlSet safe = rules_.rule(second, next(ahead)).carry(visits_[ahead].safe);
      const std::uint32_t total = rules_.link(first).cost + rules_.link(second).cost + cost(ahead);
      const bool is_legal = (safe & rules_.rule(first, second).carry(safe) & first_vl) != 0;
      if (!is_legal || total >= best_cost || !can_pin_from(ahead, middle)) continue;
      best = {first, second};
      best_cost = total;
    }
  }
  if (best_cost == unreached) return false;
  pinned_[stranded] = best.first;
  pinned_[rules_.far_end(best.first)] = best.second;
  for (SwitchId id = rules_.far_end(best.second); next(id) != none<ChannelId>;
       id = rules_.far_end(next(id))) {
    pinned_[id] = next(id);
  }
  return true;
}

// Walks the plan's tree outwards from the destination, and pins the path of each stranded switch
// that has no stranded one before it. The others may find a way once those have.
void TreeSearch::pin_tree_paths(SwitchId destination) {
  const Fabric& fabric = rules_.fabric();
  const LanePlan& plan = rules_.plan();
  pinned_.resize(fabric.switch_count(), none<ChannelId>);
  IdVector<SwitchId, ChannelId> homeward(fabric.switch_count(), none<ChannelId>);
  std::vector<SwitchId> open{destination};
  bool progress = false;
  while (!open.empty()) {
    const SwitchId id = open.back();
    open.pop_back();
    if (limit_[id] != 0) {
      for (SwitchId at = id; at != destination; at = rules_.far_end(homeward[at])) {
        progress |= pinned_[at] == none<ChannelId>;
        pinned_[at] = homeward[at];
      }
      continue;
    }
    for (const ChannelId out : fabric.channels_from(id)) {
      const Channel& channel = fabric.channel(out);
      if (!plan.in_tree(fabric, out) || out == homeward[id]) continue;
      homeward[channel.to] = channel.reverse;
      open.push_back(channel.to);
    }
  }
  if (!progress) throw std::logic_error("the plan's tree does not give every switch a legal route");
}

}  // namespace laneshift
