#include "engine/structure/graph.hpp"

#include <algorithm>
#include <numeric>

namespace laneshift::structure {

Graph switch_graph(const Fabric& fabric) {
  Graph graph(fabric.switch_count());
  for (const SwitchId id : fabric.switches()) {
    graph[raw(id)].reserve(fabric.channels_from(id).size());
  }
  // Channels stand in the order of their senders, so each list comes out sorted.
  for (const Channel& channel : fabric.channels()) {
    Vertices& neighbours = graph[raw(channel.to)];
    const bool repeat = !neighbours.empty() && neighbours.back() == raw(channel.from);
    if (!repeat && channel.from != channel.to) neighbours.push_back(raw(channel.from));
  }
  return graph;
}

Graph subgraph(const Graph& graph, const std::function<bool(Vertex, Vertex)>& keep) {
  Graph kept = graph;
  for (Vertex vertex = 0; vertex < kept.size(); ++vertex) {
    std::erase_if(kept[vertex], [&](Vertex other) { return !keep(vertex, other); });
  }
  return kept;
}

Partition::Partition(const Labels& labels) : set_of(labels.size()) {
  Labels numbers(labels.size(), unlabelled);
  for (Vertex vertex = 0; vertex < labels.size(); ++vertex) {
    Label fresh = unlabelled;
    Label& number = labels[vertex] == unlabelled ? fresh : numbers[labels[vertex]];
    if (number == unlabelled) {
      number = sets.size();
      sets.emplace_back();
    }
    set_of[vertex] = number;
    sets[number].push_back(vertex);
  }
}

std::size_t Partition::typical_size() const {
  std::vector<std::size_t> sizes;
  for (const Vertices& set : sets) sizes.push_back(set.size());
  return weighted_median(std::move(sizes));
}

Partition components(const Graph& graph) {
  Labels labels(graph.size(), unlabelled);
  Vertices waiting;
  for (Vertex root = 0; root < graph.size(); ++root) {
    for (waiting = {root}; !waiting.empty();) {
      const Vertex vertex = waiting.back();
      waiting.pop_back();
      if (labels[vertex] != unlabelled) continue;
      labels[vertex] = root;
      waiting.insert(waiting.end(), graph[vertex].begin(), graph[vertex].end());
    }
  }
  return Partition(labels);
}

void Tally::count_labels(const Vertices& vertices, const Labels& labels) {
  clear();
  for (const Vertex vertex : vertices) {
    if (labels[vertex] != unlabelled) add(labels[vertex]);
  }
}

void Tally::clear() {
  for (const Label key : keys_) counts_[key] = 0;
  keys_.clear();
}

Label Tally::commonest() const {
  Label best = unlabelled;
  for (const Label key : keys_) {
    if (best == unlabelled || counts_[key] > counts_[best]) best = key;
  }
  return best;
}

std::size_t weighted_median(std::vector<std::size_t> counts) {
  std::sort(counts.begin(), counts.end());
  const std::size_t total = std::accumulate(counts.begin(), counts.end(), std::size_t{0});
  std::size_t so_far = 0;
  for (const std::size_t count : counts) {
    so_far += count;
    if (2 * so_far > total) return count;
  }
  return 0;
}

}  // namespace laneshift::structure
