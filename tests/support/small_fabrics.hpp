// Fabrics for tests, written as lists of links or drawn at random. All have their LIDs.
#pragma once

#include <utility>
#include <vector>

#include "engine/fabric/fabric.hpp"
#include "engine/fabric/random.hpp"

namespace laneshift::test {

using Links = std::vector<std::pair<int, int>>;

/// Switch n has SwitchId n, the name "sw<n>" and hosts[n] hosts "h<n>-<k>" on its first ports. The
/// links take the next ports, in the order given.
[[nodiscard]] Fabric fabric_of(const std::vector<int>& hosts, const Links& links, int lmc = 0);

[[nodiscard]] Fabric ring(int switches, int hosts_each = 1);

/// A connected multigraph of 1 to max_switches switches: chains, rings, bridges, parallel links,
/// self-cabled switches and switches without hosts all occur.
[[nodiscard]] Fabric random_multigraph(Random& random, int max_switches, int lmc = 0);

/// The fabric with this channel's cable pulled. Switch ids and LIDs stay.
[[nodiscard]] Fabric without_cable(const Fabric& fabric, ChannelId id);

/// The fabric without this switch and its hosts. LIDs stay.
[[nodiscard]] Fabric without_switch(const Fabric& fabric, SwitchId id);

}  // namespace laneshift::test
