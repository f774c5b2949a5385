#include "engine/route/tree_search.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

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
  while (!grow(destination)) pin_stranded(destination);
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

// Walks the plan's tree outwards from the destination, and pins the path of each stranded switch
// that has no stranded one before it. The others may find a way once those have.
void TreeSearch::pin_stranded(SwitchId destination) {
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
      const bool in_tree = plan.tree[id] == out || plan.tree[channel.to] == channel.reverse;
      if (!in_tree || out == homeward[id]) continue;
      homeward[channel.to] = channel.reverse;
      open.push_back(channel.to);
    }
  }
  if (!progress) throw std::logic_error("the plan's tree does not give every switch a legal route");
}

}  // namespace laneshift
