#include "engine/plan/hiry/hiry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "engine/plan/hiry/estimate.hpp"
#include "engine/plan/hiry/partition_order.hpp"
#include "engine/plan/hiry/sweep.hpp"
#include "engine/structure/coordinates/levels.hpp"

namespace laneshift {
namespace {

constexpr std::size_t plans_returned = 4;
constexpr std::size_t sampled_destinations = 16;

void shift_every_turn(const Fabric& fabric, LanePlan& plan) {
  for (const Channel& out : fabric.channels()) {
    const std::size_t first = fabric.turn_index(out.from, management_port, out.from_port);
    for (const ChannelId back : fabric.channels_from(out.from)) {
      plan.lane(first + raw(fabric.channel(back).from_port)) = Vl{1};
    }
  }
}

}  // namespace

std::vector<LanePlan> hiry_plans(const Fabric& fabric, const HiryOptions& options) {
  Random random(1);
  const int vls = std::min(options.vls, 2);
  const int dimensions = std::max(options.dimensions, 1);
  const auto destinations = sample_destinations(fabric, sampled_destinations, random);
  const Levels levels = find_levels(fabric);
  std::vector<std::pair<double, LanePlan>> scored;
  for (int n = 0; n < 4; ++n) {
    SweepRule rule{.root = fabric.switches()[random.below(fabric.switch_count())]};
    if (n < 2) rule.priority.assign(levels.level.begin(), levels.level.end());
    rule.most_linked_first = n % 2 == 1;
    const Sweep sweep = sweep_fabric(fabric, rule);
    const Embedding embedding = embed_sweep(fabric, sweep, dimensions, random);
    PartitionOrder order;
    for (int vl = 0; vl < vls; ++vl) {
      add_network(order, static_cast<Vl>(vl), Cut::staircase, dimensions);
    }
    LanePlan plan(fabric, vls);
    plan.name =
        dimensions == 1 ? "up*/down*" : fmt::format("partitions in {} dimensions", dimensions);
    plan.tree = sweep.tree;
    rank_channels(fabric, embedding, order, plan);
    if (vls > 1) shift_every_turn(fabric, plan);
    const double cost = estimate_plan(fabric, plan, destinations).cost();
    scored.emplace_back(cost, std::move(plan));
  }
  std::stable_sort(scored.begin(), scored.end(),
                   [](const auto& one, const auto& other) { return one.first < other.first; });
  std::vector<LanePlan> plans;
  for (std::size_t n = 0; n < plans_returned; ++n) plans.push_back(std::move(scored[n].second));
  return plans;
}

LanePlan adaptive_hiry_plan(const Fabric& fabric, int vcs, int dimensions) {
  Random random(1);
  const Sweep sweep = sweep_fabric(fabric, {.most_linked_first = true});
  const Embedding embedding = embed_sweep(fabric, sweep, dimensions, random);
  PartitionOrder order;
  for (int vc = 0; vc < vcs; ++vc) {
    add_network(order, static_cast<Vl>(vc), Cut::staircase, dimensions, vc % dimensions);
  }
  const auto destinations = sample_destinations(fabric, 4 * sampled_destinations, random);
  sort_partitions(order, embedding, sample_shortest_paths(fabric, destinations, random));
  LanePlan plan(fabric, vcs);
  plan.name = fmt::format("{} ordered partitions", order.size());
  plan.tree = sweep.tree;
  rank_channels(fabric, embedding, order, plan);
  return plan;
}

}  // namespace laneshift
