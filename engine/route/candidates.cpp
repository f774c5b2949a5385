// Chooses the engine and the plan for a connected fabric.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/load/group_order.hpp"
#include "engine/plan/dragonfly/dragonfly.hpp"
#include "engine/plan/dragonfly/relay_plan.hpp"
#include "engine/plan/hiry/hiry.hpp"
#include "engine/route/draft.hpp"
#include "engine/route/layers/layers.hpp"
#include "engine/route/relays.hpp"
#include "engine/route/router.hpp"
#include "engine/structure/coordinates/lattice.hpp"
#include "engine/structure/coordinates/levels.hpp"

namespace laneshift {
namespace {

struct Candidate {
  LanePlan plan;
  std::string structure;
};

// Routing a plan takes time in proportion to the LIDs times the channels.
std::size_t affordable_candidates(const Fabric& fabric) {
  constexpr std::size_t effort = 12'000'000;
  return std::max<std::size_t>(1,
                               effort / (1 + fabric.end_ports().size() * fabric.channels().size()));
}

// Lower is better. The sum of squared loads counts the flows that meet, so it stands for both
// bandwidth and path length.
double score(const ChannelLoads& load, const IdVector<ChannelId, float>& slowness) {
  double meetings = 0;
  for (const ChannelId id : load.ids()) meetings += 1.0 * load[id] * load[id] * slowness[id];
  return meetings * std::sqrt(weighted_peak(load, slowness));
}

Draft route_best(const Fabric& fabric, std::vector<Candidate> candidates, Engine engine,
                 const RouteOptions& options) {
  candidates.resize(std::min(candidates.size(), affordable_candidates(fabric)));
  RouteOptions each = options;
  if (candidates.size() > 1) each.execution = {.threads = 1};
  std::vector<Draft> drafts(candidates.size());
  const IdVector<EndPortId, bool> all(fabric.end_ports().size(), true);
  parallel_for(options.execution, drafts.size(), [&](std::size_t item, std::size_t) {
    Draft& draft = drafts[item];
    draft.plan = std::move(candidates[item].plan);
    draft.summary.engine = engine;
    draft.summary.structure = candidates[item].structure;
    draft.lfts = Lfts(fabric, each.execution);
    draft.load = add_trees(TurnRules(fabric, draft.plan, each.execution), each, all,
                           ChannelLoads(fabric.channels().size()), draft.lfts);
  });
  const auto slowness = channel_slowness(fabric);
  return std::move(*std::min_element(drafts.begin(), drafts.end(), [&](auto& one, auto& other) {
    return score(one.load, slowness) < score(other.load, slowness);
  }));
}

std::string describe_without_groups(const Fabric& fabric) {
  if (fabric.switch_count() == 1) return "single switch";
  if (const auto lattice = find_lattice(fabric)) return describe(*lattice);
  return find_levels(fabric).is_tree ? "tree" : "irregular fabric";
}

Draft route_with_sls(const Fabric& fabric, LayeredRouting layered, const RouteOptions& options) {
  Draft draft{std::move(layered.plan), std::move(layered.lfts), {}, std::move(layered.path_sls)};
  draft.load = measure_loads(fabric, draft.lfts, options.execution);
  draft.summary.safe_on_any_sl = false;
  draft.summary.notes.emplace_back(
      "These tables are free of credit loops only if every sender uses the SL of its path record. "
      "UCX and NCCL do not ask for it.");
  if (layered.detours > 0) {
    draft.summary.notes.push_back(
        fmt::format("{} routes are longer than a shortest path; more VLs or SLs may shorten them.",
                    layered.detours));
  }
  return draft;
}

Draft route_hiry(const Fabric& fabric, const RouteOptions& options, const Routing* previous) {
  if (options.sls > 1) {
    if (auto layered = route_in_layers(fabric, options, previous)) {
      return route_with_sls(fabric, std::move(*layered), options);
    }
  }
  std::vector<Candidate> candidates;
  for (LanePlan& plan : hiry_plans(fabric, {options.vls, options.dimensions, options.execution})) {
    candidates.push_back({std::move(plan), {}});
  }
  Draft draft = route_best(fabric, std::move(candidates), Engine::hiry, options);
  if (options.sls > 1) draft.summary.notes.emplace_back("--sls has no effect on one VL.");
  return draft;
}

// With no candidate, sets search.why_not.
std::vector<Candidate> dragonfly_candidates(const Fabric& fabric, const RouteOptions& options,
                                            GroupSearch& search) {
  std::vector<Candidate> candidates;
  if (search.candidates.empty()) return candidates;
  if (options.vls < 2) {
    search.why_not = "the dragonfly plan needs 2 VLs and only 1 may be used";
    return candidates;
  }
  for (const Groups& groups : search.candidates) {
    if (auto plan = dragonfly_plan(fabric, groups)) {
      candidates.push_back({std::move(*plan), describe(groups)});
    }
  }
  search.why_not =
      "so many links are missing that no multicast tree is safe under the dragonfly plan";
  return candidates;
}

Draft route_valiant(const Fabric& fabric, const Groups& groups, Candidate minimal,
                    const RouteOptions& options) {
  const GroupOrder order = order_groups(fabric, options.groups);
  if (groups.shape == GroupShape::all_to_all) {
    LanePlan plan = relay_plan(fabric, order.groups);
    plan.hop_cost = minimal.plan.hop_cost;
    plan.slack = minimal.plan.slack;
    minimal.plan = std::move(plan);
  }
  Draft draft = route_best(fabric, {std::move(minimal)}, Engine::dragonfly, options);
  const IdVector<EndPortId, bool> all(fabric.end_ports().size(), true);
  const double share = add_relays(TurnRules(fabric, draft.plan), order.groups, all, draft.lfts);
  draft.summary.notes.push_back(fmt::format(
      "{:.0f}% of the routes from other groups to hosts' extra LIDs go through a relay group.",
      100 * share));
  return draft;
}

Draft route_dragonfly(const Fabric& fabric, const Groups& likeliest,
                      std::vector<Candidate> candidates, const RouteOptions& options) {
  const auto has_extra_lids = [](const EndPort& end) {
    return end.is_host() && end.lids().size() > 1;
  };
  const bool relays = options.valiant && std::any_of(fabric.end_ports().begin(),
                                                     fabric.end_ports().end(), has_extra_lids);
  Draft draft = relays ? route_valiant(fabric, likeliest, std::move(candidates.front()), options)
                       : route_best(fabric, std::move(candidates), Engine::dragonfly, options);
  if (options.valiant && !relays) {
    draft.summary.notes.emplace_back(
        "--valiant has no effect, because hosts have one LID each; set the LMC to 2 or 3.");
  }
  if (options.sls > 1 || options.dimensions > 0) {
    draft.summary.notes.emplace_back("--sls and --dimensions have no effect on dragonfly.");
  }
  return draft;
}

}  // namespace

Draft draft_connected(const Fabric& fabric, const RouteOptions& options, const Routing* previous) {
  const bool asks_for_hiry =
      options.engine == Engine::hiry ||
      (options.engine == Engine::automatic && (options.sls > 1 || options.dimensions > 0));
  GroupSearch search;
  if (!asks_for_hiry) {
    search = options.groups.empty() ? find_groups(fabric) : adopt_groups(fabric, options.groups);
    std::vector<Candidate> candidates = dragonfly_candidates(fabric, options, search);
    if (!candidates.empty()) {
      return route_dragonfly(fabric, search.candidates.front(), std::move(candidates), options);
    }
    if (options.engine == Engine::dragonfly && !options.hiry_takes_over) {
      throw NotADragonfly(search.why_not);
    }
  }
  Draft draft = route_hiry(fabric, options, previous);
  const bool has_groups = !search.candidates.empty();
  draft.summary.structure =
      has_groups ? describe(search.candidates.front()) : describe_without_groups(fabric);
  if (!asks_for_hiry &&
      (options.engine == Engine::dragonfly || has_groups || !options.groups.empty())) {
    draft.summary.notes.push_back(
        fmt::format("hiry took over from dragonfly: {}.", search.why_not));
  }
  if (options.valiant) draft.summary.notes.emplace_back("--valiant has no effect on hiry.");
  return draft;
}

}  // namespace laneshift
