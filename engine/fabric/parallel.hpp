// Threads and progress. No thread outlives the call that started it, so the plugin can be unloaded.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string_view>

namespace laneshift {

/// Told how far a named step has come. Only ever called on the caller's own thread.
using Progress = std::function<void(std::string_view step, std::size_t done, std::size_t total)>;

/// How a long job may run. Results never depend on it.
struct Execution {
  int threads = 0;  ///< 0 uses every core that the process may run on.
  Progress progress{};

  /// How many workers parallel_for starts for this many items: at least one.
  [[nodiscard]] std::size_t workers(std::size_t items) const;
  void report(std::string_view step, std::size_t done, std::size_t total) const {
    if (progress) progress(step, done, total);
  }
};

/// Calls work(item, worker) for each item below `items`, with worker < execution.workers(items).
/// The first exception stops the rest and is rethrown. A named step reports its progress.
void parallel_for(const Execution& execution, std::size_t items,
                  const std::function<void(std::size_t item, std::size_t worker)>& work,
                  std::string_view step = {});

/// parallel_for for items so small that a worker should take `block` of them at a time.
template <class Work>
void parallel_for_blocks(const Execution& execution, std::size_t items, std::size_t block,
                         Work work, std::string_view step = {}) {
  const auto work_on_block = [&](std::size_t number, std::size_t worker) {
    const std::size_t end = std::min(items, (number + 1) * block);
    for (std::size_t item = number * block; item < end; ++item) work(item, worker);
  };
  parallel_for(execution, (items + block - 1) / block, work_on_block, step);
}

}  // namespace laneshift
