#include "engine/load/quality.hpp"

#include <algorithm>

#include "engine/fabric/parts.hpp"
#include "engine/load/distances.hpp"
#include "engine/load/tree_order.hpp"

namespace laneshift {
namespace {

bool is_traffic_host(const EndPort& end, bool sharp_nodes_are_hosts) {
  return end.lid != Lid{} && end.home != none<SwitchId> &&
         (end.is_host() || (sharp_nodes_are_hosts && end.role == EndPortRole::sharp_node));
}

// One worker's sums over the trees that it is given.
class Sums {
 public:
  Sums(const Fabric& fabric, const Links& links, const Lfts& lfts, const HostCounts& hosts,
       std::uint64_t all_hosts)
      : fabric_(fabric), lfts_(lfts), hosts_(hosts), all_hosts_(all_hosts), tree_(fabric, links) {
    load.resize(fabric.channels().size());
    pairs_by_hops.resize(fabric.switch_count());
  }

  // Hosts of one switch often share a tree, which is then measured once.
  void add_switch(SwitchId home, bool sharp_nodes_are_hosts) {
    distance_.clear();
    Lid shared{};
    std::uint64_t copies = 0;
    for (const EndPortId id : fabric_.end_ports_of(home)) {
      const EndPort& end = fabric_.end_port(id);
      if (!is_traffic_host(end, sharp_nodes_are_hosts)) continue;
      if (lfts_.at(home, end.lid) != end.home_port) {
        add_tree(end.lid, home, 1);
      } else if (copies > 0 && lfts_.share_tree(shared, end.lid, home)) {
        ++copies;
      } else {
        if (copies > 0) add_tree(shared, home, copies);
        shared = end.lid;
        copies = 1;
      }
    }
    if (copies > 0) add_tree(shared, home, copies);
  }

  IdVector<ChannelId, std::uint64_t> load;
  std::vector<std::uint64_t> pairs_by_hops;
  std::uint64_t lost_distance = 0;  ///< The shortest paths of the pairs that are not delivered.

 private:
  void add_tree(Lid lid, SwitchId home, std::uint64_t copies) {
    tree_.arrange(lfts_, lid);
    routes_ = hosts_;
    for (const SwitchId id : tree_.senders()) {
      routes_[tree_.next(id)] += routes_[id];
      load[tree_.channel(id)] += routes_[id] * copies;
      pairs_by_hops[tree_.hops(id)] += hosts_[id] * copies;
    }
    if (tree_.delivers(home)) pairs_by_hops[0] += (hosts_[home] - 1) * copies;
    if (tree_.delivers(home) && routes_[home] == all_hosts_) return;
    if (distance_.empty()) distance_ = hops_from(fabric_, home);
    for (const SwitchId id : fabric_.switches()) {
      if (tree_.delivers(id) || distance_[id] == unreachable) continue;
      lost_distance += distance_[id] * hosts_[id] * copies;
    }
  }

  const Fabric& fabric_;
  const Lfts& lfts_;
  const HostCounts& hosts_;
  std::uint64_t all_hosts_;
  TreeOrder tree_;
  HostCounts routes_;
  IdVector<SwitchId, Hops> distance_;
};

}  // namespace

std::vector<EndPortId> traffic_hosts(const Fabric& fabric, bool sharp_nodes_are_hosts) {
  std::vector<EndPortId> hosts;
  for (const EndPortId id : fabric.end_ports().ids()) {
    if (is_traffic_host(fabric.end_port(id), sharp_nodes_are_hosts)) hosts.push_back(id);
  }
  return hosts;
}

Quality measure_quality(const Fabric& fabric, const Lfts& lfts, const QualityOptions& options) {
  const std::vector<EndPortId> all = traffic_hosts(fabric, options.sharp_nodes_are_hosts);
  const HostCounts hosts = count_hosts(fabric, options.sharp_nodes_are_hosts);
  const Links links(fabric);
  std::vector<Sums> sums(options.execution.workers(fabric.switch_count()),
                         Sums(fabric, links, lfts, hosts, all.size()));
  const auto add_switch = [&](std::size_t home, std::size_t worker) {
    sums[worker].add_switch(static_cast<SwitchId>(home), options.sharp_nodes_are_hosts);
  };
  parallel_for(options.execution, fabric.switch_count(), add_switch, "Measuring loads");

  Quality quality;
  quality.pairs = all.size() * all.size() - all.size();
  quality.undelivered = quality.pairs;
  quality.shortest_hops = total_distance(fabric, hosts, options.execution);
  quality.load.resize(fabric.channels().size());
  for (const Sums& each : sums) {
    for (const ChannelId id : quality.load.ids()) quality.load[id] += each.load[id];
    for (std::size_t hops = 0; hops < each.pairs_by_hops.size(); ++hops) {
      if (each.pairs_by_hops[hops] == 0) continue;
      quality.pairs_by_hops.resize(std::max(quality.pairs_by_hops.size(), hops + 1));
      quality.pairs_by_hops[hops] += each.pairs_by_hops[hops];
      quality.undelivered -= each.pairs_by_hops[hops];
      quality.hops += hops * each.pairs_by_hops[hops];
    }
    quality.shortest_hops -= each.lost_distance;
  }
  for (const std::uint64_t load : quality.load)
    quality.peak_load = std::max(quality.peak_load, load);
  if (quality.shortest_hops > 0) {
    quality.stretch =
        static_cast<double>(quality.hops) / static_cast<double>(quality.shortest_hops);
  }
  return quality;
}

}  // namespace laneshift
