// Union-find over dense ids, with path halving.
#pragma once

#include <algorithm>

#include "engine/fabric/ids.hpp"

namespace laneshift {

template <class Id>
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t size) : parent_(size) {
    for (const Id id : parent_.ids()) parent_[id] = id;
  }

  /// The lowest member of this id's set.
  [[nodiscard]] Id find(Id id) {
    while (parent_[id] != id) id = parent_[id] = parent_[parent_[id]];
    return id;
  }

  /// False if they were in one set already.
  bool join(Id one, Id other) {
    one = find(one);
    other = find(other);
    parent_[std::max(one, other)] = std::min(one, other);
    return one != other;
  }

 private:
  IdVector<Id, Id> parent_;
};

}  // namespace laneshift
