// How well a reading of the wiring as a dragonfly fits it.
#pragma once

#include <optional>
#include <string>

#include "engine/structure/graph.hpp"
#include "engine/structure/groups.hpp"

namespace laneshift::structure {

/// Links are counted between pairs of switches, so parallel cables count once.
struct Fit {
  std::size_t local_wanted = 0;  ///< By the groups' shape.
  std::size_t local_present = 0;
  std::size_t global = 0;
  std::size_t stray = 0;  ///< Links for which the shape has no place.
  std::size_t group_pairs = 0;
  std::size_t linked_group_pairs = 0;
  /// The logarithm of the odds against a random graph having groups this good.
  double evidence = 0;

  /// The share of the dragonfly that is missing or out of place. 0 for a whole one.
  [[nodiscard]] double misfit() const;
};

[[nodiscard]] Fit measure_fit(const Graph& graph, const Groups& groups);

/// Why the fabric should not be taken for this dragonfly, as a clause for a sentence.
[[nodiscard]] std::optional<std::string> objection(const Groups& groups, const Fit& fit);

}  // namespace laneshift::structure
