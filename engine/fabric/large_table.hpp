// Memory for tables of many megabytes. Faulting their pages in costs more than filling them, and a
// vector would do it on one thread.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <vector>

#include "engine/fabric/parallel.hpp"

namespace laneshift {

/// Has the kernel back fresh memory with pages, on all threads. It changes no byte.
void claim_pages(void* start, std::size_t bytes, const Execution& execution);

template <class T>
[[nodiscard]] std::vector<T> large_table(std::size_t size, const T& value,
                                         const Execution& execution) {
  std::vector<T> table;
  table.reserve(size);
  claim_pages(table.data(), size * sizeof(T), execution);
  table.assign(size, value);
  return table;
}

/// Leaves new elements unset, for a table that threads fill.
template <class T>
struct TableAllocator : std::allocator<T> {
  template <class U>
  struct rebind {
    using other = TableAllocator<U>;
  };

  void construct(T* place) { ::new (static_cast<void*>(place)) T; }
};

}  // namespace laneshift
