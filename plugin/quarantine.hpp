// Switches that do not acknowledge writes, and so may hold any mix of old and new tables.
//
// Every switch drops whatever comes from them, on every SL: those maps are the fence. A packet
// that leaves such a switch then waits for nothing, so no credit loop can pass through it. Until it
// answers again, routing leaves out its cables to other switches.
#pragma once

#include <array>
#include <span>

#include "plugin/opensm.hpp"

namespace laneshift::plugin {

class Quarantine {
 public:
  [[nodiscard]] std::span<const Guid> switches() const { return {guids_.data(), size_}; }
  [[nodiscard]] bool holds(const osm_node_t& node) const;
  /// Whether a switch was refused.
  [[nodiscard]] bool overflowed() const { return overflowed_; }

  /// Takes no more than a quarter of the switches: if more are silent, the fault is not theirs.
  void admit(const osm_opensm_t& osm, const osm_node_t& node);

  /// Whether this port's cable joins two switches, of which it holds one or both.
  [[nodiscard]] bool severs(const osm_physp_t& port) const;

  [[nodiscard]] bool holds_the_same(const Quarantine& other) const;

 private:
  std::array<Guid, 16> guids_{};
  std::size_t size_ = 0;
  bool overflowed_ = false;
};

}  // namespace laneshift::plugin
