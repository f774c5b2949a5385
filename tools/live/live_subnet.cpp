#include "tools/live/live_subnet.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/verify/verify.hpp"
#include "tools/live/discovery.hpp"
#include "tools/live/node_tables.hpp"
#include "tools/live/query_port.hpp"

namespace laneshift::tools {
namespace {

bool sls_matter(const Subnet& subnet, const Execution& execution) {
  const Tables& tables = subnet.tables;
  const auto tells_sls_apart = [](SlToVl map) { return map != SlToVl::all(map[Sl{}]); };
  if (std::none_of(tables.sl2vl.begin(), tables.sl2vl.end(), tells_sls_apart) &&
      std::none_of(tables.end_port_sl2vl.begin(), tables.end_port_sl2vl.end(), tells_sls_apart)) {
    return false;
  }
  const Findings on_any_sl = examine(subnet.fabric, tables, {}, execution);
  return on_any_sl.credit_loop || !on_any_sl.losses.empty() || !on_any_sl.multicast_faults.empty();
}

// A path that the SA refuses, as between partitions, stays unassigned. False if the SA fell silent.
bool read_path_sls(QueryPort& port, const Execution& execution, Subnet& subnet) {
  constexpr std::uint64_t by_dlid_and_slid = 1U << 4 | 1U << 5;
  const Fabric& fabric = subnet.fabric;
  PathSls sls(fabric, PathSls::Sources::by_end_port);
  bool silent = false;
  for (const EndPortId source : fabric.end_ports().ids()) {
    execution.report("Asking the SA for path SLs", raw(source), fabric.end_ports().size());
    if (fabric.end_port(source).lid == Lid{}) continue;
    QueryPort::Record record{};
    mad_set_field(record.data(), 0, IB_SA_PR_SLID_F, raw(fabric.end_port(source).lid));
    for (const Lid lid : IdRange<Lid>(1, raw(fabric.top_lid()) + 1)) {
      if (silent || fabric.owner(lid) == none<EndPortId>) continue;
      mad_set_field(record.data(), 0, IB_SA_PR_DLID_F, raw(lid));
      port.ask_administrator(
          IB_SA_ATTR_PATHRECORD, by_dlid_and_slid, record, [&, source, lid](const Answer& answer) {
            silent |= answer.status == Answer::Status::silent;
            if (answer.data == nullptr) return;
            sls.at(source, lid) = static_cast<Sl>(mad_get_field(answer.data, 0, IB_SA_PR_SL_F));
          });
    }
  }
  port.finish();
  if (!silent) subnet.tables.path_sls = std::move(sls);
  return !silent;
}

// A group that the SA does not describe may be on any SL.
void read_multicast_sls(QueryPort& port, Tables& tables) {
  constexpr std::uint64_t by_mlid = 1U << 3;
  for (auto& entry : tables.multicast) {
    QueryPort::Record record{};
    mad_set_field(record.data(), 0, IB_SA_MCM_MLID_F, raw(entry.first));
    port.ask_administrator(IB_SA_ATTR_MCRECORD, by_mlid, record, [&entry](const Answer& answer) {
      if (answer.data == nullptr) return;
      entry.second.sl = static_cast<Sl>(mad_get_field(answer.data, 0, IB_SA_MCM_SL_F));
    });
  }
  port.finish();
}

}  // namespace

LiveSubnet read_live_subnet(const PortOptions& options, const ReadScope& scope,
                            const Execution& execution) {
  const PortOptions chosen = choose_port(options);
  execution.report("Discovering the fabric", 0, 0);
  // Discovery opens and closes a port of its own, which under ibsim must come before ours.
  const Discovery discovery(chosen);
  LiveSubnet live = discovery.subnet();
  QueryPort port(chosen);
  read_node_tables(port, discovery, scope.arbitration, execution, live.subnet);
  if (scope.path_sls == AskPathSls::always ||
      (scope.path_sls == AskPathSls::if_they_matter && sls_matter(live.subnet, execution))) {
    if (read_path_sls(port, execution, live.subnet)) {
      read_multicast_sls(port, live.subnet.tables);
    } else {
      live.warnings.emplace_back(
          "the subnet administrator does not answer, so path SLs are missing");
    }
  }
  return live;
}

}  // namespace laneshift::tools
