// Threads and progress. No thread outlives the call that started it, so the plugin can be unloaded.
#pragma once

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

}  // namespace laneshift
