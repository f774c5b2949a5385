// Any graph can be dealt into sets that are denser than the rest. So a reading must also pay for
// itself: knowing the groups has to say more about the links than it takes to name the groups
// (minimum description length). Random graphs then fail at every size and degree.
#include "engine/structure/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace laneshift::structure {
namespace {

// Small random graphs pass for damaged dragonflies far more often than for whole ones.
constexpr double least_evidence = 3;
constexpr double evidence_per_misfit = 35;
constexpr double information_per_odd_size = 2;
constexpr double least_local_share = 0.7;
constexpr double most_stray_share = 0.1;

double ratio(std::size_t part, std::size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

double log_factorial(std::size_t count) {
  double sum = 0;
  for (std::size_t factor = 2; factor <= count; ++factor) sum += std::log(factor);
  return sum;
}

/// What it takes to say which `chosen` of `all` pairs are linked.
double information(std::size_t chosen, std::size_t all) {
  if (chosen == 0 || chosen >= all) return 0;
  const double share = ratio(chosen, all);
  return -static_cast<double>(all) * (share * std::log(share) + (1 - share) * std::log1p(-share));
}

std::size_t wanted_links(const Groups& groups, const std::vector<SwitchId>& members) {
  if (groups.shape == GroupShape::all_to_all) return pairs_of(members.size());
  if (groups.shape == GroupShape::leaves_and_spines) {
    const std::size_t spines = std::count_if(members.begin(), members.end(),
                                             [&](SwitchId id) { return groups.is_spine[id]; });
    return spines * (members.size() - spines);
  }
  std::size_t wanted = 0;
  Tally rows(members.size());
  Tally columns(members.size());
  for (const SwitchId id : members) {
    wanted += rows.add(groups.row[id]) - 1 + columns.add(groups.column[id]) - 1;
  }
  return wanted;
}

double evidence_for(const Groups& groups, const Fit& fit) {
  const std::size_t switches = groups.group_of.size();
  double naming = log_factorial(switches) - log_factorial(groups.members.size());
  Tally sizes(switches + 1);
  for (const auto& members : groups.members) sizes.add(members.size());
  naming += information_per_odd_size *
            static_cast<double>(groups.members.size() - sizes[sizes.commonest()]);
  for (const GroupId group : groups.members.ids()) {
    // The orders of a group's switches that make no difference.
    const GroupExtent extent = extent_of(groups, group);
    if (groups.shape == GroupShape::all_to_all) naming -= log_factorial(extent.switches);
    for (const std::size_t count : {extent.rows, extent.columns, extent.leaves, extent.spines}) {
      naming -= log_factorial(count);
    }
  }
  const std::size_t others = fit.global + fit.stray;
  return information(fit.local_present + others, pairs_of(switches)) -
         information(fit.local_present, fit.local_wanted) -
         information(others, pairs_of(switches) - fit.local_wanted) - naming;
}

/// Whether most places in the grids are taken, if the shape has grids.
bool fills_its_grids(const Groups& groups) {
  std::size_t places = 0;
  for (const GroupId group : groups.members.ids()) {
    const GroupExtent extent = extent_of(groups, group);
    places += extent.rows * extent.columns;
  }
  return 4 * places <= 5 * groups.group_of.size();
}

}  // namespace

double Fit::misfit() const {
  return 1 - ratio(local_present, local_wanted + stray) * ratio(linked_group_pairs, group_pairs);
}

Fit measure_fit(const Graph& graph, const Groups& groups) {
  Fit fit{.group_pairs = pairs_of(groups.members.size())};
  Tally linked(groups.members.size());
  for (const GroupId group : groups.members.ids()) {
    fit.local_wanted += wanted_links(groups, groups.members[group]);
    linked.clear();
    for (const SwitchId id : groups.members[group]) {
      for (const Vertex neighbour : graph[raw(id)]) {
        const auto other = static_cast<SwitchId>(neighbour);
        const GroupId far = groups.group_of[other];
        if (std::pair(far, other) < std::pair(group, id)) continue;
        if (far == group) {
          ++(groups.are_neighbours(id, other) ? fit.local_present : fit.stray);
        } else if (groups.is_gateway(id) && groups.is_gateway(other)) {
          ++fit.global;
          linked.add(raw(far));
        } else {
          ++fit.stray;
        }
      }
    }
    fit.linked_group_pairs += linked.keys().size();
  }
  fit.evidence = evidence_for(groups, fit);
  return fit;
}

std::optional<std::string> objection(const Groups& groups, const Fit& fit) {
  if (groups.members.size() == 1) return "its switches make a single group";
  constexpr const char* no_groups =
      "its switches do not fall into groups that are linked all to all, by rows and columns, "
      "or as leaves and spines";
  // In a Dragonfly+ the hosts are evidence too.
  const bool has_leaves = groups.shape == GroupShape::leaves_and_spines;
  if (ratio(fit.local_present, fit.local_wanted) < least_local_share || !fills_its_grids(groups) ||
      ratio(fit.stray, fit.local_present) > most_stray_share ||
      fit.evidence < (has_leaves ? 0 : least_evidence)) {
    return no_groups;
  }
  if (3 * fit.linked_group_pairs <= 2 * fit.group_pairs) {
    return fmt::format(
        "its switches fall into {} groups, but only {} of the {} pairs of groups are linked",
        groups.members.size(), fit.linked_group_pairs, fit.group_pairs);
  }
  if (!has_leaves && fit.evidence < least_evidence + evidence_per_misfit * fit.misfit()) {
    return no_groups;
  }
  return std::nullopt;
}

}  // namespace laneshift::structure
