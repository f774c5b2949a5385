// SL2VL maps as packets meet them, and the SLs that they cannot tell apart.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/fabric/fabric.hpp"
#include "engine/fabric/tables.hpp"
#include "engine/verify/trace.hpp"

namespace laneshift {

/// A bit for each VL.
using VlSet = std::uint16_t;

/// Whether a port can send on this VL: Fate::delivered, or else why not.
[[nodiscard]] Fate fate_on_link(const Fabric& fabric, const Tables& tables, PortRef sender, Vl vl);

/// In these maps, drop_vl stands for every VL on which the link would lose a packet.
class Lanes {
 public:
  Lanes(const Fabric& fabric, const Tables& tables, const Execution& execution = {});

  [[nodiscard]] Vl of_turn(SwitchId at, PortNumber in, PortNumber out, Sl sl) const {
    const Vl vl = tables_.sl2vl[fabric_.turn_index(at, in, out)][sl];
    return (usable_[fabric_.port_index(at, out)] >> raw(vl) & 1U) != 0 ? vl : drop_vl;
  }
  /// A turn's map as it stands in the tables, and the VLs that its out port can send on, give this.
  [[nodiscard]] static SlToVl restricted(SlToVl map, VlSet usable);
  [[nodiscard]] VlSet usable_vls(SwitchId at, PortNumber out) const {
    return usable_[fabric_.port_index(at, out)];
  }
  /// drop_vl for the SLs that never get from the end port to its switch, and 0 for the others.
  [[nodiscard]] SlToVl of_sender(EndPortId id) const { return senders_[id]; }
  /// Port 0 and the cabled ports.
  [[nodiscard]] const std::vector<PortNumber>& ports_in_use(SwitchId id) const {
    return ports_in_use_[id];
  }

  /// Every map of a sender, or of a turn between ports in use, once.
  [[nodiscard]] const std::vector<SlToVl>& distinct_maps() const { return distinct_; }
  /// Whether the site has switched this SL off: all switches drop it, or all adapters do.
  [[nodiscard]] bool closed(Sl sl) const { return (closed_ >> raw(sl) & 1U) != 0; }
  /// Whether the two SLs have the same VL in every map.
  [[nodiscard]] bool alike(Sl one, Sl other) const { return class_[one] == class_[other]; }
  /// The lowest of each set of alike SLs that are not closed; SL 0 if all are.
  [[nodiscard]] const std::vector<Sl>& open_classes() const { return open_classes_; }

 private:
  void survey_turns();
  void survey_senders(const Execution& execution);
  void find_classes();

  const Fabric& fabric_;
  const Tables& tables_;
  std::vector<VlSet> usable_;  ///< By Fabric::port_index.
  IdVector<EndPortId, SlToVl> senders_;
  IdVector<SwitchId, std::vector<PortNumber>> ports_in_use_;
  std::vector<SlToVl> distinct_;
  std::uint16_t closed_ = 0;
  IdVector<Sl, Sl> class_;
  std::vector<Sl> open_classes_;
};

}  // namespace laneshift
