// Coordinates, directions and ordered partitions: the vocabulary of HiRy (Kawano, Yasudo,
// Matsutani, Koibuchi and Amano, 2017), which extends the turn model from meshes to any graph.
//
// Each switch has a point, so each channel has a direction. Within a partition of directions a
// packet can only move monotonically, so the partition holds no cycle. Partitions stand in one
// order and a packet only moves on to later ones. A channel's rank is therefore its partition's
// place in the order, then its position along that partition's monotonic axes.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <vector>

#include "engine/fabric/fabric.hpp"
#include "engine/plan/lane_plan.hpp"
#include "engine/structure/coordinates/lattice.hpp"

namespace laneshift {

/// The sign of a move along each axis. Diagonals are directions too.
struct Direction {
  static constexpr std::size_t count = 81;

  std::array<std::int8_t, max_dimensions> sign{};

  [[nodiscard]] static Direction along(int axis, int sign);
  [[nodiscard]] static Direction between(const Point& from, const Point& to);
  /// Below `count`.
  [[nodiscard]] std::size_t index() const {
    return 40 + sign[0] + 3 * sign[1] + 9 * sign[2] + 27 * sign[3];
  }
  bool operator==(const Direction&) const = default;
};

struct Embedding {
  /// Gives each channel the direction between the points of its switches.
  Embedding(const Fabric& fabric, int dimension_count, IdVector<SwitchId, Point> switch_points);

  int dimensions;
  IdVector<SwitchId, Point> points;
  IdVector<ChannelId, Direction> directions;
};

/// A set of directions in which no packet can come back to where it was, except by a U-turn.
class Partition {
 public:
  /// Throws std::invalid_argument if moves in these directions could close a cycle.
  explicit Partition(std::vector<Direction> directions);

  [[nodiscard]] bool contains(Direction direction) const { return members_[direction.index()]; }
  /// A number that grows along every route within the partition. `extent` bounds the coordinates.
  [[nodiscard]] Rank position(const Point& from, Direction direction, const Point& extent) const;

 private:
  /// The directions that are level along all earlier axes never go against this one. A sign of 0
  /// marks a last axis that is travelled both ways.
  struct MonotonicAxis {
    int axis;
    int sign;
  };

  std::bitset<Direction::count> members_;
  std::vector<MonotonicAxis> axes_;
};

/// A partition of one virtual network.
struct Stage {
  Vl vl;
  Partition partition;
};
using PartitionOrder = std::vector<Stage>;

/// Ranks stay below this, so that a caller can put whole groups of channels after others.
inline constexpr Rank rank_limit = Rank{1} << 56U;

/// Sets the plan's ranks. A channel in no partition, such as a switch's cable to itself, keeps rank
/// 0, so that no turn can enter it.
void rank_channels(const Fabric& fabric, const Embedding& embedding, const PartitionOrder& order,
                   LanePlan& plan);

}  // namespace laneshift
