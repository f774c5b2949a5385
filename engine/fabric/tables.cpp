#include "engine/fabric/tables.hpp"

namespace laneshift {

PathSls::PathSls(const Fabric& fabric, Sources sources)
    : sources_(sources),
      // By switch, one more row serves the end ports that have no switch.
      rows_(sources == Sources::by_switch ? fabric.switch_count() + 1 : fabric.end_ports().size()),
      row_(fabric.end_ports().size()),
      sls_(rows_ * (raw(fabric.top_lid()) + 1), none<Sl>) {
  for (const EndPortId id : row_.ids()) {
    const SwitchId home = fabric.end_port(id).home;
    const std::size_t switch_row = home == none<SwitchId> ? fabric.switch_count() : raw(home);
    row_[id] = sources == Sources::by_switch ? switch_row : raw(id);
  }
}

}  // namespace laneshift
