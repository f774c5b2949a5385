#include "engine/fabric/lids.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/fabric/error.hpp"

namespace laneshift {
namespace {

std::size_t range_size(const Port& port) { return std::size_t{1} << port.lmc; }

class LidSpace {
 public:
  /// Takes the port's range from `base` if it is aligned and free.
  bool take(std::size_t base, const Port& port) {
    const std::size_t size = range_size(port);
    if (base == 0 || base % size != 0 || base + size > taken_.size()) return false;
    for (std::size_t lid = base; lid < base + size; ++lid) {
      if (taken_[lid]) return false;
    }
    for (std::size_t lid = base; lid < base + size; ++lid) taken_[lid] = true;
    return true;
  }

 private:
  std::vector<bool> taken_ = std::vector<bool>(max_unicast_lid + 1);
};

// `ports` has the largest ranges first, so that small ones fill the gaps between them.
bool place(const std::vector<Port*>& ports, bool keep_valid) {
  LidSpace space;
  std::vector<Port*> homeless;
  for (Port* port : ports) {
    if (!keep_valid || !space.take(raw(port->lid), *port)) homeless.push_back(port);
  }
  std::size_t base = 0;
  std::size_t step = 0;
  for (Port* port : homeless) {
    if (step != range_size(*port)) base = step = range_size(*port);
    while (!space.take(base, *port)) {
      base += step;
      if (base > max_unicast_lid) return false;
    }
    port->lid = static_cast<Lid>(base);
  }
  return true;
}

}  // namespace

void require_lids_fit(std::size_t needed) {
  if (needed <= max_unicast_lid) return;
  throw InputError(
      fmt::format("the fabric needs {} LIDs and a subnet has {}; use fewer ports or a lower LMC",
                  needed, max_unicast_lid));
}

Fabric assign_lids(const Fabric& fabric, std::optional<int> lmc) {
  if (lmc && (*lmc < 0 || *lmc > max_lmc)) {
    throw InputError(fmt::format("LMC must be 0 to {}, not {}", max_lmc, *lmc));
  }
  Nodes nodes = fabric.nodes();
  std::vector<Port*> ports;
  std::size_t needed = 0;
  for (const EndPort& end : fabric.end_ports()) {
    Port& port = nodes[end.node].ports[end.port];
    if (lmc) port.lmc = end.role == EndPortRole::switch_management ? 0 : *lmc;
    needed += range_size(port);
    ports.push_back(&port);
  }
  require_lids_fit(needed);
  std::stable_sort(ports.begin(), ports.end(),
                   [](const Port* one, const Port* other) { return one->lmc > other->lmc; });
  // Old LIDs can lie so scattered that no aligned range is left between them.
  if (!place(ports, true) && !place(ports, false)) {
    throw InputError(fmt::format(
        "the fabric's {} LIDs do not fit once their ranges are aligned; use a lower LMC", needed));
  }
  return Fabric(std::move(nodes));
}

}  // namespace laneshift
