// The loops here run once for every LFT entry, on data that no branch predictor can learn. So they
// add truth values where they could branch.
#include "engine/load/tree_order.hpp"

#include <algorithm>

namespace laneshift {

TreeOrder::TreeOrder(const Fabric& fabric, const Links& links)
    : fabric_(fabric),
      all_links_(links),
      links_(fabric.switch_count()),
      children_(fabric.switch_count() + 1),
      hops_(fabric.switch_count() + 1),
      order_(fabric.switch_count() + 1) {}

void TreeOrder::arrange(const Lfts& lfts, Lid lid) {
  const EndPort& end = fabric_.end_port(fabric_.owner(lid));
  const auto sink = static_cast<SwitchId>(fabric_.switch_count());
  const std::span<const PortNumber> tree = lfts.tree(lid);
  std::fill(children_.begin(), children_.end(), 0);
  std::fill(hops_.begin(), hops_.end(), lost);
  senders_ = {};
  if (tree[raw(end.home)] != end.home_port) return;

  // A pass of its own, so that its cache misses overlap.
  for (const SwitchId id : fabric_.switches()) links_[id] = all_links_.at(id, tree[raw(id)]);
  for (const Link& link : links_) ++children_[link.to];
  // Neither of these ever runs out of children, and nor does a switch on a forwarding loop.
  ++children_[sink];
  ++children_[end.home];
  std::size_t count = 0;
  for (const SwitchId id : fabric_.switches()) {
    order_[count] = id;
    count += static_cast<std::size_t>(children_[id] == 0);
  }
  for (std::size_t n = 0; n < count; ++n) {
    const SwitchId to = links_[order_[n]].to;
    order_[count] = to;
    count += static_cast<std::size_t>(--children_[to] == 0);
  }
  hops_[end.home] = 0;
  std::uint32_t met = 0;
  for (std::size_t n = count; n-- > 0;) {
    const SwitchId id = order_[n];
    hops_[id] = hops_[links_[id].to] + 1;
    met |= hops_[id];
  }
  auto last = order_.begin() + static_cast<std::ptrdiff_t>(count);
  if (met >= lost) {
    last = std::remove_if(order_.begin(), last, [&](SwitchId id) { return !delivers(id); });
  }
  senders_ = {order_.begin(), last};
}

}  // namespace laneshift
