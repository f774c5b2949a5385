// The checker. It knows nothing of how tables were made: it builds the channel dependency graph
// from the finished tables alone. They hold no credit loop if that graph has no cycle (Dally and
// Seitz, 1987).
#pragma once

#include <optional>
#include <string>

#include "engine/fabric/fabric.hpp"
#include "engine/fabric/parallel.hpp"
#include "engine/fabric/tables.hpp"
#include "engine/verify/findings.hpp"
#include "engine/verify/scope.hpp"

namespace laneshift {

/// Everything that is wrong with this traffic. Pairs that no cables join are lost as Fate::split.
[[nodiscard]] Findings examine(const Fabric& fabric, const Tables& tables, const Scope& scope = {},
                               const Execution& execution = {});

/// A short credit loop, if there is any.
[[nodiscard]] std::optional<CreditLoop> find_credit_loop(const Fabric& fabric, const Tables& tables,
                                                         const Scope& scope = {},
                                                         const Execution& execution = {});

/// The engine's gate: the first fault in words, or nothing if the tables are safe to install.
/// It covers multicast and every pair of end ports within a connected part, switches included, on
/// the path SLs if the tables have them and else on every SL that is not dropped everywhere.
[[nodiscard]] std::optional<std::string> find_fault(const Fabric& fabric, const Tables& tables,
                                                    const Execution& execution = {});

}  // namespace laneshift
