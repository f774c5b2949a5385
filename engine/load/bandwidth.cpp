// Permutation bandwidth, after the effective bisection bandwidth of Hoefler, Schneider and
// Lumsdaine (2008): flows share a channel equally, and each runs at the pace of its busiest one.
#include <algorithm>

#include "engine/fabric/random.hpp"
#include "engine/load/quality.hpp"
#include "engine/load/route_walk.hpp"

namespace laneshift {
namespace {

struct Sample {
  double rates = 0;
  std::size_t flows = 0;
};

Sample run_permutation(const Fabric& fabric, const Lfts& lfts, const std::vector<EndPortId>& hosts,
                       Random random) {
  std::vector<EndPortId> senders = hosts;
  random.shuffle(senders);
  Sample sample;
  std::vector<ChannelId> routes;
  std::vector<std::size_t> route_ends;
  for (std::size_t n = 0; n < hosts.size(); ++n) {
    if (senders[n] == hosts[n]) continue;
    ++sample.flows;
    const SwitchId from = fabric.end_port(senders[n]).home;
    if (append_route(fabric, lfts, from, fabric.end_port(hosts[n]).lid, routes)) {
      route_ends.push_back(routes.size());
    }
  }
  IdVector<ChannelId, std::uint32_t> flows(fabric.channels().size());
  for (const ChannelId id : routes) ++flows[id];
  std::size_t next = 0;
  for (const std::size_t end : route_ends) {
    std::uint32_t busiest = 1;
    for (; next < end; ++next) busiest = std::max(busiest, flows[routes[next]]);
    sample.rates += 1.0 / busiest;
  }
  return sample;
}

}  // namespace

double permutation_bandwidth(const Fabric& fabric, const Lfts& lfts,
                             const QualityOptions& options) {
  const std::vector<EndPortId> hosts = traffic_hosts(fabric, options.sharp_nodes_are_hosts);
  std::vector<std::uint64_t> seeds(std::max(options.permutations, 0));
  Random random(options.seed);
  for (std::uint64_t& seed : seeds) seed = random.next();
  std::vector<Sample> samples(seeds.size());
  const auto run = [&](std::size_t item, std::size_t) {
    samples[item] = run_permutation(fabric, lfts, hosts, Random(seeds[item]));
  };
  parallel_for(options.execution, samples.size(), run, "Measuring permutations");
  Sample sum;
  for (const Sample& each : samples) sum = {sum.rates + each.rates, sum.flows + each.flows};
  return sum.flows == 0 ? 1 : sum.rates / static_cast<double>(sum.flows);
}

}  // namespace laneshift
