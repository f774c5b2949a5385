#pragma once

#include "engine/fabric/fabric.hpp"
#include "plugin/opensm.hpp"

namespace laneshift::plugin {

/// The subnet as OpenSM sees it now, with the VLs that its links will have when the sweep ends.
/// It holds no pointer into OpenSM.
[[nodiscard]] Fabric snapshot(osm_opensm_t& osm);

}  // namespace laneshift::plugin
