// The tree grows breadth-first, one leaf at a time. Each tree channel carries the highest rank that
// a tree path holds on it, and the lowest rank that a tree path wants after it. A leaf may join if
// its new turns keep the first below the second everywhere.
#include "engine/plan/legal_tree.hpp"

#include <algorithm>
#include <deque>
#include <limits>

namespace laneshift {
namespace {

class TreeGrower {
 public:
  TreeGrower(const Fabric& fabric, const LanePlan& plan, const IdVector<ChannelId, bool>& preferred)
      : fabric_(fabric),
        plan_(plan),
        preferred_(preferred),
        parent_(fabric.switch_count(), none<ChannelId>),
        joined_(fabric.switch_count()),
        leaving_(fabric.switch_count()),
        held_(fabric.channels().size()),
        wanted_(fabric.channels().size(), std::numeric_limits<Rank>::max()) {}

  /// Empty if some switch could not join.
  IdVector<SwitchId, ChannelId> grow(SwitchId root) {
    std::size_t size = 1;
    enter(root);
    while (!offers_.empty() && size < fabric_.switch_count()) {
      const ChannelId down = offers_.front();
      offers_.pop_front();
      if (joined_[fabric_.channel(down).to] || !may_join(down)) continue;
      join(down);
      ++size;
    }
    if (size < fabric_.switch_count()) parent_.clear();
    return parent_;
  }

 private:
  [[nodiscard]] ChannelId reverse(ChannelId id) const { return fabric_.channel(id).reverse; }
  [[nodiscard]] Rank rank_after(ChannelId in, ChannelId out) const {
    return plan_.rank(out, plan_.lane(fabric_.turn_index(in, out)));
  }

  [[nodiscard]] bool may_join(ChannelId down) const {
    const ChannelId up = reverse(down);
    const std::vector<ChannelId>& others = leaving_[fabric_.channel(down).from];
    return std::all_of(others.begin(), others.end(), [&](ChannelId other) {
      const Rank onward = rank_after(up, other);
      return plan_.rank(up, Vl{0}) < onward && onward < wanted_[other] &&
             held_[reverse(other)] < rank_after(reverse(other), down);
    });
  }

  void record_turn(ChannelId in, ChannelId out) {
    held_[out] = std::max(held_[out], rank_after(in, out));
    wanted_[in] = std::min(wanted_[in], rank_after(in, out));
  }

  void join(ChannelId down) {
    const Channel& cable = fabric_.channel(down);
    for (const ChannelId id : {down, cable.reverse}) held_[id] = plan_.rank(id, Vl{0});
    for (const ChannelId other : leaving_[cable.from]) {
      record_turn(cable.reverse, other);
      record_turn(reverse(other), down);
    }
    leaving_[cable.from].push_back(down);
    leaving_[cable.to].push_back(cable.reverse);
    parent_[cable.to] = cable.reverse;
    enter(cable.to);
  }

  void enter(SwitchId id) {
    joined_[id] = true;
    for (const ChannelId down : fabric_.channels_from(id)) {
      if (joined_[fabric_.channel(down).to]) continue;
      if (preferred_[down]) {
        offers_.push_front(down);
      } else {
        offers_.push_back(down);
      }
    }
  }

  const Fabric& fabric_;
  const LanePlan& plan_;
  const IdVector<ChannelId, bool>& preferred_;
  IdVector<SwitchId, ChannelId> parent_;
  IdVector<SwitchId, bool> joined_;
  IdVector<SwitchId, std::vector<ChannelId>> leaving_;
  IdVector<ChannelId, Rank> held_;
  IdVector<ChannelId, Rank> wanted_;
  std::deque<ChannelId> offers_;
};

}  // namespace

bool grow_legal_tree(const Fabric& fabric, LanePlan& plan, std::span<const SwitchId> roots,
                     std::span<const ChannelId> preferred) {
  IdVector<ChannelId, bool> is_preferred(fabric.channels().size());
  for (const ChannelId id : preferred) {
    is_preferred[id] = true;
    is_preferred[fabric.channel(id).reverse] = true;
  }
  for (const SwitchId root : roots) {
    auto tree = TreeGrower(fabric, plan, is_preferred).grow(root);
    if (tree.empty()) continue;
    plan.tree = std::move(tree);
    return true;
  }
  return false;
}

}  // namespace laneshift
