#include "engine/verify/subject.hpp"

#include <stdexcept>

#include "engine/fabric/parts.hpp"

namespace laneshift {
namespace {

const Tables& fitting(const Fabric& fabric, const Tables& tables) {
  const bool fits = tables.lfts.top_lid() == fabric.top_lid() &&
                    tables.lfts.tree(Lid{}).size() == fabric.switch_count() &&
                    tables.sl2vl.size() == fabric.turn_count() &&
                    tables.end_port_sl2vl.size() == fabric.end_ports().size();
  if (!fits) throw std::invalid_argument("the tables belong to another fabric");
  return tables;
}

}  // namespace

Subject::Subject(const Fabric& its_fabric, const Tables& its_tables, const Execution& its_execution)
    : fabric(its_fabric),
      tables(fitting(its_fabric, its_tables)),
      execution(its_execution),
      lanes(fabric, tables, execution),
      part_of(fabric.switch_count()),
      has_gap(fabric.switch_count()) {
  for (const Gap& gap : tables.gaps) {
    if (gap.at != none<SwitchId>) has_gap[gap.at] = true;
    has_unplaced_gap = has_unplaced_gap || gap.at == none<SwitchId>;
  }
  for (const std::vector<SwitchId>& part : connected_parts(fabric)) {
    for (const SwitchId id : part) part_of[id] = parts;
    ++parts;
  }
}

}  // namespace laneshift
