// A local search for the grouping that the fewest faults explain. A missing link is a common fault
// and a link too many a rare one. A fragment left as a group of its own lacks links to nearly all
// others, so the same cost also merges fragments.
#include "engine/structure/regroup.hpp"

#include <algorithm>
#include <optional>

namespace laneshift::structure {
namespace {

using Cost = std::int64_t;
constexpr Cost missing_local_cost = 2;
constexpr Cost missing_global_cost = 1;
constexpr Cost surplus_global_cost = 3;
/// For each switch above the usual number in a group, where most groups have just that number.
constexpr Cost oversize_cost = 4;

class Grouping {
 public:
  Grouping(const Graph& graph, const Partition& start)
      : graph_(graph),
        labels_(start.set_of),
        groups_(start.sets),
        links_(groups_.size() * groups_.size()),
        alive_(groups_.size()),
        tally_(groups_.size()),
        typical_size_(start.typical_size()) {
    const std::size_t usual =
        std::count_if(groups_.begin(), groups_.end(),
                      [&](const Vertices& each) { return each.size() == typical_size_; });
    if (2 * usual > groups_.size()) oversize_cost_ = oversize_cost;
    for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
      for (const Vertex other : graph[vertex]) {
        if (vertex < other) ++links(labels_[vertex], labels_[other]);
      }
    }
  }

  /// Learns how many links two groups have. False if most have none.
  bool learn_trunk() {
    std::vector<Cost> counts;
    for (Label one = 0; one < groups_.size(); ++one) {
      for (Label other = 0; other < one; ++other) {
        if (!is_fragment(one) && !is_fragment(other)) counts.push_back(links(one, other));
      }
    }
    if (counts.empty()) return false;
    std::sort(counts.begin(), counts.end());
    trunk_ = counts[counts.size() / 2];
    return trunk_ > 0;
  }

  /// One round over all groups and switches. False once nothing helps.
  bool improve() {
    const Cost before = cost_;
    for (Label group = 0; group < groups_.size(); ++group) {
      if (groups_[group].size() < typical_size_) try_to_dissolve(group);
    }
    for (Vertex vertex = 0; vertex < graph_.size(); ++vertex) {
      if (is_loose(vertex)) try_to_move(vertex);
    }
    return cost_ < before;
  }

  [[nodiscard]] const Labels& labels() const { return labels_; }

 private:
  std::int32_t& links(Label one, Label other) {
    return links_[std::min(one, other) * groups_.size() + std::max(one, other)];
  }

  [[nodiscard]] bool is_fragment(Label group) const {
    return 2 * groups_[group].size() <= typical_size_;
  }

  /// Whether another group has nearly as good a claim to this switch as its own.
  bool is_loose(Vertex vertex) {
    tally_.count_labels(graph_[vertex], labels_);
    const Label home = labels_[vertex];
    if (tally_[home] + 1 >= typical_size_) return false;
    return std::any_of(tally_.keys().begin(), tally_.keys().end(), [&](Label group) {
      return group != home && tally_[group] + 1 >= tally_[home];
    });
  }

  void count_link(Label one, Label other, int change) {
    std::int32_t& count = links(one, other);
    const bool surplus = std::max(count, count + change) > trunk_;
    count += change;
    const Cost global_cost = surplus ? surplus_global_cost : -missing_global_cost;
    cost_ += change * (one == other ? -missing_local_cost : global_cost);
  }

  void move(Vertex vertex, Label to) {
    const Label from = labels_[vertex];
    for (const Vertex other : graph_[vertex]) {
      count_link(from, labels_[other], -1);
      count_link(to, labels_[other], 1);
    }
    std::erase(groups_[from], vertex);
    if (groups_[from].empty()) cost_ -= missing_global_cost * trunk_ * --alive_;
    if (groups_[to].empty()) cost_ += missing_global_cost * trunk_ * alive_++;
    cost_ += missing_local_cost * (std::ssize(groups_[to]) - std::ssize(groups_[from]));
    if (groups_[from].size() >= typical_size_) cost_ -= oversize_cost_;
    if (groups_[to].size() >= typical_size_) cost_ += oversize_cost_;
    groups_[to].push_back(vertex);
    labels_[vertex] = to;
  }

  /// Moves a switch to the other group that suits it best, even at a loss.
  void evict(Vertex vertex) {
    const Label home = labels_[vertex];
    std::optional<std::pair<Cost, Label>> best;
    for (Label group = 0; group < groups_.size(); ++group) {
      if (group == home || groups_[group].empty()) continue;
      move(vertex, group);
      if (!best || cost_ < best->first) best = {cost_, group};
      move(vertex, home);
    }
    if (best) move(vertex, best->second);
  }

  void try_to_dissolve(Label group) {
    const Cost before = cost_;
    const Vertices members = groups_[group];
    const auto keep_if_better = [&] {
      if (cost_ < before) return true;
      for (const Vertex vertex : members) {
        if (labels_[vertex] != group) move(vertex, group);
      }
      return false;
    };
    for (Label other = 0; other < groups_.size() && !members.empty(); ++other) {
      const std::size_t size = groups_[other].size();
      if (other == group || size == 0 || size + members.size() > typical_size_) continue;
      for (const Vertex vertex : members) move(vertex, other);
      if (keep_if_better()) return;
    }
    if (!std::all_of(members.begin(), members.end(), [&](Vertex each) { return is_loose(each); })) {
      return;
    }
    for (const Vertex vertex : members) evict(vertex);
    keep_if_better();
  }

  /// To a neighbour's group, if need be pushing one of its switches on to a third or to this one.
  void try_to_move(Vertex vertex) {
    const Cost before = cost_;
    const Label home = labels_[vertex];
    for (const Vertex neighbour : graph_[vertex]) {
      const Label group = labels_[neighbour];
      if (group == home) continue;
      const Vertices members = groups_[group];
      move(vertex, group);
      if (cost_ < before) return;
      for (const Vertex other : members) {
        if (!is_loose(other)) continue;
        evict(other);
        if (cost_ < before) return;
        if (labels_[other] != group) move(other, group);
      }
      move(vertex, home);
    }
  }

  const Graph& graph_;
  Labels labels_;
  std::vector<Vertices> groups_;
  std::vector<std::int32_t> links_;
  Cost alive_;  ///< Groups that have members.
  Tally tally_;
  std::size_t typical_size_;
  Cost trunk_ = 1;
  Cost oversize_cost_ = 0;
  Cost cost_ = 0;  ///< Relative to the start.
};

}  // namespace

Partition regroup(const Graph& graph, const Partition& cliques) {
  std::size_t link_ends = 0;
  for (const Vertices& neighbours : graph) link_ends += neighbours.size();
  // Far too few links to join all sets. This also bounds the table of links between sets.
  if (pairs_of(cliques.sets.size()) > link_ends) return cliques;
  Grouping grouping(graph, cliques);
  for (bool better = grouping.learn_trunk(); better;) better = grouping.improve();
  return Partition(grouping.labels());
}

}  // namespace laneshift::structure
