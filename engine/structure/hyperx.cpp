// In a HyperX the sizes of the cliques through a switch multiply to the number of switches, and any
// two of those cliques span a full grid, which keeps the switches within two hops few.
#include "engine/structure/hyperx.hpp"

#include <algorithm>

namespace laneshift::structure {
namespace {

using Lengths = std::vector<std::size_t>;

/// The sizes of the cliques through a vertex, ascending. A link in none is a clique of two.
Lengths lengths_at(const Graph& graph, const std::vector<Vertices>& cliques, Vertex vertex) {
  Lengths lengths;
  Vertices uncovered = graph[vertex];
  for (const Vertices& clique : cliques) {
    const auto holds = [&](Vertex each) {
      return std::find(clique.begin(), clique.end(), each) != clique.end();
    };
    if (holds(vertex) && std::erase_if(uncovered, holds) > 0) lengths.push_back(clique.size());
  }
  lengths.insert(lengths.end(), uncovered.size(), 2);
  std::sort(lengths.begin(), lengths.end());
  return lengths;
}

bool is_product_at(const Graph& graph, const Lengths& lengths, Vertex vertex) {
  std::size_t product = 1;
  std::size_t neighbours = 0;
  std::size_t two_hops_away = 0;
  for (const std::size_t length : lengths) {
    product *= length;
    // A tenth of the switches may be dead.
    if (9 * product > 10 * graph.size()) return false;
    two_hops_away += neighbours * (length - 1);
    neighbours += length - 1;
  }
  if (lengths.size() < 2 || product < graph.size()) return false;
  if (3 * neighbours > 4 * graph[vertex].size()) return false;
  Tally near(graph.size());
  for (const Vertex other : graph[vertex]) {
    near.add(other);
    for (const Vertex third : graph[other]) near.add(third);
  }
  return near.keys().size() <= 1 + neighbours + two_hops_away;
}

/// A fully trunked dragonfly has at most half as many global links on a switch as a group has
/// switches. A Cray of two groups is a product too, if every switch has a global link.
bool has_dragonfly_proportions(const Lengths& lengths) {
  constexpr std::size_t smallest_cray_group = 20;
  if (lengths.size() == 2) return 2 * (lengths[0] - 1) <= lengths[1];
  return lengths.size() == 3 && lengths[0] == 2 && lengths[1] * lengths[2] >= smallest_cray_group;
}

}  // namespace

bool is_hyperx(const Graph& graph, const std::vector<Vertices>& cliques) {
  const std::size_t samples = std::min<std::size_t>(graph.size(), 24);
  std::size_t products = 0;
  for (std::size_t sample = 0; sample < samples; ++sample) {
    const Vertex vertex = sample * graph.size() / samples;
    const Lengths lengths = lengths_at(graph, cliques, vertex);
    if (is_product_at(graph, lengths, vertex) && !has_dragonfly_proportions(lengths)) ++products;
  }
  return 3 * products > samples;
}

}  // namespace laneshift::structure
