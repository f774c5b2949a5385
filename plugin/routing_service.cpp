#include "plugin/routing_service.hpp"

#include <fmt/core.h>

#include <new>
#include <utility>

#include "engine/fabric/error.hpp"
#include "engine/fabric/names.hpp"
#include "plugin/lft_writer.hpp"
#include "plugin/multicast.hpp"
#include "plugin/report.hpp"
#include "plugin/site.hpp"
#include "plugin/snapshot.hpp"
#include "plugin/staged_write.hpp"

namespace laneshift::plugin {
namespace {

using Clock = std::chrono::steady_clock;

// After this many failed sweeps in a row, the next waits for OpenSM's sweep_interval.
constexpr int most_immediate_sweeps = 3;

// Whether a switch that `known` lacks already forwards packets to other switches.
bool runs_on_foreign_tables(const osm_opensm_t& osm, const Routing* known) {
  for (const osm_switch_t& node : switches_of(osm)) {
    if (known != nullptr && known->fabric.find_switch(guid_of(*node.p_node))) continue;
    for (std::size_t number = 1; number < node.num_ports; ++number) {
      const osm_physp_t& port = node.p_node->physp_table[number];
      const osm_physp_t* peer = peer_of(port);
      if (peer == nullptr || peer->p_node->sw == nullptr) continue;
      if (osm_physp_get_port_state(&port) == IB_LINK_ACTIVE) return true;
    }
  }
  return false;
}

std::string name_of_node(const osm_node_t& node) {
  return fmt::format("\"{}\" ({})", printable(node.print_desc), to_string(guid_of(node)));
}

// The default plans need nothing of the site, and are safe on any SL.
RouteOptions without_special_plans(RouteOptions options) {
  const RouteOptions defaults;
  options.sls = defaults.sls;
  options.valiant = defaults.valiant;
  options.multicast_sl = defaults.multicast_sl;
  options.dimensions = defaults.dimensions;
  return options;
}

bool asks_for_special_plan(const RouteOptions& options) {
  return options.sls > 1 || options.valiant || options.dimensions != 0;
}

void require_safe_multicast(const osm_opensm_t& osm, const Routing& routing) {
  for (const osm_mgrp_box_t* box : multicast_boxes(osm)) {
    const std::optional<Sl> sl = find_unsafe_sl(routing, *box);
    if (!sl) continue;
    throw InputError(
        fmt::format("multicast group {:#x} uses SL {}, but this plan needs every group on SL {}. "
                    "Set --multicast-sl, or sl= in "
                    "partitions.conf",
                    box->mlid, raw(*sl), raw(*routing.tables.multicast.begin()->second.sl)));
  }
}

}  // namespace

RoutingService::RoutingService(osm_opensm_t& osm)
    : osm_(osm),
      log_(osm),
      options_(parse_plugin_options(
          osm.subn.opt.event_plugin_options != nullptr ? osm.subn.opt.event_plugin_options : "")) {
  for (const std::string& complaint : options_.complaints) log_.warning(complaint);
}

// Even without no_fallback in routing_engine, a failure must not bring in minhop's credit loops.
void RoutingService::enlist() noexcept {
  is_listed_ = true;
  osm_.no_fallback_routing_engine = TRUE;
}

bool RoutingService::route_subnet(Engine engine, osm_routing_engine_t& entry) noexcept {
  // Another subnet manager may have written anything since this one last did.
  if (osm_.subn.coming_out_of_standby || engine_used_ == nullptr) {
    routing_.reset();
    maps_.reset();
    quarantine_ = {};
  }
  bool has_tables = true;
  try {
    try {
      route_and_write(engine, entry);
    } catch (const NotADragonfly& refusal) {
      log_.note(
          fmt::format("dragonfly leaves this fabric to {}: {}", entry.next->name, refusal.what()));
      return false;
    }
  } catch (const std::bad_alloc&) {
    has_tables = keep_last_tables("out of memory");
  } catch (const std::exception& error) {
    has_tables = keep_last_tables(error.what());
  }
  if (has_tables) engine_used_ = &entry;
  return has_tables;
}

void RoutingService::route_and_write(Engine engine, osm_routing_engine_t& entry) {
  const auto start = Clock::now();
  auto [fabric, ready_vls] = take_snapshot(osm_, quarantine_, options_.route.execution);
  const SiteQos qos = read_site_qos(osm_, fabric, options_.route.vls);
  RouteOptions options = complete_options(options_.route, osm_, fabric, qos, log_);
  options.engine = engine;
  options.hiry_takes_over = entry.next == nullptr;
  // Only the console's "reroute" routes outside a heavy sweep.
  if (take_rebalance_request(osm_, log_) || !in_heavy_sweep_) rebalance_requested_ = true;
  options.rebalance = options.rebalance || rebalance_requested_;

  std::shared_ptr<const Routing> next = route_safely(std::move(fabric), std::move(options));
  for (const std::string& note : next->summary.notes) {
    log_.note(note, next->summary.change != Change::repaired);
  }
  const std::optional<Transition> transition = plan_transition(*next);
  auto maps = std::make_unique<MapWriter>(osm_, next, qos, quarantine_);
  const LiveSwitches switches = find_switches(osm_, next->fabric);
  fill_lfts(switches, next->tables.lfts, options_.route.execution);
  log_.info(describe_routing(*next, Clock::now() - start));

  // From here on the new routing stands, and path queries are answered from it during each wait.
  const bool is_first = std::exchange(routing_, std::move(next)) == nullptr;
  routed_round_ = quarantine_;
  maps_ = std::move(maps);
  rebalance_requested_ = false;
  osm_.routing_engine_used = &entry;
  if (std::exchange(qos_was_off_, !osm_.subn.opt.qos) && osm_.subn.opt.qos) {
    MapWriter::distrust_copies(osm_);
  }
  if (is_first && !osm_.subn.opt.qos) MapWriter::find_old_fences(osm_);
  // OpenSM would silently mask a VL that the port has yet to switch on.
  if (osm_.subn.opt.qos && ready_vls < maps_->vls_in_use()) configure_links(osm_);
  if (!transition) return;

  const auto write_start = Clock::now();
  const StagedWrite write = write_in_stages(osm_, switches, *transition, *maps_, quarantine_);
  if (write.interrupted) {
    return log_.error(
        "OpenSM is stopping in the middle of a reroute. The tables hold no loop, but some routes "
        "are missing until a subnet manager runs again");
  }
  if (quarantine_.overflowed()) {
    log_.error(
        "too many switches missed a stage to cut them off, so a credit loop is possible until they "
        "have all their writes");
  }
  if (write.stages > 0) log_.info(describe_write(*transition, write, Clock::now() - write_start));
}

std::shared_ptr<const Routing> RoutingService::route_safely(Fabric fabric, RouteOptions options) {
  if (asks_for_special_plan(options)) {
    try {
      auto routing = route(fabric, options, routing_);
      require_safe_multicast(osm_, *routing);
      return routing;
    } catch (const InputError& error) {
      log_.warning(fmt::format("using the default plan, not the one in event_plugin_options: {}",
                               error.what()));
      options = without_special_plans(std::move(options));
    }
  }
  return route(std::move(fabric), options, routing_);
}

std::optional<Transition> RoutingService::plan_transition(const Routing& next) {
  if (runs_on_foreign_tables(osm_, routing_.get())) {
    log_.note(
        "Some switches are running on tables that this subnet manager did not write, or no longer "
        "knows. Those cannot be replaced in stages, so a loop can form for a moment.",
        true);
  }
  if (!routing_) return std::nullopt;
  Transition transition(*routing_, next, options_.route.execution);
  if (transition.method() == Transition::Method::in_place ||
      next.summary.change == Change::repaired) {
    return transition;
  }
  if (options_.overwrite) {
    log_.warning(
        "the plan has changed, and --overwrite writes it without stages. A loop can form until all "
        "is written.");
    return std::nullopt;
  }
  if (transition.withdrawn_entries() != 0) {
    log_.warning(
        fmt::format("the plan has changed, so {} entries are withdrawn, and their traffic dropped, "
                    "until the new tables are written.",
                    transition.withdrawn_entries()));
  }
  return transition;
}

bool RoutingService::keep_last_tables(const char* cause) noexcept {
  mark_sweep_failed(osm_);
  if (!routing_) {
    log_.error("routing failed, and there are no earlier tables to keep", cause);
    return false;
  }
  log_.error("routing failed, so the last verified tables stay until the next sweep", cause);
  restore_lfts(osm_, *routing_);
  return true;
}

Sl RoutingService::path_sl(Sl hint, Lid source, Lid destination) const noexcept {
  if (!routing_ || !routing_->tables.path_sls) return hint;
  const EndPortId sender = routing_->fabric.owner(source);
  if (sender == none<EndPortId> || routing_->fabric.owner(destination) == none<EndPortId>) {
    return hint;
  }
  const Sl sl = routing_->tables.path_sls->at(sender, destination);
  return sl == none<Sl> ? hint : sl;
}

void RoutingService::route_multicast(const osm_mgrp_box_t& box) {
  if (!routing_) return;
  if (box.mlid > top_mlid_) write_mfts_up_to(osm_, top_mlid_ = box.mlid);
  if (const std::optional<Sl> sl = find_unsafe_sl(*routing_, box)) {
    log_.error(
        fmt::format("multicast group {:#x} uses SL {}, which is not safe in this plan. It "
                    "gets its tree in the next sweep, with the default plan.",
                    box.mlid, raw(*sl)));
    if (!osm_.subn.subnet_initialization_error) request_heavy_sweep(osm_);
    return;
  }
  build_multicast_tree(osm_, *routing_, box);
}

void RoutingService::start_heavy_sweep() {
  in_heavy_sweep_ = true;
  log_.start_sweep();
  if (!is_listed_) {
    log_.warning(
        "the plugin is loaded but does not route. Set \"routing_engine "
        "dragonfly,no_fallback\" in opensm.conf.");
  }
  // With a valid cache OpenSM would skip routing, and write tables that nothing has verified.
  if (engine_used_ != nullptr) osm_ucast_cache_invalidate(&osm_.sm.ucast_mgr);
}

void RoutingService::finish_unicast(bool is_console_reroute) {
  in_heavy_sweep_ = false;
  if (osm_.routing_engine_used != engine_used_) engine_used_ = nullptr;
  if (engine_used_ == nullptr) return;

  const Locked locked(osm_);
  write_mfts_up_to(osm_, top_mlid_);
  confirm();
  // Unlike a heavy sweep, this leaves multicast alone, although the plan's tree may have changed.
  if (is_console_reroute) {
    for (const osm_mgrp_box_t* box : multicast_boxes(osm_)) {
      osm_sm_reroute_mlid(&osm_.sm, cl_hton16(box->mlid));
    }
  }
}

// OpenSM ignores a lost SL2VL write, though one wrong map can close a credit loop.
void RoutingService::confirm() {
  const std::size_t held = quarantine_.switches().size();
  const MapWriter::Unconfirmed lost = confirm_writes(osm_, *maps_, quarantine_);
  const osm_node_t* lacks_weights = maps_->find_lost_arbitration();
  const bool is_complete =
      lost.maps == 0 && lacks_weights == nullptr && quarantine_.switches().empty();
  if (is_complete || !quarantine_.holds_the_same(routed_round_)) failed_sweeps_ = 0;
  if (is_complete && held == 0) return;

  sweep_again();
  if (is_complete) log_.info("every switch answers again. Sweeping again to route through them.");
  if (lost.maps != 0) {
    log_.error(
        fmt::format("{} SL2VL writes were not acknowledged, the first by {}. Sweeping again.",
                    lost.maps, name_of_node(*lost.first_node)));
  }
  if (lacks_weights != nullptr) {
    log_.error(fmt::format("{} did not acknowledge its VL arbitration. Sweeping again.",
                           name_of_node(*lacks_weights)));
  }
  for (const Guid guid : quarantine_.switches()) {
    log_.error(fmt::format(
        "switch {} does not acknowledge writes. So that it can close no credit loop, it is cut off "
        "from the other switches until it does.",
        name_of_node(*osm_get_node_by_guid(&osm_.subn, cl_hton64(raw(guid))))));
  }
  if (quarantine_.overflowed()) {
    log_.error("more switches are silent than can be cut off, so a credit loop is possible");
  } else if (Quarantine silent;
             !quarantine_.switches().empty() &&
             maps_->find_unconfirmed(MapWriter::Which::fence, silent).maps != 0) {
    log_.error(
        "switches that are cut off do not acknowledge the maps that keep them from each other, so "
        "a "
        "credit loop among them is possible");
  }
}

void RoutingService::sweep_again() noexcept {
  mark_sweep_failed(osm_);
  if (failed_sweeps_ < most_immediate_sweeps) {
    ++failed_sweeps_;
    request_heavy_sweep(osm_);
  }
}

}  // namespace laneshift::plugin
