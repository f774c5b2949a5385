// The plain graphs and partitions in which groups are sought.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/fabric/fabric.hpp"

namespace laneshift::structure {

using Vertex = std::uint32_t;
using Vertices = std::vector<Vertex>;
/// Each vertex's neighbours, ascending and without repeats.
using Graph = std::vector<Vertices>;

/// Vertex n is SwitchId n. Parallel cables count once, and a switch is never its own neighbour.
[[nodiscard]] Graph switch_graph(const Fabric& fabric);

/// The links for which `keep` holds, which must not depend on their direction.
[[nodiscard]] Graph subgraph(const Graph& graph, const std::function<bool(Vertex, Vertex)>& keep);

using Label = std::uint32_t;
using Labels = std::vector<Label>;
inline constexpr Label unlabelled = 0xFFFFFFFF;

/// Vertices dealt into sets. Sets are numbered, and their members stand, in the vertices' order.
struct Partition {
  /// Equal labels, which must be below the number of vertices, make a set. Each unlabelled vertex
  /// makes a set of its own.
  explicit Partition(const Labels& labels);

  /// The size of the set that the median vertex is in, which a few fragments do not change.
  [[nodiscard]] std::size_t typical_size() const;
  [[nodiscard]] bool together(Vertex one, Vertex other) const {
    return set_of[one] == set_of[other];
  }

  Labels set_of;
  std::vector<Vertices> sets;
};

[[nodiscard]] Partition components(const Graph& graph);

/// Counts small numbers, and forgets them again in the time that counting took.
class Tally {
 public:
  explicit Tally(std::size_t keys) : counts_(keys) {}

  std::size_t add(Label key) {
    if (counts_[key] == 0) keys_.push_back(key);
    return ++counts_[key];
  }
  /// Forgets all, then counts the labels that these vertices have.
  void count_labels(const Vertices& vertices, const Labels& labels);
  void clear();

  [[nodiscard]] std::size_t operator[](Label key) const { return counts_[key]; }
  /// Those counted at least once.
  [[nodiscard]] const Labels& keys() const { return keys_; }
  /// unlabelled if nothing was counted.
  [[nodiscard]] Label commonest() const;

 private:
  std::vector<std::uint32_t> counts_;
  Labels keys_;
};

[[nodiscard]] constexpr std::size_t pairs_of(std::size_t count) { return count * (count - 1) / 2; }

/// The count that the median item belongs to, when each count stands for that many items.
[[nodiscard]] std::size_t weighted_median(std::vector<std::size_t> counts);

}  // namespace laneshift::structure
