// Tables for testing the checker, made without the engine's router.
#pragma once

#include "engine/fabric/random.hpp"
#include "engine/fabric/tables.hpp"

namespace laneshift::test {

/// Shortest routes on VL 0, by the lowest port. With `random`, by any port, and a switch's LIDs
/// often share a tree.
[[nodiscard]] Tables shortest_tables(const Fabric& fabric, Random* random = nullptr);

/// One tree over all end ports of a connected fabric.
[[nodiscard]] MulticastGroup spanning_group(const Fabric& fabric, Random& random);

/// Gives every turn one of `kinds` random maps over this many VLs.
void scramble_maps(Tables& tables, Random& random, std::size_t kinds, std::size_t vls);

void scramble_path_sls(const Fabric& fabric, Tables& tables, Random& random, std::size_t sls);

/// Breaks one entry of an LFT or of an SL2VL map.
void damage(const Fabric& fabric, Tables& tables, Random& random);

}  // namespace laneshift::test
