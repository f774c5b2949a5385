// What a routing has in common with an earlier one, whose fabric had other ids.
#pragma once

#include "engine/route/route.hpp"

namespace laneshift {

/// Indexed by the later fabric's ids.
struct Correspondence {
  IdVector<SwitchId, SwitchId> old_switch;     ///< none for a switch that is new.
  IdVector<ChannelId, ChannelId> old_channel;  ///< none unless the same ports were joined.
  /// An old entry for this channel's port now means something else: the cable leads elsewhere, or
  /// a turn into it takes other VLs.
  IdVector<ChannelId, bool> redefined;
  bool any_redefined = false;
  bool same_switches = false;  ///< Every switch has the same id in both.
};

[[nodiscard]] Correspondence correspond(const Routing& before, const Routing& after);

/// Whether ranks that ascended in the old plan ascend in the new, on the channels that remain.
[[nodiscard]] bool keeps_rank_order(const Routing& before, const Routing& after,
                                    const Correspondence& match);

}  // namespace laneshift
