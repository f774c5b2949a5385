// Short forms for the router's tests.
#pragma once

#include <gmock/gmock.h>

#include "engine/load/quality.hpp"
#include "engine/route/route.hpp"

namespace laneshift::test {

inline Quality quality_of(const Routing& routing) {
  return measure_quality(routing.fabric, routing.tables.lfts);
}

inline auto has_note(const std::string& words) {
  return testing::Contains(testing::HasSubstr(words));
}

/// One channel of each cable.
inline std::vector<ChannelId> cables_of(const Fabric& fabric) {
  std::vector<ChannelId> cables;
  for (const ChannelId id : fabric.channels().ids()) {
    if (id < fabric.channel(id).reverse) cables.push_back(id);
  }
  return cables;
}

/// How many LFT entries send along this channel.
inline std::size_t entries_using(const Routing& routing, const Channel& channel) {
  std::size_t count = 0;
  for (const Lid lid : IdRange<Lid>(1, raw(routing.fabric.top_lid()) + 1)) {
    count += routing.tables.lfts.at(channel.from, lid) == channel.from_port ? 1 : 0;
  }
  return count;
}

}  // namespace laneshift::test
