#include "engine/simulation/sources.hpp"

#include <algorithm>
#include <cmath>

namespace laneshift::simulation {

Sources::Sources(const Fabric& fabric, const Traffic& traffic, const SimulationOptions& options)
    : traffic_(traffic), random_(options.seed), sources_(fabric.end_ports().size()) {
  const LinkSpeeds speeds(fabric);
  for (HostRank rank = 0; rank < traffic.hosts.size(); ++rank) {
    const EndPortId id = traffic.hosts[rank];
    if (traffic.activity(rank) == 0 || fabric.end_port(id).home == none<SwitchId>) continue;
    Source& source = sources_[id];
    source.rank = rank;
    source.full_rate =
        traffic.activity(rank) * speeds.of(fabric.port(id)) / options.model.packet_flits;
    source.gap_factor = 1 / std::log1p(-std::min(1.0, options.load * source.full_rate));
    draw_next(source);
    due_[0].push_back(id);
  }
}

void Sources::draw_next(Source& source) {
  source.created += 1 + std::floor(std::log(1 - random_.unit()) * source.gap_factor);
}

void Sources::feed(Switches& switches) {
  for (const EndPortId id : switches.idle_hosts()) {
    draw_next(sources_[id]);
    serve(id, switches);
  }
  std::vector<EndPortId>& due = due_[switches.now() % horizon];
  for (const EndPortId id : due) serve(id, switches);
  due.clear();
}

void Sources::serve(EndPortId id, Switches& switches) {
  Source& source = sources_[id];
  const double now = switches.now();
  for (; source.created <= now; draw_next(source)) {
    const Packet packet{.source = id, .destination = traffic_.draw(source.rank, random_)};
    if (switches.send(packet, static_cast<Cycle>(source.created))) return;
  }
  due_[static_cast<Cycle>(std::min(now + horizon - 1, source.created)) % horizon].push_back(id);
}

IdVector<EndPortId, double> Sources::capacity(Cycle cycles) const {
  IdVector<EndPortId, double> packets;
  for (const Source& source : sources_) packets.push_back(source.full_rate * cycles);
  return packets;
}

bool Sources::any_behind(Cycle now, Cycle cycles) const {
  constexpr double burst_packets = 32;
  return std::ranges::any_of(sources_, [&](const Source& source) {
    const double age = now - source.created;
    return age > cycles && age * source.full_rate > burst_packets;
  });
}

}  // namespace laneshift::simulation
