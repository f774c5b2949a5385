// One LID's forwarding tree, laid out so that sums over its routes take one pass.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/fabric/fabric.hpp"
#include "engine/fabric/tables.hpp"
#include "engine/load/links.hpp"

namespace laneshift {

/// A worker's scratch space, to be used for one tree after another.
class TreeOrder {
 public:
  TreeOrder(const Fabric& fabric, const Links& links);

  /// Lays out the tree of a LID that has an owner with a switch.
  void arrange(const Lfts& lfts, Lid lid);

  /// The switches that get packets to the LID, except its own; each stands before its next hop.
  [[nodiscard]] std::span<const SwitchId> senders() const { return senders_; }
  [[nodiscard]] bool delivers(SwitchId id) const { return hops_[id] < lost; }
  // For a switch that delivers:
  [[nodiscard]] std::uint32_t hops(SwitchId id) const { return hops_[id]; }
  [[nodiscard]] SwitchId next(SwitchId id) const { return links_[id].to; }
  [[nodiscard]] ChannelId channel(SwitchId id) const { return links_[id].channel; }

 private:
  static constexpr std::uint32_t lost = 1U << 30U;

  const Fabric& fabric_;
  const Links& all_links_;
  IdVector<SwitchId, Link> links_;
  IdVector<SwitchId, std::uint32_t> children_;
  IdVector<SwitchId, std::uint32_t> hops_;
  std::vector<SwitchId> order_;
  std::span<const SwitchId> senders_;
};

}  // namespace laneshift
