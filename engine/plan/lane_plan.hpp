// A lane plan says which VL each turn takes, and ranks every (channel, VL).
//
// A route is legal if its ranks strictly ascend. Legal routes cannot form a credit loop, whichever
// ones are chosen (Dally and Seitz, 1987). A switch cannot see the VL that a packet came in on, so
// the VL depends only on the turn and on the layer that the packet's SL selects.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/fabric/fabric.hpp"
#include "engine/fabric/tables.hpp"

namespace laneshift {

using Rank = std::uint64_t;

struct LanePlan {
  LanePlan() = default;
  /// Every turn on VL 0, every rank 0, every hop of cost 1, and no tree yet.
  LanePlan(const Fabric& fabric, int vl_count, int layer_count = 1);

  std::string name;  ///< For the summary, such as "up*/down* from a leaf switch".
  int vls = 1;
  /// With one layer the plan is safe on any SL. With more, SL n selects layer n modulo this.
  int layers = 1;
  std::vector<Vl> lanes;    ///< By Fabric::turn_index, then layer. See lane().
  std::vector<Rank> ranks;  ///< By channel, then VL. See rank().
  /// The router takes the legal routes of least total cost, and balances among them.
  IdVector<ChannelId, std::uint8_t> hop_cost;
  /// At each switch it may take a route that costs this much more, to get round a busy channel.
  int slack = 0;
  /// The multicast tree: each switch's channel to its parent; none at a root. Every path in it is
  /// legal in layer 0, so that it also gives the router a way out for every pair.
  IdVector<SwitchId, ChannelId> tree;

  /// The VL of the outgoing channel. In a plan of one layer, a turn that starts or ends at an end
  /// port takes VL 0.
  [[nodiscard]] Vl& lane(std::size_t turn, int layer = 0) { return lanes[turn * layers + layer]; }
  [[nodiscard]] Vl lane(std::size_t turn, int layer = 0) const {
    return lanes[turn * layers + layer];
  }
  [[nodiscard]] Rank& rank(ChannelId id, Vl vl) { return ranks[raw(id) * vls + raw(vl)]; }
  [[nodiscard]] Rank rank(ChannelId id, Vl vl) const { return ranks[raw(id) * vls + raw(vl)]; }
  /// Whether the channel's cable is in the tree, in either direction.
  [[nodiscard]] bool in_tree(const Fabric& fabric, ChannelId id) const {
    const Channel& channel = fabric.channel(id);
    return tree[channel.from] == id || tree[channel.to] == channel.reverse;
  }
  bool operator==(const LanePlan&) const = default;
};

/// Why the plan's tree cannot serve a connected fabric: it does not span it, or holds an illegal
/// path. Empty if it can.
[[nodiscard]] std::optional<std::string> find_tree_fault(const Fabric& fabric,
                                                         const LanePlan& plan);

/// The part of the plan's tree that joins these members. Any number of such groups, together with
/// any legal unicast routes, hold no credit loop. Takes time in proportion to the result and the
/// members' depth. A send-only member gets its packets into the tree but is sent none.
[[nodiscard]] MulticastGroup prune_tree(const Fabric& fabric, const LanePlan& plan,
                                        const std::vector<EndPortId>& members,
                                        const std::vector<EndPortId>& send_only = {});

}  // namespace laneshift
