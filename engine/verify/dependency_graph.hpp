// The channel dependency graph. A vertex is the buffer of one VL at the far end of one channel.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/fabric/ids.hpp"

namespace laneshift {

struct Buffer {
  ChannelId channel;
  Vl vl;
  bool operator==(const Buffer&) const = default;
};

class DependencyGraph {
 public:
  explicit DependencyGraph(std::size_t channels) : channels_(channels) {}

  /// A packet in `held` may wait for room in `wanted`. Repeats do no harm.
  void add(Buffer held, Buffer wanted) { edges_.push_back({vertex(held), vertex(wanted)}); }

  /// A short cycle, in which each buffer waits for the next; empty if there is none.
  [[nodiscard]] std::vector<Buffer> find_cycle() const;

  struct Edge {
    std::uint32_t held;
    std::uint32_t wanted;
  };

 private:
  [[nodiscard]] std::uint32_t vertex(Buffer buffer) const {
    return raw(buffer.vl) * channels_ + raw(buffer.channel);
  }

  std::size_t channels_;
  std::vector<Edge> edges_;
};

}  // namespace laneshift
