// The group order of dragonfly.cpp leaves its top groups without a relay. This plan orders the
// switches within each group instead, by how far round the ring of groups their globals lead.
//
// On VL 0, a local ranks by the index of the switch that it enters, and a global just above the
// locals that lead to it. A relay is therefore legal if the first gateway's index is below the
// second's, which holds for about half of the relays of every pair of groups. A local that would
// not ascend takes VL 1, which ranks above all of VL 0 and ends the route.
//
// No multicast tree fits those ranks, so the tree runs on VL 1 too: every turn between two of its
// cables takes VL 1, ranked towards the root and then away from it, below the other VL 1 locals.
// Minimal routes stay legal. The price is that the tree's few globals cannot lead to a relay.
#include "engine/plan/dragonfly/relay_plan.hpp"

#include <algorithm>
#include <deque>
#include <utility>

namespace laneshift {
namespace {

class RelayPlanner {
 public:
  RelayPlanner(const Fabric& fabric, const std::vector<std::vector<SwitchId>>& groups)
      : fabric_(fabric),
        plan_(fabric, 2),
        group_(fabric.switch_count()),
        index_(fabric.switch_count()),
        depth_(fabric.switch_count()) {
    for (std::size_t group = 0; group < groups.size(); ++group) {
      for (const SwitchId id : groups[group]) group_[id] = group;
    }
    for (const std::vector<SwitchId>& members : groups) index_switches(members, groups.size());
    grow_tree();
  }

  LanePlan finish() {
    plan_.name = "VL shift by gateway order, with relays";
    for (const ChannelId out : fabric_.channels().ids()) {
      const Channel& leaving = fabric_.channel(out);
      plan_.rank(out, Vl{0}) =
          is_global(out) ? 2 * index_[leaving.from] + 1 : 2 * index_[leaving.to];
      plan_.rank(out, Vl{1}) = late_rank(out);
      for (const ChannelId back : fabric_.channels_from(leaving.from)) {
        const ChannelId in = fabric_.channel(back).reverse;
        plan_.lane(fabric_.turn_index(in, out)) = shifts(in, out) ? Vl{1} : Vl{0};
      }
    }
    return std::move(plan_);
  }

 private:
  [[nodiscard]] bool is_global(ChannelId id) const {
    return group_[fabric_.channel(id).from] != group_[fabric_.channel(id).to];
  }
  [[nodiscard]] bool in_tree(ChannelId id) const { return plan_.in_tree(fabric_, id); }

  void index_switches(const std::vector<SwitchId>& members, std::size_t group_count) {
    std::vector<std::pair<double, SwitchId>> by_reach;
    for (const SwitchId id : members) {
      double offsets = 0;
      double globals = 0;
      for (const ChannelId out : fabric_.channels_from(id)) {
        if (!is_global(out)) continue;
        offsets += (group_[fabric_.channel(out).to] + group_count - group_[id]) % group_count;
        ++globals;
      }
      by_reach.emplace_back(globals == 0 ? 0 : offsets / globals, id);
    }
    std::sort(by_reach.begin(), by_reach.end());
    for (std::size_t i = 0; i < by_reach.size(); ++i) index_[by_reach[i].second] = i;
  }

  // Locals first, so that each group is a star. A group takes on few others while it can, so that
  // none loses many of its globals to the tree.
  void grow_tree() {
    constexpr std::size_t fan_out = 2;
    IdVector<SwitchId, bool> joined(fabric_.switch_count());
    std::vector<std::size_t> children(fabric_.switch_count());
    std::deque<ChannelId> locals;
    std::deque<ChannelId> globals;
    std::deque<ChannelId> spare;
    const auto join = [&](SwitchId id) {
      joined[id] = true;
      for (const ChannelId out : fabric_.channels_from(id))
        (is_global(out) ? globals : locals).push_back(out);
    };
    join(SwitchId{0});
    while (!locals.empty() || !globals.empty() || !spare.empty()) {
      std::deque<ChannelId>& offers = !locals.empty() ? locals : !globals.empty() ? globals : spare;
      const ChannelId down = offers.front();
      offers.pop_front();
      const Channel& cable = fabric_.channel(down);
      if (joined[cable.to]) continue;
      if (&offers == &globals && ++children[group_[cable.from]] > fan_out) {
        spare.push_back(down);
        continue;
      }
      plan_.tree[cable.to] = cable.reverse;
      depth_[cable.to] = depth_[cable.from] + 1;
      join(cable.to);
    }
  }

  [[nodiscard]] Rank late_rank(ChannelId id) const {
    const Channel& channel = fabric_.channel(id);
    const Rank band = 2 * fabric_.switch_count();
    if (plan_.tree[channel.from] == id) return 2 * band - depth_[channel.from];
    if (in_tree(id)) return 2 * band + depth_[channel.to];
    const Rank to = index_[channel.to];
    return to > index_[channel.from] ? 3 * band + to : 4 * band - to;
  }

  [[nodiscard]] bool shifts(ChannelId in, ChannelId out) const {
    if (in_tree(in) && in_tree(out)) return true;
    if (is_global(out)) return false;
    if (is_global(in) && in_tree(in)) return true;
    const Rank from = index_[fabric_.channel(in).from];
    const Rank here = index_[fabric_.channel(out).from];
    const Rank to = index_[fabric_.channel(out).to];
    if (is_global(in)) return from >= to;
    // The way round a dead local link needs VL 0 before a global, and VL 1 after one.
    return here >= to || (from + here) % 2 == 0;
  }

  const Fabric& fabric_;
  LanePlan plan_;
  IdVector<SwitchId, std::size_t> group_;
  IdVector<SwitchId, Rank> index_;
  IdVector<SwitchId, Rank> depth_;
};

}  // namespace

LanePlan relay_plan(const Fabric& fabric, const std::vector<std::vector<SwitchId>>& groups) {
  return RelayPlanner(fabric, groups).finish();
}

}  // namespace laneshift
