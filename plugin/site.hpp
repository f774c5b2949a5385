// What the site's configuration asks of a routing. It is read anew each time, since OpenSM rereads
// its own on every heavy sweep.
#pragma once

#include "engine/route/options.hpp"
#include "plugin/log.hpp"
#include "plugin/opensm.hpp"
#include "plugin/qos.hpp"

namespace laneshift::plugin {

/// The QoS settings for each kind of port.
struct SiteQos {
  PortQos switch_port;
  PortQos management_port;
  PortQos adapter;
  PortQos router;

  [[nodiscard]] const PortQos& of(const osm_physp_t& port) const;
};

/// As stock OpenSM would apply them on links with the VLs of the fabric's narrowest. If the site
/// has no SL2VL map of its own, there is a class for each pair of VLs that may be used.
[[nodiscard]] SiteQos read_site_qos(const osm_opensm_t& osm, const Fabric& fabric, int allowed_vls);

/// The plugin's own options, completed from OpenSM's and limited to what the fabric can do.
/// Whatever cannot be honoured is logged.
[[nodiscard]] RouteOptions complete_options(RouteOptions options, const osm_opensm_t& osm,
                                            const Fabric& fabric, const SiteQos& qos, Log& log);

/// Whether the administrator has left the file that asks for a full rebalance. It is removed.
[[nodiscard]] bool take_rebalance_request(const osm_opensm_t& osm, Log& log);

}  // namespace laneshift::plugin
