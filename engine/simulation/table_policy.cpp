#include "engine/simulation/table_policy.hpp"

#include <algorithm>

#include "engine/verify/trace.hpp"

namespace laneshift {
namespace {

int vls_in_use(const Tables& tables, const Addressing& addressing) {
  const bool any_sl = addressing.path_sls && tables.path_sls;
  const IdRange<Sl> sls(any_sl ? 0 : raw(addressing.sl),
                        any_sl ? sl_count : raw(addressing.sl) + 1);
  Vl highest{};
  const auto look_at = [&](SlToVl map) {
    for (const Sl sl : sls) {
      if (map[sl] != drop_vl) highest = std::max(highest, map[sl]);
    }
  };
  std::ranges::for_each(tables.sl2vl, look_at);
  std::ranges::for_each(tables.end_port_sl2vl, look_at);
  return static_cast<int>(raw(highest)) + 1;
}

/// The first VL that a port cannot send on.
Vl vl_limit(const Port& port) {
  if (!port.cabled()) return Vl{0};
  return port.operational_vls == 0 ? drop_vl : std::min(drop_vl, Vl{port.operational_vls});
}

class TablePolicy final : public Policy {
 public:
  TablePolicy(const Fabric& fabric, const Tables& tables, const Addressing& addressing)
      : Policy({.vls = vls_in_use(tables, addressing)}),
        fabric_(fabric),
        tables_(tables),
        addressing_(addressing),
        exits_(fabric.port_index_count()) {
    for (const SwitchId at : fabric.switches()) {
      for (const PortNumber port : fabric.node(at).ports.ids()) {
        exits_[fabric.port_index(at, port)] = {fabric.end_port_at(at, port),
                                               vl_limit(fabric.node(at).ports[port])};
      }
    }
    for (const EndPortId id : fabric.end_ports().ids()) {
      host_vl_limits_.push_back(vl_limit(fabric.port(id)));
    }
  }

  Vl launch(Packet& packet, Random& random) const override {
    const IdRange<Lid> lids = chosen_lids(fabric_.end_port(packet.destination), addressing_.lids);
    if (lids.empty()) return drop_vl;
    packet.lid = lids[random.below(lids.size())];
    packet.sl = addressing_.path_sls ? path_sl(tables_, packet.source, packet.lid, addressing_.sl)
                                     : addressing_.sl;
    const Vl vl = tables_.end_port_sl2vl[packet.source][packet.sl];
    return vl < host_vl_limits_[packet.source] ? vl : drop_vl;
  }

  void route(Packet& packet, const Junction& junction, Moves& moves) const override {
    const PortNumber out = tables_.lfts.at(junction.at, packet.lid);
    if (raw(out) >= fabric_.port_slots(junction.at)) return;
    const Exit& exit = exits_[fabric_.port_index(junction.at, out)];
    const Vl vl = tables_.sl2vl[fabric_.turn_index(junction.at, junction.in_port, out)][packet.sl];
    const bool astray = exit.end_port != none<EndPortId> && exit.end_port != packet.destination;
    const bool circling = packet.hops >= fabric_.switch_count();
    if (vl < exit.vl_limit && !astray && !circling) moves.push_back({out, vl});
  }

  const VlArbitration* arbitration(PortRef port) const override {
    const auto found = tables_.arbitration.find(port);
    return found == tables_.arbitration.end() ? nullptr : &found->second;
  }

 private:
  struct Exit {
    EndPortId end_port;
    Vl vl_limit;
  };

  const Fabric& fabric_;
  const Tables& tables_;
  Addressing addressing_;
  std::vector<Exit> exits_;  ///< By Fabric::port_index.
  IdVector<EndPortId, Vl> host_vl_limits_;
};

}  // namespace

std::unique_ptr<Policy> follow_tables(const Fabric& fabric, const Tables& tables,
                                      const Addressing& addressing) {
  return std::make_unique<TablePolicy>(fabric, tables, addressing);
}

}  // namespace laneshift
