#pragma once

#include "tools/live/discovery.hpp"
#include "tools/live/query_port.hpp"

namespace laneshift::tools {

/// Fills in the LFTs, SL2VL maps, MFTs and, if asked, the VL arbitration tables. A node that leaves
/// a question unanswered becomes a gap, and is asked nothing more.
void read_node_tables(QueryPort& port, const Discovery& discovery, bool arbitration,
                      const Execution& execution, Subnet& subnet);

}  // namespace laneshift::tools
