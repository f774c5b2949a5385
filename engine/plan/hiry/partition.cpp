#include "engine/plan/hiry/partition.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace laneshift {
namespace {

constexpr Rank positions_per_stage = Rank{1} << 48U;

bool any_moves(const std::vector<Direction>& directions, int axis, int sign) {
  return std::any_of(directions.begin(), directions.end(),
                     [&](Direction each) { return each.sign[axis] == sign; });
}

}  // namespace

Direction Direction::along(int axis, int sign) {
  Direction direction;
  direction.sign[axis] = static_cast<std::int8_t>(sign);
  return direction;
}

Direction Direction::between(const Point& from, const Point& to) {
  Direction direction;
  for (int axis = 0; axis < max_dimensions; ++axis) {
    direction.sign[axis] =
        static_cast<std::int8_t>((to[axis] > from[axis]) - (to[axis] < from[axis]));
  }
  return direction;
}

Embedding::Embedding(const Fabric& fabric, int dimension_count,
                     IdVector<SwitchId, Point> switch_points)
    : dimensions(dimension_count), points(std::move(switch_points)) {
  directions.reserve(fabric.channels().size());
  for (const Channel& channel : fabric.channels()) {
    directions.push_back(Direction::between(points[channel.from], points[channel.to]));
  }
}

// A cycle cannot hold a move along an axis that nothing moves against. So such moves are set aside,
// axis by axis, until nothing is left but, at most, the two ways along one axis.
Partition::Partition(std::vector<Direction> directions) {
  for (const Direction direction : directions) members_.set(direction.index());
  while (!directions.empty()) {
    std::vector<int> both_ways;
    int axis = 0;
    for (; axis < max_dimensions; ++axis) {
      const bool forward = any_moves(directions, axis, 1);
      if (forward != any_moves(directions, axis, -1)) break;
      if (forward) both_ways.push_back(axis);
    }
    if (axis < max_dimensions) {
      axes_.push_back({axis, any_moves(directions, axis, 1) ? 1 : -1});
    } else if (both_ways.size() == 1) {
      axes_.push_back({both_ways.front(), 0});
    } else {
      throw std::invalid_argument("these directions can close a cycle, so they are no partition");
    }
    std::erase_if(directions, [&](Direction each) { return each.sign[axes_.back().axis] != 0; });
  }
}

Rank Partition::position(const Point& from, Direction direction, const Point& extent) const {
  Rank position = 0;
  bool has_moved = false;
  for (const auto [axis, sign] : axes_) {
    const Rank size = extent[axis];
    const bool moves = direction.sign[axis] != 0;
    const bool forward = (sign == 0 ? direction.sign[axis] : sign) > 0;
    const Rank travelled = forward ? from[axis] : size - 1 - from[axis];
    // The move that leaves a level comes after all moves within it.
    const Rank digit = sign == 0 ? travelled + (forward ? 0 : size) : 2 * travelled + moves;
    position = position * 2 * size + (has_moved ? 0 : digit);
    has_moved = has_moved || moves;
  }
  return position;
}

void rank_channels(const Fabric& fabric, const Embedding& embedding, const PartitionOrder& order,
                   LanePlan& plan) {
  Point extent{};
  for (const Point& point : embedding.points) {
    for (int axis = 0; axis < max_dimensions; ++axis) {
      extent[axis] = std::max(extent[axis], point[axis] + 1);
    }
  }
  Rank first = 0;
  for (const auto& [vl, partition] : order) {
    first += positions_per_stage;
    for (const ChannelId id : fabric.channels().ids()) {
      const Direction direction = embedding.directions[id];
      if (!partition.contains(direction)) continue;
      const Point& from = embedding.points[fabric.channel(id).from];
      plan.rank(id, vl) = first + partition.position(from, direction, extent);
    }
  }
}

}  // namespace laneshift
