#pragma once

#include "engine/fabric/fabric.hpp"
#include "engine/fabric/parallel.hpp"
#include "plugin/opensm.hpp"
#include "plugin/quarantine.hpp"

namespace laneshift::plugin {

/// The subnet as OpenSM sees it now, less the cables that the quarantine severs. It holds no
/// pointer into OpenSM.
struct Snapshot {
  Fabric fabric;  ///< With the VLs that its links will have when the sweep ends.
  /// Of the ports that have yet to be given those VLs, the fewest that one has now.
  int ready_vls;
};

[[nodiscard]] Snapshot take_snapshot(osm_opensm_t& osm, const Quarantine& quarantine,
                                     const Execution& execution);

}  // namespace laneshift::plugin
