// One routing's SL2VL maps and VL arbitration, on their way to the ports.
//
// OpenSM keeps a copy of each map. It zeroes the copy when it sends the map, and the response fills
// it in. So a map that sends every SL to VL 0 looks acknowledged even if it was lost, and would
// never be sent again. The copy of such a map is given another value until its response comes.
#pragma once

#include <bitset>
#include <memory>
#include <optional>

#include "engine/route/route.hpp"
#include "plugin/opensm.hpp"
#include "plugin/quarantine.hpp"
#include "plugin/site.hpp"

namespace laneshift::plugin {

class MapWriter {
 public:
  MapWriter(osm_opensm_t& osm, std::shared_ptr<const Routing> routing, const SiteQos& site,
            const Quarantine& quarantine);

  /// One more than the highest VL that is sent on.
  [[nodiscard]] int vls_in_use() const noexcept;

  /// OpenSM's callbacks. They leave alone a port that the routing does not know.
  void update_map(const osm_physp_t& out, std::uint8_t in, ib_slvl_table_t& table) noexcept;
  void update_arbitration(const osm_physp_t& port, ib_vl_arb_table_t& block, unsigned length,
                          unsigned block_number) const noexcept;

  struct Unconfirmed {
    std::size_t maps = 0;
    const osm_node_t* first_node = nullptr;
  };
  enum class Which : std::uint8_t { fence, outside_quarantine, all };
  /// Sends the maps that their ports have not acknowledged, and returns their number. With QoS off
  /// that is none, except for the fence and for maps that were written while it was on.
  std::size_t send_unconfirmed(Which which) noexcept;
  /// Admits to `silent` each switch whose lost maps could close a credit loop.
  Unconfirmed find_unconfirmed(Which which, Quarantine& silent) noexcept;

  /// A node that has not acknowledged its VL arbitration, or null.
  [[nodiscard]] const osm_node_t* find_lost_arbitration() const noexcept;

  /// With QoS off, nothing else would take down a fence that an earlier subnet manager left. This
  /// asks the switches, and makes such maps count as unconfirmed. It releases the lock meanwhile.
  static void find_old_fences(osm_opensm_t& osm) noexcept;
  /// Makes OpenSM send every map again, because its copies say nothing about the ports.
  static void distrust_copies(const osm_opensm_t& osm) noexcept;

 private:
  /// The maps of one out port, by in port.
  struct Column {
    const SlToVl* maps = nullptr;
    std::size_t size = 0;
    SlToVl site{};
    bool leads_to_switch = false;
    std::bitset<max_port_number + 1> fenced{};
    [[nodiscard]] SlToVl at(std::size_t in) const {
      return fenced[in] ? SlToVl::all(drop_vl) : with_drops_of(maps[in], site);
    }
  };
  /// Names a map without pointing into OpenSM.
  struct MapName {
    ib_net64_t node_guid;
    std::uint8_t in;
    std::uint8_t out;
  };

  [[nodiscard]] Column column_of(const osm_physp_t& out) const noexcept;
  [[nodiscard]] VlUse use_of(const Column& column) const noexcept;
  void mark_last_sent(osm_node_t* likely_node = nullptr) noexcept;
  template <class Visit>
  Unconfirmed for_each_unconfirmed(Which which, Visit visit) noexcept;

  osm_opensm_t& osm_;
  std::shared_ptr<const Routing> routing_;
  SiteQos site_;
  const Quarantine& quarantine_;
  VlUse switch_link_use_;
  // OpenSM asks for the maps of an out port one after another.
  MapName last_asked_{};
  Column last_column_;
  /// An all-VL-0 map that OpenSM has queued, and whose copy it has zeroed, since the last call.
  std::optional<MapName> last_sent_;
};

}  // namespace laneshift::plugin
