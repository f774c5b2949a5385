// Multicast groups as parts of the plan's tree. OpenSM's own trees would close credit loops.
#pragma once

#include <optional>
#include <vector>

#include "engine/route/route.hpp"
#include "plugin/lft_writer.hpp"
#include "plugin/opensm.hpp"

namespace laneshift::plugin {

/// Sets one MLID's rows in OpenSM's MFTs, which it has cleared and will send.
void build_multicast_tree(osm_opensm_t& osm, const Routing& routing, const osm_mgrp_box_t& box);

/// Has OpenSM write every switch's MFT up to this MLID. It would skip the blocks in which it has
/// set nothing, and a switch that was away or under another manager may hold rows of old trees
/// there.
void write_mfts_up_to(osm_opensm_t& osm, std::uint16_t mlid) noexcept;

/// An SL that this MLID's groups use and on which the routing did not verify multicast.
[[nodiscard]] std::optional<Sl> find_unsafe_sl(const Routing& routing, const osm_mgrp_box_t& box);

/// The MLIDs in use.
[[nodiscard]] std::vector<const osm_mgrp_box_t*> multicast_boxes(const osm_opensm_t& osm);

/// Takes these ports, which ascend, out of every group, and returns the number of MFT blocks sent.
std::size_t send_multicast_cuts(osm_opensm_t& osm, const LiveSwitches& switches,
                                const std::vector<PortRef>& cuts) noexcept;

}  // namespace laneshift::plugin
