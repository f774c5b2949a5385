#pragma once

#include "tools/inspection/findings.hpp"
#include "tools/inspection/ledger.hpp"

namespace laneshift::tools {

/// Finds the swaps and moves of plugs that bring the cabling closer to its design, and books them.
[[nodiscard]] std::vector<Repair> find_repairs(const Fabric& fabric, const Groups& groups,
                                               Ledger& ledger);

}  // namespace laneshift::tools
