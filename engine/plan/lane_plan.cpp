#include "engine/plan/lane_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "engine/fabric/names.hpp"

namespace laneshift {
namespace {

// Both directions of each tree link, listed at the sending switch.
IdVector<SwitchId, std::vector<ChannelId>> tree_channels(const Fabric& fabric,
                                                         const LanePlan& plan) {
  IdVector<SwitchId, std::vector<ChannelId>> leaving(fabric.switch_count());
  for (const ChannelId up : plan.tree) {
    if (up == none<ChannelId>) continue;
    leaving[fabric.channel(up).from].push_back(up);
    leaving[fabric.channel(up).to].push_back(fabric.channel(up).reverse);
  }
  return leaving;
}

bool spans(const Fabric& fabric, const LanePlan& plan,
           const IdVector<SwitchId, std::vector<ChannelId>>& leaving) {
  const auto root = std::find(plan.tree.begin(), plan.tree.end(), none<ChannelId>);
  if (root == plan.tree.end()) return false;
  std::vector<SwitchId> reached{static_cast<SwitchId>(root - plan.tree.begin())};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const ChannelId id : leaving[reached[next]]) {
      const Channel& down = fabric.channel(id);
      if (plan.tree[down.to] == down.reverse) reached.push_back(down.to);
    }
  }
  return reached.size() == fabric.switch_count();
}

}  // namespace

LanePlan::LanePlan(const Fabric& fabric, int vl_count, int layer_count)
    : vls(vl_count),
      layers(layer_count),
      lanes(fabric.turn_count() * layer_count),
      ranks(fabric.channels().size() * vl_count),
      hop_cost(fabric.channels().size(), 1),
      tree(fabric.switch_count(), none<ChannelId>) {}

std::optional<std::string> find_tree_fault(const Fabric& fabric, const LanePlan& plan) {
  const auto leaving = tree_channels(fabric, plan);
  if (!spans(fabric, plan, leaving)) return "its multicast tree does not join all switches";
  for (const SwitchId id : fabric.switches()) {
    for (const ChannelId held : leaving[id]) {
      const Channel& channel = fabric.channel(held);
      Rank highest = plan.rank(held, Vl{0});
      for (const ChannelId other : leaving[id]) {
        if (other == held) continue;
        const Vl vl = plan.lane(fabric.turn_index(fabric.channel(other).reverse, held));
        highest = std::max(highest, plan.rank(held, vl));
      }
      for (const ChannelId wanted : leaving[channel.to]) {
        if (wanted == channel.reverse) continue;
        if (highest < plan.rank(wanted, plan.lane(fabric.turn_index(held, wanted)))) continue;
        return fmt::format("its multicast tree takes an illegal turn into {}",
                           name_of(fabric, wanted));
      }
    }
  }
  return std::nullopt;
}

MulticastGroup prune_tree(const Fabric& fabric, const LanePlan& plan,
                          const std::vector<EndPortId>& members,
                          const std::vector<EndPortId>& send_only) {
  struct Branch {
    bool has_end_port = false;
    std::vector<ChannelId> down;
  };
  std::map<SwitchId, Branch> branches;
  std::vector<SwitchId> roots;
  MulticastGroup group;
  const auto join = [&](EndPortId id, bool receives) {
    const EndPort& end = fabric.end_port(id);
    if (end.home == none<SwitchId>) return;
    if (receives) group.ports[end.home].push_back(end.home_port);
    bool is_new = !branches.contains(end.home);
    branches[end.home].has_end_port = true;
    for (SwitchId at = end.home; is_new;) {
      if (plan.tree[at] == none<ChannelId>) return roots.push_back(at);
      const Channel& up = fabric.channel(plan.tree[at]);
      is_new = !branches.contains(up.to);
      branches[up.to].down.push_back(up.reverse);
      at = up.to;
    }
  };
  for (const EndPortId id : members) join(id, true);
  for (const EndPortId id : send_only) join(id, false);

  // The stem above the first fork or member carries nothing.
  for (SwitchId at : roots) {
    while (!branches[at].has_end_port && branches[at].down.size() == 1) {
      const SwitchId below = fabric.channel(branches[at].down.front()).to;
      branches.erase(at);
      at = below;
    }
  }
  for (const auto& [at, branch] : branches) {
    for (const ChannelId id : branch.down) {
      group.ports[at].push_back(fabric.channel(id).from_port);
      group.ports[fabric.channel(id).to].push_back(fabric.channel(id).to_port);
    }
  }
  for (auto& [at, ports] : group.ports) {
    std::sort(ports.begin(), ports.end());
    ports.erase(std::unique(ports.begin(), ports.end()), ports.end());
  }
  return group;
}

}  // namespace laneshift
