// ibdmchk as an outside judge.
#pragma once

#include <string>
#include <vector>

namespace laneshift::test {

/// Runs it on a folder of OpenSM's dumps, with the SL2VL maps if they are there. `more` may hold
/// "-a" for switch LIDs, "-M" for multicast, or "-c" and a file of path SLs. Throws if it gives no
/// verdict.
[[nodiscard]] bool ibdmchk_finds_loop(const std::string& folder,
                                      const std::vector<std::string>& more = {});

}  // namespace laneshift::test
