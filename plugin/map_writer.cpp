#include "plugin/map_writer.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

namespace laneshift::plugin {
namespace {

// Not VL 15, or OpenSM would refuse path records while it waits.
constexpr SlToVl awaiting_response = SlToVl::all(Vl{14});

// On the wire the even SL of each byte comes first.
constexpr std::uint64_t swap_nibbles(std::uint64_t bits) {
  constexpr std::uint64_t low = 0x0F0F0F0F0F0F0F0FU;
  return (bits & low) << 4U | (bits >> 4U & low);
}

ib_slvl_table_t to_wire(SlToVl map) {
  return std::bit_cast<ib_slvl_table_t>(htole64(swap_nibbles(map.nibbles)));
}

SlToVl from_wire(const ib_slvl_table_t& table) {
  return {swap_nibbles(le64toh(std::bit_cast<std::uint64_t>(table)))};
}

ib_slvl_table_t& copy_of(const osm_physp_t& out, std::uint8_t in) {
  return *osm_physp_get_slvl_tbl(&out, in);
}

// The ports whose maps OpenSM writes.
template <class Visit>
void for_each_mapped_port(const osm_opensm_t& osm, Visit visit) {
  for (osm_node_t& node : nodes_of(osm)) {
    const bool has_port0 =
        node.sw != nullptr && ib_switch_info_is_enhanced_port0(&node.sw->switch_info);
    for (std::size_t number = has_port0 ? 0 : 1; number < node.physp_tbl_size; ++number) {
      const osm_physp_t* port = port_of(node, number);
      if (port == nullptr || !has_sl_mapping(*port)) continue;
      if (number == 0 || peer_of(*port) != nullptr) visit(*port);
    }
  }
}

// Writes the map, or without one reads it. Either response fills in OpenSM's copy.
void send_map(osm_opensm_t& osm, const osm_physp_t& out, std::uint8_t in,
              std::optional<SlToVl> map) {
  copy_of(out, in) = to_wire(awaiting_response);
  osm_madw_context_t context{};
  context.slvl_context.node_guid = out.p_node->node_info.node_guid;
  context.slvl_context.port_guid = out.port_guid;
  context.slvl_context.set_method = map ? TRUE : FALSE;
  const std::uint32_t modifier = out.p_node->sw != nullptr ? in << 8U | out.port_num : 0;
  if (!map) return send_get(osm, out, IB_MAD_ATTR_SLVL_TABLE, modifier, context);
  const ib_slvl_table_t table = to_wire(*map);
  send_set(osm, out, IB_MAD_ATTR_SLVL_TABLE, modifier, &table, sizeof table, context);
}

// A plan has only a few distinct maps, and taking one apart costs more than recognising it.
VlUse use_of_maps(const SlToVl* maps, std::size_t count) {
  VlUse use;
  SlToVl recent[2] = {SlToVl::all(drop_vl), SlToVl::all(drop_vl)};
  for (const SlToVl map : std::span(maps, count)) {
    if (map == recent[0] || map == recent[1]) continue;
    recent[1] = std::exchange(recent[0], map);
    use.add(map);
  }
  return use;
}

}  // namespace

MapWriter::MapWriter(osm_opensm_t& osm, std::shared_ptr<const Routing> routing, const SiteQos& site,
                     const Quarantine& quarantine)
    : osm_(osm),
      routing_(std::move(routing)),
      site_(site),
      quarantine_(quarantine),
      switch_link_use_(use_of_maps(routing_->tables.sl2vl.data(), routing_->tables.sl2vl.size())) {}

int MapWriter::vls_in_use() const noexcept {
  return std::bit_width(
      *std::max_element(switch_link_use_.of_sl.begin(), switch_link_use_.of_sl.end()));
}

MapWriter::Column MapWriter::column_of(const osm_physp_t& out) const noexcept {
  const Fabric& fabric = routing_->fabric;
  const Tables& tables = routing_->tables;
  const SlToVl site = site_.of(out).map;
  if (out.p_node->sw == nullptr) {
    const EndPortId id = find_end_port(fabric, out);
    return id == none<EndPortId> ? Column{} : Column{&tables.end_port_sl2vl[id], 1, site};
  }
  const auto id = fabric.find_switch(guid_of(*out.p_node));
  if (!id || out.port_num >= fabric.port_slots(*id)) return {};
  const PortNumber port{out.port_num};
  Column column{&tables.sl2vl[fabric.turn_index(*id, management_port, port)],
                std::min<std::size_t>(fabric.port_slots(*id), out.p_node->physp_tbl_size), site,
                fabric.channel_at(*id, port) != none<ChannelId>};
  if (quarantine_.switches().empty()) return column;
  for (std::size_t in = 1; in < column.size; ++in) {
    const osm_physp_t* peer = peer_of(out.p_node->physp_table[in]);
    column.fenced[in] = peer != nullptr && quarantine_.holds(*peer->p_node);
  }
  return column;
}

void MapWriter::update_map(const osm_physp_t& out, std::uint8_t in,
                           ib_slvl_table_t& table) noexcept {
  mark_last_sent(out.p_node);
  const MapName name{out.p_node->node_info.node_guid, in, out.port_num};
  if (in == 0 || name.node_guid != last_asked_.node_guid || name.out != last_asked_.out) {
    last_column_ = column_of(out);
  }
  last_asked_ = name;
  if (in >= last_column_.size) return;
  const SlToVl map = last_column_.at(in);
  table = to_wire(map);
  const bool will_be_sent =
      out.need_update != 0 || osm_.subn.need_update != 0 || from_wire(copy_of(out, in)) != map;
  if (will_be_sent && map == SlToVl{}) last_sent_ = name;
}

// OpenSM holds the lock from the first map to the last, so no response has been handled in between.
// After the last, one may have been, and that map is sent twice.
void MapWriter::mark_last_sent(osm_node_t* likely_node) noexcept {
  if (!last_sent_) return;
  const MapName name = *std::exchange(last_sent_, std::nullopt);
  const bool is_likely =
      likely_node != nullptr && likely_node->node_info.node_guid == name.node_guid;
  osm_node_t* node = is_likely ? likely_node : osm_get_node_by_guid(&osm_.subn, name.node_guid);
  const osm_physp_t* out = node != nullptr ? port_of(*node, name.out) : nullptr;
  if (out != nullptr) copy_of(*out, name.in) = to_wire(awaiting_response);
}

// A link between switches serves every VL of the plan, so that a reroute finds it ready.
VlUse MapWriter::use_of(const Column& column) const noexcept {
  return column.leads_to_switch ? switch_link_use_ : use_of_maps(column.maps, column.size);
}

void MapWriter::update_arbitration(const osm_physp_t& port, ib_vl_arb_table_t& block,
                                   unsigned length, unsigned block_number) const noexcept {
  const Column column = column_of(port);
  if (column.size == 0 || !has_sl_mapping(port)) return;
  // Blocks 0 and 1 are the low-priority list, 2 and 3 the high. The first of each holds all VLs.
  block = {};
  if (block_number % 2 != 0) return;
  const Weights moved = move_weights(site_.of(port).weights, site_.switch_port.map, use_of(column));
  const Weights::ByVl& weights = block_number == 0 ? moved.low : moved.high;
  unsigned filled = 0;
  for (std::uint8_t vl = 0; vl < raw(drop_vl) && filled < length; ++vl) {
    if (weights[vl] != 0) block.vl_entry[filled++] = {vl, static_cast<std::uint8_t>(weights[vl])};
  }
}

template <class Visit>
MapWriter::Unconfirmed MapWriter::for_each_unconfirmed(Which which, Visit visit) noexcept {
  mark_last_sent();
  Unconfirmed found;
  for_each_mapped_port(osm_, [&](const osm_physp_t& out) {
    if (which == Which::outside_quarantine && quarantine_.holds(*out.p_node)) return;
    const Column column = column_of(out);
    for (std::size_t in = 0; in < column.size; ++in) {
      if (from_wire(copy_of(out, in)) == column.at(in)) continue;
      if (which == Which::fence && !column.fenced[in]) continue;
      if (in != 0 && peer_of(out.p_node->physp_table[in]) == nullptr) continue;
      if (found.maps++ == 0) found.first_node = out.p_node;
      visit(out, in, column);
    }
  });
  return found;
}

std::size_t MapWriter::send_unconfirmed(Which which) noexcept {
  const auto send = [&](const osm_physp_t& out, std::uint8_t in, const Column& column) {
    send_map(osm_, out, in, column.at(in));
  };
  return for_each_unconfirmed(which, send).maps;
}

// A plan of one VL is safe under any map.
MapWriter::Unconfirmed MapWriter::find_unconfirmed(Which which, Quarantine& silent) noexcept {
  return for_each_unconfirmed(which,
                              [&](const osm_physp_t& out, std::uint8_t in, const Column& column) {
                                if (routing_->plan.vls > 1 || column.fenced[in])
                                  silent.admit(osm_, *out.p_node);
                              });
}

const osm_node_t* MapWriter::find_lost_arbitration() const noexcept {
  const osm_node_t* found = nullptr;
  if (!osm_.subn.opt.qos) return found;
  for_each_mapped_port(osm_, [&](const osm_physp_t& port) {
    const ib_port_info_t& info = port.port_info;
    if (port.port_num == 0 || ib_port_info_get_vl_cap(&info) == 1) return;
    // OpenSM zeroes its copy of a block when it sends it, and the response fills it in.
    for (const unsigned block : {0U, 2U}) {
      const unsigned capacity = block == 0 ? info.vl_arb_low_cap : info.vl_arb_high_cap;
      if (capacity == 0 || port.vl_arb[block].vl_entry[0].weight != 0) continue;
      ib_vl_arb_table_t wanted{};
      update_arbitration(port, wanted, 1, block);
      if (wanted.vl_entry[0].weight != 0) found = port.p_node;
    }
  });
  return found;
}

// A fence drops on every turn from its port, so one map of each port tells.
void MapWriter::find_old_fences(osm_opensm_t& osm) noexcept {
  const auto for_each_port_between_switches = [&](auto visit) {
    for_each_mapped_port(osm, [&](const osm_physp_t& port) {
      if (port.port_num == 0 || port.p_node->sw == nullptr) return;
      if (peer_of(port)->p_node->sw != nullptr) visit(port);
    });
  };
  for_each_port_between_switches(
      [&](const osm_physp_t& port) { send_map(osm, port, port.port_num, std::nullopt); });
  await_responses(osm);
  for_each_port_between_switches([&](const osm_physp_t& port) {
    const SlToVl map = from_wire(std::exchange(copy_of(port, port.port_num), {}));
    if (map != SlToVl::all(drop_vl) && map != awaiting_response) return;
    for (std::size_t number = 0; number < port.p_node->physp_tbl_size; ++number) {
      const osm_physp_t* out = port_of(*port.p_node, number);
      if (out != nullptr) copy_of(*out, port.port_num) = to_wire(awaiting_response);
    }
  });
}

void MapWriter::distrust_copies(const osm_opensm_t& osm) noexcept {
  for_each_mapped_port(osm, [](const osm_physp_t& out) {
    const std::size_t inputs = out.p_node->sw != nullptr ? out.p_node->physp_tbl_size : 1;
    for (std::size_t in = 0; in < inputs; ++in) copy_of(out, in) = to_wire(awaiting_response);
  });
}

}  // namespace laneshift::plugin
