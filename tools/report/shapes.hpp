// The layout of each shape, for a connected fabric.
#pragma once

#include <cmath>
#include <numbers>

#include "engine/structure/coordinates/lattice.hpp"
#include "engine/structure/coordinates/levels.hpp"
#include "engine/structure/groups.hpp"
#include "tools/report/layout.hpp"

namespace laneshift::tools {

inline constexpr double drawing_margin = 30;

[[nodiscard]] Layout ring_of_groups(const Groups& groups);
[[nodiscard]] Layout tree_in_levels(const Fabric& fabric, const Levels& levels);
[[nodiscard]] Layout grid(const Lattice& lattice);
[[nodiscard]] Layout disc(const Fabric& fabric);

/// The point at `radius` from `centre`, a share `turn` of the way round clockwise from the top.
[[nodiscard]] inline Xy around(Xy centre, double radius, double turn) {
  const double angle = 2 * std::numbers::pi * turn;
  return {centre.x + radius * std::sin(angle), centre.y - radius * std::cos(angle)};
}

[[nodiscard]] inline double share(std::size_t part, std::size_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace laneshift::tools
