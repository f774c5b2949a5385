// Which layer each pair of switches uses, and the lanes of those layers.
//
// A packet that has moved to a later virtual network must stay there, and a switch can only tell
// that from the SL. So each layer but the first starts blank, and the first route that takes a turn
// in it fixes that turn's VL. All layers share one set of ranks, so together they hold no loop.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "engine/fabric/fabric.hpp"
#include "engine/fabric/tables.hpp"
#include "engine/plan/lane_plan.hpp"

namespace laneshift {

class PairLayers {
 public:
  /// Every pair starts on SL 0, so the routes in `lfts` must be legal under `base`. They are read
  /// as they change. `open_sls` are the SLs whose layers may be filled.
  PairLayers(const Fabric& fabric, const LanePlan& base, const Lfts& lfts,
             std::vector<Sl> open_sls);

  [[nodiscard]] Sl sl(SwitchId one, SwitchId other) const { return sls_[pair_index(one, other)]; }
  /// Names the SL to try first if this pair has to move.
  void prefer(SwitchId one, SwitchId other, Sl sl);

  /// Makes the changed routes from these switches to this LID legal, moving their pairs to other
  /// layers if need be. Does all of that or, returning false, nothing.
  [[nodiscard]] bool admit(std::span<const SwitchId> sources, Lid lid);
  /// Moves each pair to the SL that it prefers, if it fits there.
  void settle();

  /// How many hops have been examined so far.
  [[nodiscard]] std::size_t effort() const { return effort_; }
  /// Turns that no route takes get the base plan's lanes. VLs that no turn takes are left out,
  /// down to `least_vls`.
  [[nodiscard]] LanePlan plan(int layers, int least_vls) const;

 private:
  [[nodiscard]] std::size_t pair_index(SwitchId one, SwitchId other) const;
  [[nodiscard]] Vl next_network(ChannelId channel, Rank held) const;
  bool fit_route(SwitchId source, Lid lid, Sl sl, bool keep_to_base);
  bool fit_route(SwitchId source, Lid lid, Sl sl);
  bool fit_all_routes(SwitchId source, SwitchId destination, Sl sl);
  bool move_pair(SwitchId one, SwitchId other, Sl sl);
  bool admit_route(SwitchId source, Lid lid);
  void blank_lanes_since(std::size_t mark);

  const Fabric& fabric_;
  const LanePlan& base_;
  const Lfts& lfts_;
  std::vector<Sl> open_sls_;
  IdVector<Sl, std::vector<Vl>> lanes_;  // By turn; none while blank.
  std::vector<Sl> sls_;
  std::vector<Sl> preferred_;
  // What the change under way has done, so that it can be undone.
  std::vector<Vl*> fixed_lanes_;
  std::vector<std::pair<Sl*, Sl>> moved_pairs_;
  std::size_t effort_ = 0;
};

}  // namespace laneshift
