#include "engine/route/route.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/fabric/disjoint_sets.hpp"
#include "engine/fabric/error.hpp"
#include "engine/fabric/names.hpp"
#include "engine/route/draft.hpp"
#include "engine/route/lane_maps.hpp"
#include "engine/route/match.hpp"
#include "engine/route/repair.hpp"
#include "engine/verify/verify.hpp"

namespace laneshift {
namespace {

using Notes = std::vector<std::string>;

// Pulls the unhealthy cables, but for those without which the fabric would split.
Fabric without_unhealthy_cables(Fabric fabric, Notes& notes) {
  DisjointSets<SwitchId> joined(fabric.switch_count());
  std::vector<ChannelId> avoided;
  for (const ChannelId id : fabric.channels().ids()) {
    const Channel& cable = fabric.channel(id);
    if (id > cable.reverse) continue;
    if (fabric.port(id).healthy && fabric.port(cable.reverse).healthy) {
      joined.join(cable.from, cable.to);
    } else {
      avoided.push_back(id);
    }
  }
  std::erase_if(avoided, [&](ChannelId id) {
    return joined.join(fabric.channel(id).from, fabric.channel(id).to);
  });
  if (avoided.empty()) return fabric;
  notes.push_back(fmt::format("Routes avoid {} unhealthy cable{}, the first at {}.", avoided.size(),
                              avoided.size() == 1 ? "" : "s", name_of(fabric, avoided.front())));
  Nodes nodes = fabric.nodes();
  for (const ChannelId id : avoided) {
    disconnect(nodes, {Fabric::node_id(fabric.channel(id).from), fabric.channel(id).from_port});
  }
  return Fabric(std::move(nodes));
}

int vls_on_every_channel(const Fabric& fabric, int wanted, Notes& notes) {
  ChannelId narrowest = none<ChannelId>;
  for (const ChannelId id : fabric.channels().ids()) {
    const int vls = usable_vls(fabric.port(id));
    if (vls == 0 || vls >= wanted) continue;
    wanted = vls;
    narrowest = id;
  }
  if (narrowest != none<ChannelId>) {
    notes.push_back(fmt::format("Only {} VL{} can be used, because {} has no more.", wanted,
                                wanted == 1 ? "" : "s", name_of(fabric, narrowest)));
  }
  return wanted;
}

std::string settings_of(const RouteOptions& options) {
  std::uint64_t digest = 0xCBF29CE484222325U;  // FNV-1a
  const auto add = [&](std::uint64_t value) { digest = (digest ^ value) * 0x100000001B3U; };
  for (const auto& [guid, name] : options.groups) {
    add(raw(guid));
    for (const char letter : name) add(static_cast<unsigned char>(letter));
  }
  for (const std::vector<Guid>* list : {&options.routing_order, &options.busy_ports}) {
    add(list->size());
    for (const Guid guid : *list) add(raw(guid));
  }
  return fmt::format("vls={} dimensions={} sls={} valiant={} lists={:016x}",
                     options.sls > 1 ? options.vls : std::min(options.vls, 2), options.dimensions,
                     options.sls, options.valiant, digest);
}

class Job {
 public:
  Job(Fabric fabric, RouteOptions options, std::shared_ptr<const Routing> previous)
      : options_(std::move(options)), previous_(std::move(previous)) {
    routing_->fabric = without_unhealthy_cables(std::move(fabric), notes_);
    options_.vls = vls_on_every_channel(routing_->fabric, options_.vls, notes_);
    routing_->settings = settings_of(options_);
  }

  std::shared_ptr<const Routing> run() {
    if (!previous_) return finish(afresh(), Change::first);
    if (options_.rebalance) return finish(afresh(), Change::rebalanced);
    const bool same_engine = options_.engine == previous_->summary.engine ||
                             options_.engine == Engine::automatic ||
                             (options_.engine == Engine::dragonfly && options_.hiry_takes_over);
    if (previous_->settings != routing_->settings || !same_engine) {
      return replan("the options or the number of VLs differ from those of the old plan");
    }
    auto outcome = repair(routing_->fabric, options_, *previous_);
    if (const auto* failure = std::get_if<Unrepairable>(&outcome)) return replan(failure->reason);
    Draft& repaired = std::get<Draft>(outcome);
    if (std::optional<Draft> better = rebalance_if_drifted(repaired)) {
      return finish(std::move(*better), Change::rebalanced);
    }
    try {
      return finish(std::move(repaired), Change::repaired);
    } catch (const VerificationFailure& failure) {
      // Earlier tables that came from files may have been edited.
      return replan(fmt::format("the old tables are not safe to keep ({})", failure.what()));
    }
  }

