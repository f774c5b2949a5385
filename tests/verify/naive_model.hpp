// The slowest honest checker: it walks every packet on every SL over the bare nodes, and leaves the
// search for cycles to Boost.Graph. It shares no code with the real one.
#pragma once

#include <map>
#include <set>

#include "engine/verify/findings.hpp"
#include "engine/verify/scope.hpp"

namespace laneshift::test {

struct NaiveFindings {
  std::uint64_t pairs = 0;
  std::map<Fate, std::uint64_t> lost;
  std::set<Lid> faulty_groups;
  bool credit_loop = false;
};

[[nodiscard]] NaiveFindings examine_naively(const Fabric& fabric, const Tables& tables,
                                            const Scope& scope);

/// Whether the dependency's own flow holds the one buffer and wants the other.
[[nodiscard]] bool is_real(const Fabric& fabric, const Tables& tables,
                           const Dependency& dependency);

}  // namespace laneshift::test
