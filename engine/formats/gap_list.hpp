#pragma once

#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/fabric/tables.hpp"

namespace laneshift::formats {

/// The gaps found so far: the first on each topic for each switch, however long the damage goes on.
class GapList {
 public:
  /// `topic` must be a literal.
  void add(SwitchId at, std::string_view topic, std::string cause) {
    if (reported_.emplace(at, topic).second) gaps_.push_back({at, std::move(cause)});
  }
  [[nodiscard]] const std::vector<Gap>& all() const { return gaps_; }

 private:
  std::set<std::pair<SwitchId, std::string_view>> reported_;
  std::vector<Gap> gaps_;
};

}  // namespace laneshift::formats
