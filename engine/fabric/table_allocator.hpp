#pragma once

#include <memory>
#include <new>

namespace laneshift {

/// Leaves new elements unset, so that a large table's pages are first touched by the threads that
/// fill it. Faulting them in costs more than the filling.
template <class T>
struct TableAllocator : std::allocator<T> {
  template <class U>
  struct rebind {
    using other = TableAllocator<U>;
  };

  void construct(T* place) { ::new (static_cast<void*>(place)) T; }
};

}  // namespace laneshift
