#include "plugin/report.hpp"

#include <fmt/core.h>

namespace laneshift::plugin {
namespace {

std::string count_of(std::size_t count, std::string_view one, std::string_view several) {
  return fmt::format("{} {}", count, count == 1 ? one : several);
}

std::string describe_change(const RouteSummary& summary) {
  if (summary.change == Change::first) return "first routing";
  return fmt::format("{}, {} changed", to_string(summary.change),
                     count_of(summary.changed_entries, "entry", "entries"));
}

}  // namespace

std::string describe_routing(const Routing& routing, Milliseconds spent) {
  const RouteSummary& summary = routing.summary;
  std::size_t lids = 0;
  for (const EndPort& end : routing.fabric.end_ports()) lids += end.lids().size();
  return fmt::format("routed with {} in {:.1f} ms: {}; {}; {}, {}, {}, {}; {}",
                     to_string(summary.engine), spent.count(), summary.structure, routing.plan.name,
                     count_of(routing.fabric.switch_count(), "switch", "switches"),
                     count_of(lids, "LID", "LIDs"), count_of(summary.vls, "VL", "VLs"),
                     summary.safe_on_any_sl ? "safe on any SL" : "safe only on assigned SLs",
                     describe_change(summary));
}

std::string describe_write(const Transition& transition, const StagedWrite& write,
                           Milliseconds spent) {
  const bool in_place = transition.method() == Transition::Method::in_place;
  return fmt::format("wrote {} in {:.1f} ms: {}; {} withdrawn meanwhile{}",
                     count_of(write.stages, "stage", "stages"), spent.count(),
                     count_of(write.mads, "MAD", "MADs"),
                     count_of(transition.withdrawn_entries(), "entry", "entries"),
                     in_place ? "" : ", because old and new routes share no plan and cannot mix");
}

}  // namespace laneshift::plugin
