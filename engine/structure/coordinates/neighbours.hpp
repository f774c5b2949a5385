#pragma once

#include <algorithm>
#include <vector>

#include "engine/fabric/fabric.hpp"

namespace laneshift {

/// The other switches that each switch is cabled to, once each and in ascending order.
class Neighbours : public IdVector<SwitchId, std::vector<SwitchId>> {
 public:
  explicit Neighbours(const Fabric& fabric) {
    for (const SwitchId id : fabric.switches()) {
      std::vector<SwitchId>& found = emplace_back();
      found.reserve(fabric.channels_from(id).size());
      for (const ChannelId out : fabric.channels_from(id)) {
        if (fabric.channel(out).to != id) found.push_back(fabric.channel(out).to);
      }
      std::sort(found.begin(), found.end());
      found.erase(std::unique(found.begin(), found.end()), found.end());
    }
  }

  [[nodiscard]] bool linked(SwitchId one, SwitchId other) const {
    return std::binary_search((*this)[one].begin(), (*this)[one].end(), other);
  }
};

}  // namespace laneshift