 private:
  [[nodiscard]] Draft afresh() const {
    return draft_afresh(routing_->fabric, options_, previous_.get());
  }
  [[nodiscard]] const std::shared_ptr<const Routing>& last_balanced() const {
    return previous_->balanced ? previous_->balanced : previous_;
  }

  std::shared_ptr<const Routing> replan(const std::string& reason) {
    notes_.push_back(fmt::format("Routed afresh, because {}.", reason));
    return finish(afresh(), Change::replanned);
  }

  // A failure raises the peak load whatever the routing, so the repair is held against a fresh
  // routing of the same fabric. That is only made once the peak has risen enough to matter.
  std::optional<Draft> rebalance_if_drifted(const Draft& repaired) {
    const auto slowness = channel_slowness(routing_->fabric);
    const float peak = weighted_peak(repaired.load, slowness);
    const auto exceeds = [&](float other) {
      return peak * 100 > other * static_cast<float>(100 + options_.drift);
    };
    const Routing& balanced = *last_balanced();
    if (!exceeds(weighted_peak(balanced.load, channel_slowness(balanced.fabric))))
      return std::nullopt;
    if (repaired.load == previous_->load) return std::nullopt;
    Draft fresh = afresh();
    // Under a new plan, traffic stops while the tables are written, so it must be clearly better.
    Draft regrown = regrow(routing_->fabric, options_, repaired);
    if (weighted_peak(regrown.load, slowness) <= 1.25F * weighted_peak(fresh.load, slowness))
      fresh = std::move(regrown);
    const float fresh_peak = weighted_peak(fresh.load, slowness);
    if (!exceeds(fresh_peak)) return std::nullopt;
    notes_.push_back(
        fmt::format("Routed afresh, because repairs would have left a peak load of {:.0f}, "
                    "more than {}% above the {:.0f} that is possible.",
                    peak, options_.drift, fresh_peak));
    return fresh;
  }

  std::shared_ptr<const Routing> finish(Draft draft, Change change) {
    const Fabric& fabric = routing_->fabric;
    Tables tables;
    tables.lfts = std::move(draft.lfts);
    tables.path_sls = std::move(draft.path_sls);
    const auto sharing = set_lane_maps(fabric, draft.plan, options_.qos, options_.vls, tables);
    std::vector<EndPortId> everyone;
    for (const EndPortId id : fabric.end_ports().ids()) everyone.push_back(id);
    MulticastGroup& broadcast = tables.multicast[static_cast<Lid>(first_multicast_lid)];
    broadcast = prune_tree(fabric, draft.plan, everyone);
    if (tables.path_sls) broadcast.sl = options_.multicast_sl.value_or(Sl{0});
    if (const auto fault = find_fault(fabric, tables, options_.execution))
      throw VerificationFailure(*fault);

    RouteSummary& summary = routing_->summary = std::move(draft.summary);
    summary.vls = draft.plan.vls;
    summary.change = change;
    summary.notes.insert(summary.notes.begin(), notes_.begin(), notes_.end());
    if (sharing) summary.notes.push_back(*sharing);
    if (previous_) {
      summary.changed_entries = count_changed_entries(Match(fabric, previous_->fabric), tables.lfts,
                                                      previous_->tables.lfts);
    }
    routing_->plan = std::move(draft.plan);
    routing_->load = std::move(draft.load);
    routing_->tables = std::move(tables);
    if (change == Change::repaired) routing_->balanced = last_balanced();
    return routing_;
  }

  RouteOptions options_;
  std::shared_ptr<const Routing> previous_;
  std::shared_ptr<Routing> routing_ = std::make_shared<Routing>();
  Notes notes_;
};

}  // namespace

std::string_view to_string(Change change) {
  constexpr std::array names{"first", "repaired", "rebalanced", "replanned"};
  return names.at(raw(change));
}

std::shared_ptr<const Routing> route(Fabric fabric, const RouteOptions& options,
                                     const std::shared_ptr<const Routing>& previous) {
  if (fabric.switch_count() == 0)
    throw InputError("the fabric has no switch, so there is nothing to route");
  return Job(std::move(fabric), options, previous).run();
}

}  // namespace laneshift
