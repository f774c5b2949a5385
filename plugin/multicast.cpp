#include "plugin/multicast.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

namespace laneshift::plugin {
namespace {

// Several groups can share an MLID.
template <class Visit>
void for_each_group(const osm_mgrp_box_t& box, Visit visit) {
  for (const cl_list_item_t* item = cl_qlist_head(&box.mgrp_list);
       item != cl_qlist_end(&box.mgrp_list); item = cl_qlist_next(item)) {
    const char* start = reinterpret_cast<const char*>(item) - offsetof(osm_mgrp_t, list_item);
    visit(*reinterpret_cast<const osm_mgrp_t*>(start));
  }
}

// Send-only members count as receivers, as they do in stock OpenSM. It does not ask for a new tree
// when one of them becomes a full member, which would otherwise receive nothing.
std::vector<EndPortId> members_of(const Fabric& fabric, const osm_mgrp_box_t& box) {
  std::vector<EndPortId> members;
  for_each_group(box, [&](const osm_mgrp_t& group) {
    for (const osm_mcm_port_t& member : Items<osm_mcm_port_t>(group.mcm_port_tbl)) {
      const EndPortId id = find_end_port(fabric, *member.port->p_physp);
      if (id != none<EndPortId>) members.push_back(id);
    }
  });
  return members;
}

bool has_room_for(const osm_mcast_tbl_t& table, std::uint16_t mlid) {
  return table.p_mask_tbl != nullptr &&
         mlid - first_multicast_lid < std::min(table.mft_depth, table.num_entries);
}

// One block holds 32 MLIDs' bits for 16 ports. Returns whether any of the bits was set.
bool clear_bits(osm_mcast_tbl_t& table, int block, std::size_t position, ib_net16_t bits) {
  bool any = false;
  for (int row = block * IB_MCAST_BLOCK_SIZE; row < (block + 1) * IB_MCAST_BLOCK_SIZE; ++row) {
    std::uint16_t& mask = (*table.p_mask_tbl)[row][position];
    any = any || (mask & bits) != 0;
    mask &= ~bits;
  }
  return any;
}

void send_block(osm_opensm_t& osm, osm_switch_t& node, int number, std::size_t position) {
  std::array<ib_net16_t, IB_MCAST_BLOCK_SIZE> block{};
  osm_mcast_tbl_get_block(&node.mcast_tbl, static_cast<std::int16_t>(number), position,
                          block.data());
  osm_madw_context_t context{};
  context.mft_context.node_guid = node.p_node->node_info.node_guid;
  context.mft_context.set_method = TRUE;
  send_set(osm, node.p_node->physp_table[0], IB_MAD_ATTR_MCAST_FWD_TBL, position << 28U | number,
           block.data(), sizeof block, context);
}

using PortMask = std::array<ib_net16_t, IB_MCAST_POSITION_MAX + 1>;

std::size_t cut_ports(osm_opensm_t& osm, osm_switch_t& node, const PortMask& ports) {
  osm_mcast_tbl_t& table = node.mcast_tbl;
  std::size_t sent = 0;
  for (int block = 0; block <= table.max_block_in_use; ++block) {
    for (std::size_t position = 0; position <= table.max_position; ++position) {
      if (!clear_bits(table, block, position, ports[position])) continue;
      send_block(osm, node, block, position);
      ++sent;
    }
  }
  return sent;
}

}  // namespace

void build_multicast_tree(osm_opensm_t& osm, const Routing& routing, const osm_mgrp_box_t& box) {
  const Fabric& fabric = routing.fabric;
  const MulticastGroup group = prune_tree(fabric, routing.plan, members_of(fabric, box));
  for (const auto& [id, ports] : group.ports) {
    osm_switch_t* node = osm_get_switch_by_guid(&osm.subn, cl_hton64(raw(fabric.node(id).guid)));
    if (node == nullptr || !has_room_for(node->mcast_tbl, box.mlid)) continue;
    for (const PortNumber number : ports) {
      // The routing is older than the subnet if a later one failed.
      const osm_physp_t* port = port_of(*node->p_node, raw(number));
      if (port == nullptr || !is_cabled_as_in(fabric, id, *port)) continue;
      osm_mcast_tbl_set(&node->mcast_tbl, box.mlid, raw(number));
    }
  }
}

void write_mfts_up_to(osm_opensm_t& osm, std::uint16_t mlid) noexcept {
  const unsigned row = mlid - first_multicast_lid;
  const auto block = static_cast<std::int16_t>(row / IB_MCAST_BLOCK_SIZE);
  for (osm_switch_t& node : switches_of(osm)) {
    osm_mcast_tbl_t& table = node.mcast_tbl;
    if (block <= table.max_block_in_use || row >= table.num_entries) continue;
    if (row < table.mft_depth || osm_mcast_tbl_realloc(&table, row) == 0) {
      table.max_block_in_use = block;
    }
  }
}

std::optional<Sl> find_unsafe_sl(const Routing& routing, const osm_mgrp_box_t& box) {
  if (routing.tables.multicast.empty()) return std::nullopt;
  const std::optional<Sl> verified = routing.tables.multicast.begin()->second.sl;
  std::optional<Sl> unsafe;
  for_each_group(box, [&](const osm_mgrp_t& group) {
    std::uint8_t sl = 0;
    ib_member_get_sl_flow_hop(group.mcmember_rec.sl_flow_hop, &sl, nullptr, nullptr);
    if (verified && Sl{sl} != *verified) unsafe = Sl{sl};
  });
  return unsafe;
}

std::vector<const osm_mgrp_box_t*> multicast_boxes(const osm_opensm_t& osm) {
  std::vector<const osm_mgrp_box_t*> boxes;
  for (const void* box : osm.subn.mboxes) {
    if (box != nullptr) boxes.push_back(static_cast<const osm_mgrp_box_t*>(box));
  }
  return boxes;
}

// All of a switch's cuts go into the same MADs.
std::size_t send_multicast_cuts(osm_opensm_t& osm, const LiveSwitches& switches,
                                const std::vector<PortRef>& cuts) noexcept {
  std::size_t sent = 0;
  for (auto cut = cuts.begin(); cut != cuts.end();) {
    const NodeId id = cut->node;
    PortMask ports{};
    for (; cut != cuts.end() && cut->node == id; ++cut) {
      const std::size_t port = raw(cut->port);
      ports[port / IB_MCAST_MASK_SIZE] |= cl_hton16(1U << port % IB_MCAST_MASK_SIZE);
    }
    sent += cut_ports(osm, *switches[static_cast<SwitchId>(id)], ports);
  }
  return sent;
}

}  // namespace laneshift::plugin
