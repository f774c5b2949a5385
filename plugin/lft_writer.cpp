#include "plugin/lft_writer.hpp"

#include <algorithm>
#include <array>

#include "plugin/transpose.hpp"

namespace laneshift::plugin {
namespace {

constexpr std::size_t block_size = IB_SMP_DATA_SIZE;
using Block = std::array<std::uint8_t, block_size>;

void send_block(osm_opensm_t& osm, osm_switch_t& node, std::size_t number, const Block& block) {
  // OpenSM's sign for a block that is not acknowledged. The response replaces it.
  std::memset(node.lft + number * block_size, 0, block_size);
  osm_madw_context_t context{};
  context.lft_context.node_guid = node.p_node->node_info.node_guid;
  context.lft_context.set_method = TRUE;
  send_set(osm, node.p_node->physp_table[0], IB_MAD_ATTR_LIN_FWD_TBL, number, block.data(),
           block.size(), context);
}

template <class Visit>
std::size_t for_each_differing_block(const osm_switch_t& node,
                                     const std::vector<EntryChange>& changes, std::size_t stage,
                                     Visit visit) {
  std::size_t differing = 0;
  for (auto change = changes.begin();
       change != changes.end() && raw(change->lid) < node.lft_size;) {
    const std::size_t number = raw(change->lid) / block_size;
    Block block;
    std::memcpy(block.data(), node.new_lft + number * block_size, block_size);
    for (; change != changes.end() && raw(change->lid) / block_size == number; ++change) {
      block[raw(change->lid) % block_size] = raw(change->after_stage(stage));
    }
    if (std::memcmp(block.data(), node.lft + number * block_size, block_size) == 0) continue;
    visit(number, block);
    ++differing;
  }
  return differing;
}

}  // namespace

LiveSwitches find_switches(const osm_opensm_t& osm, const Fabric& fabric) {
  LiveSwitches switches(fabric.switch_count());
  for (osm_switch_t& node : switches_of(osm)) {
    switches[fabric.find_switch(guid_of(*node.p_node)).value()] = &node;
  }
  return switches;
}

void fill_lfts(const LiveSwitches& switches, const Lfts& lfts, const Execution& execution) {
  std::vector<std::uint8_t*> tables;
  std::size_t lid_count = (raw(lfts.top_lid()) / block_size + 1) * block_size;
  for (const osm_switch_t* node : switches) {
    tables.push_back(node->new_lft);
    lid_count = std::min<std::size_t>(lid_count, node->lft_size);
  }
  transpose(lfts, tables, lid_count, execution);
  // No other hop count is filled in, since nothing that routes reads them. OpenSM's dump needs
  // this.
  for (osm_switch_t* node : switches) {
    osm_switch_set_hops(node, cl_ntoh16(osm_node_get_base_lid(node->p_node, 0)), 0, 0);
  }
}

void restore_lfts(const osm_opensm_t& osm, const Routing& earlier) noexcept {
  const Lfts& lfts = earlier.tables.lfts;
  for (osm_switch_t& node : switches_of(osm)) {
    std::memset(node.new_lft, OSM_NO_PATH, node.lft_size);
    const auto id = earlier.fabric.find_switch(guid_of(*node.p_node));
    if (!id) continue;
    std::array<bool, OSM_NO_PATH + 1> is_unchanged{};
    for (std::size_t number = 0; number < node.num_ports; ++number) {
      const osm_physp_t* port = port_of(*node.p_node, number);
      is_unchanged[number] = port != nullptr && is_cabled_as_in(earlier.fabric, *id, *port);
    }
    const std::size_t top = std::min<std::size_t>(raw(lfts.top_lid()), node.max_lid_ho);
    for (const Lid lid : IdRange<Lid>(0, top + 1)) {
      const std::size_t port = raw(lfts.at(*id, lid));
      if (is_unchanged[port]) node.new_lft[raw(lid)] = port;
    }
  }
}

std::size_t send_lft_stage(osm_opensm_t& osm, osm_switch_t& node,
                           const std::vector<EntryChange>& changes, std::size_t stage) noexcept {
  return for_each_differing_block(
      node, changes, stage,
      [&](std::size_t number, const Block& block) { send_block(osm, node, number, block); });
}

bool holds_lft_stage(const osm_switch_t& node, const std::vector<EntryChange>& changes,
                     std::size_t stage) noexcept {
  return for_each_differing_block(node, changes, stage, [](std::size_t, const Block&) {}) == 0;
}

}  // namespace laneshift::plugin
