// What a traffic pattern can get through given tables, in a fluid model without buffers.
#pragma once

#include "engine/fabric/parallel.hpp"
#include "engine/fabric/tables.hpp"
#include "engine/load/traffic.hpp"

namespace laneshift {

/// Rates are fractions of a sender's link. Links count by their speed and width where all of
/// those are known, and the links to the hosts count too.
struct Throughput {
  /// The highest offered load, the same for all senders, that overloads no link. At most 1.
  double saturation = 0;
  /// With every sender at full load, a flow gets 1 / (the load on its busiest link) of what it
  /// asks for. This is the mean, by traffic; the slowest delivered flow gets `saturation`.
  double mean_rate = 0;
  double undelivered_share = 0;            ///< Of the traffic. It loads no link and gets rate 0.
  ChannelId bottleneck = none<ChannelId>;  ///< none if a host's link is as busy as any channel.
  IdVector<ChannelId, double> load{};      ///< At full load, as a multiple of the channel's rate.
};

[[nodiscard]] Throughput measure_throughput(const Fabric& fabric, const Lfts& lfts,
                                            const Traffic& traffic,
                                            LidChoice lids = LidChoice::base,
                                            const Execution& execution = {});

}  // namespace laneshift
