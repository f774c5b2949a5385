// Dragonfly+ groups. Switches with many hosts are taken for leaves, leaves that share most of their
// neighbours make a group, and those neighbours are its spines. The wiring then places the rest,
// such as leaves whose hosts are switched off.
#include <algorithm>

#include "engine/structure/shapes.hpp"

namespace laneshift::structure {
namespace {

using Flags = std::vector<bool>;

std::size_t hosts_of(const Fabric& fabric, Vertex vertex) {
  return fabric.host_count(static_cast<SwitchId>(vertex));
}

/// Switches with over half the usual number of hosts, unless they are linked to more such than a
/// miswired cable explains.
Flags likely_leaves(const Fabric& fabric, const Graph& graph) {
  std::vector<std::size_t> hosts;
  for (const SwitchId id : fabric.switches()) hosts.push_back(fabric.host_count(id));
  const std::size_t usual = weighted_median(hosts);
  const auto is_busy = [&](Vertex vertex) { return 2 * hosts[vertex] > usual; };
  std::vector<std::pair<std::ptrdiff_t, Vertex>> by_rivals;
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    if (!is_busy(vertex)) continue;
    by_rivals.emplace_back(std::count_if(graph[vertex].begin(), graph[vertex].end(), is_busy),
                           vertex);
  }
  std::sort(by_rivals.begin(), by_rivals.end());
  Flags leaf(graph.size());
  for (const auto& [rivals, vertex] : by_rivals) {
    const std::size_t leaves = std::count_if(graph[vertex].begin(), graph[vertex].end(),
                                             [&](Vertex other) -> bool { return leaf[other]; });
    leaf[vertex] = 3 * leaves <= graph[vertex].size();
  }
  return leaf;
}

/// In a group without any host, the leaves are the switches that are next to no known spine.
void add_leaves_of_idle_groups(const Graph& graph, Flags& leaf) {
  const auto with_neighbours = [&](const Flags& flags) {
    Flags wider = flags;
    for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
      if (!flags[vertex]) continue;
      for (const Vertex other : graph[vertex]) wider[other] = true;
    }
    return wider;
  };
  const Flags near = with_neighbours(with_neighbours(leaf));
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    if (!near[vertex]) leaf[vertex] = true;
  }
}

/// Links two leaves if they share more than half the neighbours of the one that has fewer.
Graph twin_leaves(const Graph& graph, const Flags& leaf) {
  Graph twins(graph.size());
  Tally shared(graph.size());
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    if (!leaf[vertex]) continue;
    shared.clear();
    for (const Vertex spine : graph[vertex]) {
      for (const Vertex other : graph[spine]) {
        if (other != vertex && leaf[other]) shared.add(other);
      }
    }
    for (const Vertex other : shared.keys()) {
      if (2 * shared[other] > std::min(graph[vertex].size(), graph[other].size())) {
        twins[other].push_back(vertex);
      }
    }
  }
  return twins;
}

/// Labels each switch of one side by the commonest label among its neighbours on the other.
Labels vote(const Graph& graph, const Flags& leaf, const Labels& voters, bool for_leaves) {
  Labels labels(graph.size(), unlabelled);
  Tally votes(graph.size());
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    if (leaf[vertex] != for_leaves) continue;
    votes.count_labels(graph[vertex], voters);
    labels[vertex] = votes.commonest();
  }
  return labels;
}

/// Places the switches that are next to no known leaf. One that is linked mostly to one group's
/// spines is its leaf. Any other is a spine that has lost its leaves, and goes to the group with
/// the fewest spines among those that it is not linked to. False if there are many of these.
bool place_the_rest(const Graph& graph, const Labels& spines, Flags& leaf, Labels& labels) {
  Tally sizes(graph.size());
  for (const Label label : spines) {
    if (label != unlabelled) sizes.add(label);
  }
  if (sizes.keys().size() < 2) return false;
  std::size_t spare = 1 + graph.size() / 32;
  Tally votes(graph.size());
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    if (labels[vertex] != unlabelled) continue;
    votes.count_labels(graph[vertex], spines);
    const Label best = votes.commonest();
    leaf[vertex] = best != unlabelled && 2 * votes[best] > graph[vertex].size();
    if (leaf[vertex]) {
      labels[vertex] = best;
      continue;
    }
    if (spare-- == 0) return false;
    labels[vertex] =
        *std::min_element(sizes.keys().begin(), sizes.keys().end(), [&](Label one, Label other) {
          return std::pair(votes[one], sizes[one]) < std::pair(votes[other], sizes[other]);
        });
  }
  return true;
}

bool spines_have_few_hosts(const Fabric& fabric, const Flags& leaf) {
  const std::size_t leaves = std::count(leaf.begin(), leaf.end(), true);
  std::size_t on_leaves = 0;
  std::size_t on_spines = 0;
  for (Vertex vertex = 0; vertex < leaf.size(); ++vertex) {
    (leaf[vertex] ? on_leaves : on_spines) += hosts_of(fabric, vertex);
  }
  return on_leaves > 0 && 2 * on_spines * leaves <= on_leaves * (leaf.size() - leaves);
}

Groups with_roles(const Partition& groups, const Flags& leaf) {
  Groups result = as_all_to_all(groups);
  result.shape = GroupShape::leaves_and_spines;
  for (const bool is_leaf : leaf) result.is_spine.push_back(!is_leaf);
  return result;
}

}  // namespace

Groups as_leaves_and_spines(const Fabric& fabric, const Graph& graph, const Partition& groups) {
  // A first guess by global links and hosts, which each switch's neighbours then put right.
  Flags leaf = likely_leaves(fabric, graph);
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    const auto is_local = [&](Vertex other) { return groups.together(vertex, other); };
    if (std::all_of(graph[vertex].begin(), graph[vertex].end(), is_local)) leaf[vertex] = true;
  }
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    std::ptrdiff_t spines_lead = 0;
    for (const Vertex other : graph[vertex]) {
      if (groups.together(vertex, other)) spines_lead += leaf[other] ? -1 : 1;
    }
    if (spines_lead < 0) leaf[vertex] = false;
  }
  return with_roles(groups, leaf);
}

std::optional<Groups> find_leaves_and_spines(const Fabric& fabric, const Graph& graph) {
  Flags leaf = likely_leaves(fabric, graph);
  if (!spines_have_few_hosts(fabric, leaf)) return std::nullopt;
  add_leaves_of_idle_groups(graph, leaf);
  Labels labels = components(twin_leaves(graph, leaf)).set_of;
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    if (!leaf[vertex]) labels[vertex] = unlabelled;
  }
  // Voting back and forth brings home the leaves that have lost too many links to have a twin.
  labels = vote(graph, leaf, vote(graph, leaf, labels, false), true);
  const Labels spines = vote(graph, leaf, labels, false);
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    if (!leaf[vertex]) labels[vertex] = spines[vertex];
  }
  if (!place_the_rest(graph, spines, leaf, labels)) return std::nullopt;
  return with_roles(Partition(labels), leaf);
}

}  // namespace laneshift::structure
