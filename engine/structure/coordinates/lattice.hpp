// The coordinates of a mesh, a torus or a HyperX, from the wiring alone.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/fabric/fabric.hpp"

namespace laneshift {

inline constexpr int max_dimensions = 4;

/// Coordinates start at 0. Those of unused axes stay 0.
using Point = std::array<std::uint32_t, max_dimensions>;

/// How the switches that differ in only one coordinate are cabled.
enum class AxisKind : std::uint8_t { chain, ring, all_to_all };

struct Axis {
  AxisKind kind;
  std::uint32_t size;

  [[nodiscard]] bool joins(std::uint32_t one, std::uint32_t other) const;
  bool operator==(const Axis&) const = default;
};

struct Lattice {
  std::vector<Axis> axes;  ///< Longest first.
  IdVector<SwitchId, Point> points;
  std::size_t missing_switches = 0;
  std::size_t missing_links = 0;  ///< Pairs of neighbouring switches with no cable between them.
};

/// Empty unless every cable between two switches fits a lattice of 1 to 4 dimensions. Parallel
/// links and a few failed links or switches are allowed. Where two lattices have the same wiring,
/// a ring of 3 counts as all-to-all, and 2 x 2 as a ring of 4.
[[nodiscard]] std::optional<Lattice> find_lattice(const Fabric& fabric);

/// The same wiring, with rings of 4 seen as 2 x 2 as far as there are dimensions to spare.
[[nodiscard]] Lattice unfold_squares(Lattice lattice);

/// Such as "6 x 6 x 6 torus".
[[nodiscard]] std::string describe(const Lattice& lattice);

}  // namespace laneshift
