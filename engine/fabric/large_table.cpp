#include "engine/fabric/large_table.hpp"

#include <sys/mman.h>

namespace laneshift {

// This is a hint. Where the kernel refuses it, the pages come on first touch.
void claim_pages(void* start, std::size_t bytes, const Execution& execution) {
  constexpr std::size_t block = std::size_t{1} << 21U;
  if (std::align(block, block, start, bytes) == nullptr) return;
  const std::size_t blocks = bytes / block;
  parallel_for(execution, blocks, [&](std::size_t item, std::size_t /*worker*/) {
    madvise(static_cast<char*>(start) + item * block, block, MADV_POPULATE_WRITE);
  });
}

}  // namespace laneshift
