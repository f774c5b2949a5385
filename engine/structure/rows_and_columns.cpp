// Cray XC groups. The largest cliques are the rows. Two rows of one group are linked member to
// member, so a group is a clique of rows, and its columns are the cliques that are left when the
// rows' own links are taken away.
#include <algorithm>

#include "engine/structure/cliques.hpp"
#include "engine/structure/shapes.hpp"

namespace laneshift::structure {
namespace {

using Places = IdVector<SwitchId, std::uint32_t>;

/// Numbers the lines (rows or columns) of one group from 0, and returns how many there are. Pieces
/// that no line of the other direction crosses twice are one line that failures have cut apart.
std::size_t number_lines(const Vertices& group, const Partition& lines, const Labels& crossing,
                         Places& numbers) {
  std::vector<const Vertices*> pieces;
  for (const Vertex vertex : group) {
    const Vertices& piece = lines.sets[lines.set_of[vertex]];
    if (piece.front() == vertex) pieces.push_back(&piece);
  }
  std::stable_sort(pieces.begin(), pieces.end(),
                   [](const auto* one, const auto* other) { return one->size() > other->size(); });
  std::vector<Labels> crossed;
  for (const Vertices* piece : pieces) {
    Labels own;
    for (const Vertex vertex : *piece) own.push_back(crossing[vertex]);
    const auto has_room = [&](const Labels& taken) {
      return std::find_first_of(own.begin(), own.end(), taken.begin(), taken.end()) == own.end();
    };
    const std::size_t line =
        std::find_if(crossed.begin(), crossed.end(), has_room) - crossed.begin();
    if (line == crossed.size()) crossed.emplace_back();
    crossed[line].insert(crossed[line].end(), own.begin(), own.end());
    for (const Vertex vertex : *piece) numbers[static_cast<SwitchId>(vertex)] = line;
  }
  return crossed.size();
}

/// In a square group only the cables tell rows from columns: Cray's columns have more.
bool rows_have_more_cables(const Fabric& fabric, const Groups& groups, GroupId group) {
  std::ptrdiff_t lead = 0;
  for (const SwitchId id : groups.members[group]) {
    for (const ChannelId each : fabric.channels_from(id)) {
      const Channel& channel = fabric.channel(each);
      if (!groups.is_global(channel)) lead += groups.row[id] == groups.row[channel.to] ? 1 : -1;
    }
  }
  return lead > 0;
}

Vertices neighbours_of(const Graph& graph, const Vertices& row) {
  Vertices neighbours;
  for (const Vertex vertex : row) {
    neighbours.insert(neighbours.end(), graph[vertex].begin(), graph[vertex].end());
  }
  return neighbours;
}

/// A graph of the rows, linking two if this share of their members are linked.
Graph match_rows(const Graph& graph, const Partition& rows, double share) {
  const std::size_t typical = rows.typical_size();
  const auto is_fragment = [&](Label row) { return 2 * rows.sets[row].size() <= typical; };
  Graph matched(rows.sets.size());
  Tally links(rows.sets.size());
  for (Label row = 0; row < rows.sets.size(); ++row) {
    links.count_labels(neighbours_of(graph, rows.sets[row]), rows.set_of);
    for (const Label other : links.keys()) {
      if (other == row || is_fragment(row) || is_fragment(other)) continue;
      const std::size_t members = std::min(rows.sets[row].size(), rows.sets[other].size());
      if (static_cast<double>(links[other]) >= share * static_cast<double>(members)) {
        matched[other].push_back(row);
      }
    }
  }
  return matched;
}

/// A row or a fragment that is in no stack goes where most of its links lead.
Partition groups_of_stacks(const Graph& graph, const Partition& rows, const Partition& stacks) {
  Labels stacked(graph.size(), unlabelled);
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    const Label stack = stacks.set_of[rows.set_of[vertex]];
    if (stacks.sets[stack].size() > 1) stacked[vertex] = stack;
  }
  Labels labels = stacked;
  Tally links(stacks.sets.size());
  for (const Vertices& row : rows.sets) {
    if (stacked[row.front()] != unlabelled) continue;
    links.count_labels(neighbours_of(graph, row), stacked);
    for (const Vertex vertex : row) labels[vertex] = links.commonest();
  }
  return Partition(labels);
}

/// Whether two rows of one group have clearly more links than two of different groups. If not, the
/// rows are themselves the groups of a dragonfly with wide trunks.
bool stand_out(const Graph& graph, const Partition& rows, const Partition& groups) {
  std::size_t inside = 0;
  std::size_t between = 0;
  std::size_t pairs_inside = 0;
  std::size_t pairs_between = 0;
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    const std::size_t group_size = groups.sets[groups.set_of[vertex]].size();
    pairs_inside += group_size - rows.sets[rows.set_of[vertex]].size();
    pairs_between += graph.size() - group_size;
    for (const Vertex other : graph[vertex]) {
      if (!rows.together(vertex, other)) ++(groups.together(vertex, other) ? inside : between);
    }
  }
  return 2 * inside * pairs_between > 3 * between * pairs_inside;
}

}  // namespace

Groups as_rows_and_columns(const Fabric& fabric, const Graph& graph, const Partition& groups) {
  const Graph local =
      subgraph(graph, [&](Vertex one, Vertex other) { return groups.together(one, other); });
  const Partition rows = pack_cliques(local);
  const Partition columns = pack_cliques(
      subgraph(local, [&](Vertex one, Vertex other) { return !rows.together(one, other); }));

  Groups result = as_all_to_all(groups);
  result.shape = GroupShape::rows_and_columns;
  result.row.resize(graph.size());
  result.column.resize(graph.size());
  for (const GroupId group : result.members.ids()) {
    const Vertices& members = groups.sets[raw(group)];
    const std::size_t width = number_lines(members, columns, rows.set_of, result.column);
    const std::size_t height = number_lines(members, rows, result.column, result.row);
    if (height > width || (height == width && rows_have_more_cables(fabric, result, group))) {
      for (const SwitchId id : result.members[group]) std::swap(result.row[id], result.column[id]);
    }
  }
  return result;
}

std::vector<Partition> stack_rows(const Graph& graph, const Partition& rows, double share) {
  Graph matched = match_rows(graph, rows, share);
  std::vector<Partition> found;
  // Many global links can match rows as well as columns do, so look along a second direction too.
  for (int direction = 0; direction < 2; ++direction) {
    const Partition stacks = pack_cliques(matched);
    if (stacks.sets.size() == rows.sets.size()) break;
    // Pairs could be picked from any graph of rows. They mean something only if there was no
    // choice.
    const auto has_choice = [](const Vertices& partners) { return partners.size() > 1; };
    const std::size_t choices = std::count_if(matched.begin(), matched.end(), has_choice);
    if (stacks.typical_size() <= 2 && 2 * choices > matched.size()) break;
    Partition groups = groups_of_stacks(graph, rows, stacks);
    if (stand_out(graph, rows, groups)) found.push_back(std::move(groups));
    matched =
        subgraph(matched, [&](Label one, Label other) { return !stacks.together(one, other); });
  }
  return found;
}

}  // namespace laneshift::structure
