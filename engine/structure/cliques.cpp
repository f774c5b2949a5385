// A clique grows from the link whose ends share the most neighbours, by the vertex with the most
// links into it, for as long as one is linked to more than half of it. Each link is covered once,
// so the work is about the sum of the squared degrees.
#include "engine/structure/cliques.hpp"

#include <algorithm>
#include <tuple>

namespace laneshift::structure {
namespace {

struct Seed {
  Vertex from;
  std::uint32_t place;  ///< Of the other end among the neighbours of `from`.
};

/// The links that lie in triangles, those in the most first.
std::vector<Seed> seeds_of(const Graph& graph) {
  std::vector<std::vector<Seed>> by_triangles(1);
  Vertices next_to(graph.size(), unlabelled);
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    for (const Vertex other : graph[vertex]) next_to[other] = vertex;
    for (std::uint32_t place = 0; place < graph[vertex].size(); ++place) {
      const Vertex other = graph[vertex][place];
      if (other < vertex) continue;
      std::size_t shared = 0;
      for (const Vertex third : graph[other]) shared += next_to[third] == vertex ? 1 : 0;
      if (shared >= by_triangles.size()) by_triangles.resize(shared + 1);
      if (shared > 0) by_triangles[shared].push_back({vertex, place});
    }
  }
  std::vector<Seed> seeds;
  for (; !by_triangles.empty(); by_triangles.pop_back()) {
    seeds.insert(seeds.end(), by_triangles.back().begin(), by_triangles.back().end());
  }
  return seeds;
}

class CliqueGrower {
 public:
  struct Clique {
    Vertices members;
    std::size_t links = 0;
    bool needed = false;
    std::size_t outsiders = 0;  ///< Other vertices with two links or more into it.
  };

  explicit CliqueGrower(const Graph& graph)
      : graph_(graph), links_in_(graph.size()), inside_(graph.size()), covered_(graph.size()) {
    for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
      covered_[vertex].resize(graph[vertex].size());
    }
  }

  [[nodiscard]] bool covered(Seed seed) const { return covered_[seed.from][seed.place]; }

  Clique grow(Seed seed) {
    Clique clique;
    links_in_.clear();
    candidates_.clear();
    take(clique, seed.from);
    take(clique, graph_[seed.from][seed.place]);
    while (!candidates_.empty()) {
      const auto best = std::max_element(
          candidates_.begin(), candidates_.end(),
          [&](Vertex one, Vertex other) { return links_in_[one] < links_in_[other]; });
      const Vertex vertex = *best;
      if (2 * links_in_[vertex] <= clique.members.size()) break;
      candidates_.erase(best);
      take(clique, vertex);
    }
    clique.outsiders = candidates_.size();
    cover(clique.members);
    return clique;
  }

 private:
  void take(Clique& clique, Vertex vertex) {
    clique.members.push_back(vertex);
    clique.links += links_in_[vertex];
    inside_[vertex] = true;
    for (const Vertex other : graph_[vertex]) {
      if (links_in_.add(other) == 2 && !inside_[other]) candidates_.push_back(other);
    }
  }

  void cover(const Vertices& members) {
    for (const Vertex vertex : members) {
      for (std::size_t place = 0; place < graph_[vertex].size(); ++place) {
        if (inside_[graph_[vertex][place]]) covered_[vertex][place] = true;
      }
    }
    for (const Vertex vertex : members) inside_[vertex] = false;
  }

  const Graph& graph_;
  Tally links_in_;
  Vertices candidates_;
  std::vector<bool> inside_;
  std::vector<std::vector<bool>> covered_;
};

/// Whole cliques go first. Taking what a row leaves of a column would spoil all the other rows.
void take_cliques(const std::vector<Vertices>& cliques, std::size_t largest, Labels& labels) {
  for (const bool whole_only : {true, false}) {
    for (const Vertices& clique : cliques) {
      if (clique.size() > largest) continue;
      Vertices free = clique;
      std::erase_if(free, [&](Vertex vertex) { return labels[vertex] != unlabelled; });
      if (free.size() < (whole_only ? clique.size() : 3)) continue;
      for (const Vertex vertex : free) labels[vertex] = free.front();
    }
  }
}

/// Moves each vertex to the set in which its links most outnumber its missing links, until none
/// gains. Every move adds to that surplus over the whole graph, so this ends.
void settle(const Graph& graph, Labels& labels) {
  std::vector<std::ptrdiff_t> sizes(graph.size());
  for (const Label label : labels) ++sizes[label];
  Tally links(graph.size());
  const auto surplus = [&](Label set) {
    return 2 * static_cast<std::ptrdiff_t>(links[set]) - sizes[set];
  };
  for (bool moved = true; moved;) {
    moved = false;
    for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
      links.count_labels(graph[vertex], labels);
      Label& home = labels[vertex];
      --sizes[home];
      for (const Label set : links.keys()) {
        if (surplus(set) <= surplus(home)) continue;
        home = set;
        moved = true;
      }
      ++sizes[home];
    }
  }
}

}  // namespace

std::vector<Vertices> find_cliques(const Graph& graph) {
  CliqueGrower grower(graph);
  std::vector<CliqueGrower::Clique> grown;
  for (const Seed seed : seeds_of(graph)) {
    if (!grower.covered(seed)) grown.push_back(grower.grow(seed));
  }
  // Among equals, one that holds a vertex which no other holds goes first, then the most secluded.
  Tally holders(graph.size());
  for (const auto& clique : grown) {
    for (const Vertex vertex : clique.members) holders.add(vertex);
  }
  for (auto& clique : grown) {
    clique.needed = std::any_of(clique.members.begin(), clique.members.end(),
                                [&](Vertex vertex) { return holders[vertex] == 1; });
  }
  std::stable_sort(grown.begin(), grown.end(), [](const auto& one, const auto& other) {
    return std::tie(one.links, one.needed, other.outsiders) >
           std::tie(other.links, other.needed, one.outsiders);
  });
  std::vector<Vertices> cliques;
  cliques.reserve(grown.size());
  for (CliqueGrower::Clique& clique : grown) cliques.push_back(std::move(clique.members));
  return cliques;
}

Partition pack_cliques(const Graph& graph, const std::vector<Vertices>& cliques,
                       std::size_t largest) {
  Labels labels(graph.size(), unlabelled);
  take_cliques(cliques, largest, labels);
  labels = Partition(labels).set_of;
  settle(graph, labels);
  return Partition(labels);
}

}  // namespace laneshift::structure
