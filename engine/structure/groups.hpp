// A dragonfly's groups, found from the wiring alone or taken from the administrator's list.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/fabric/fabric.hpp"

namespace laneshift {

enum class GroupId : std::uint32_t {};

enum class GroupShape : std::uint8_t {
  all_to_all,         ///< The classic dragonfly.
  rows_and_columns,   ///< Cray XC: all-to-all in each row and in each column.
  leaves_and_spines,  ///< Dragonfly+: a two-level tree whose spines hold the global links.
};

struct Groups {
  GroupShape shape = GroupShape::all_to_all;
  IdVector<GroupId, std::vector<SwitchId>> members;
  IdVector<SwitchId, GroupId> group_of;
  /// For rows_and_columns: a switch's place in its group. A row is at least as long as a column.
  IdVector<SwitchId, std::uint32_t> row;
  IdVector<SwitchId, std::uint32_t> column;
  /// For leaves_and_spines.
  IdVector<SwitchId, bool> is_spine;

  [[nodiscard]] bool is_global(const Channel& channel) const {
    return group_of[channel.from] != group_of[channel.to];
  }
  /// Whether the shape gives this switch global links.
  [[nodiscard]] bool is_gateway(SwitchId id) const {
    return shape != GroupShape::leaves_and_spines || is_spine[id];
  }
  /// Whether the shape gives these switches a local link, be it there or not.
  [[nodiscard]] bool are_neighbours(SwitchId one, SwitchId other) const {
    if (one == other || group_of[one] != group_of[other]) return false;
    if (shape == GroupShape::leaves_and_spines) return is_spine[one] != is_spine[other];
    return shape == GroupShape::all_to_all || row[one] == row[other] ||
           column[one] == column[other];
  }
};

struct GroupSearch {
  /// The likeliest first. There are several only where the wiring can be read in several ways.
  std::vector<Groups> candidates;
  /// With no candidate: why the fabric is no dragonfly, as a clause for a sentence.
  std::string why_not;
};

/// The name of each switch's group, by node GUID: what a groups file holds.
using GroupNames = std::map<Guid, std::string>;

/// Searches a connected fabric. Names, GUID order and port numbers play no part.
[[nodiscard]] GroupSearch find_groups(const Fabric& fabric);

/// Takes the groups as given and finds only their shape. Listed switches may be absent; a switch
/// that is not listed gives no candidate and is named in why_not.
[[nodiscard]] GroupSearch adopt_groups(const Fabric& fabric, const GroupNames& names);

/// The size of one group. What its shape does not have is 0.
struct GroupExtent {
  std::size_t switches = 0;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t leaves = 0;
  std::size_t spines = 0;
};
[[nodiscard]] GroupExtent extent_of(const Groups& groups, GroupId group);

/// Such as "dragonfly of 33 groups of 8 switches".
[[nodiscard]] std::string describe(const Groups& groups);

}  // namespace laneshift
