#include "engine/plan/hiry/sweep_plans.hpp"

#include <algorithm>

namespace laneshift {

void shift_every_turn(const Fabric& fabric, LanePlan& plan) {
  for (const Channel& out : fabric.channels()) {
    const std::size_t first = fabric.turn_index(out.from, management_port, out.from_port);
    for (const ChannelId back : fabric.channels_from(out.from)) {
      plan.lane(first + raw(fabric.channel(back).from_port)) = Vl{1};
    }
  }
}

SweepRule rule_for_levels(const Fabric& fabric, const Levels& levels, Random& random) {
  SweepRule rule{.level = levels.level, .most_linked_first = true};
  std::vector<SwitchId> top;
  for (const SwitchId id : fabric.switches()) {
    if (levels.level[id] + std::size_t{1} == levels.count) top.push_back(id);
    if (!levels.is_tree) continue;
    // A leaf that joins two planes carries the traffic between them, so it needs links to spare.
    const std::size_t spare =
        fabric.channels_from(id).size() * (1000 + random.below(250)) / (1 + fabric.host_count(id));
    rule.preference.push_back(levels.level[id] == 0 ? spare : 0);
  }
  rule.root = top[random.below(top.size())];
  return rule;
}

void rank_networks(const Fabric& fabric, const Embedding& embedding, const PartitionOrder& network,
                   LanePlan& plan) {
  PartitionOrder order;
  for (const Vl vl : IdRange<Vl>(0, plan.vls)) {
    for (const Stage& stage : network) order.push_back({vl, stage.partition});
  }
  rank_channels(fabric, embedding, order, plan);
}

void restore_lifted_leaves(const Fabric& fabric, const Levels& levels, const Embedding& embedding,
                           LanePlan& plan) {
  for (const ChannelId id : fabric.channels().ids()) {
    const Channel& down = fabric.channel(id);
    if (levels.level[down.from] == 0 || levels.level[down.to] != 0) continue;
    const bool lifted = embedding.directions[id].sign[0] > 0;
    if (!lifted || fabric.channel(plan.tree[down.from]).to == down.to) continue;
    const Vl vl = plan.vls > 1 ? Vl{1} : Vl{0};
    plan.rank(id, vl) = rank_limit;
    plan.rank(down.reverse, Vl{0}) = 0;
  }
}

}  // namespace laneshift
