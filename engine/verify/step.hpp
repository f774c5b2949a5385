// One step of a packet: the rule that every part of the checker applies.
#pragma once

#include "engine/verify/trace.hpp"

namespace laneshift {

struct Step {
  Hop hop;
  ChannelId onward;  ///< none if the journey ends here, with `fate`.
  Fate fate;
};

/// What a switch does with a packet that came in by this port.
[[nodiscard]] Step step_through(const Fabric& fabric, const Tables& tables, SwitchId at,
                                PortNumber in, Lid destination, Sl sl);

}  // namespace laneshift
