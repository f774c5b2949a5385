// Routes that are chosen but not yet turned into verified tables.
#pragma once

#include <optional>

#include "engine/route/route.hpp"

namespace laneshift {

struct Draft {
  LanePlan plan;
  Lfts lfts;
  ChannelLoads load;
  std::optional<PathSls> path_sls{};
  RouteSummary summary{};
};

/// Whether the options name hiry, or leave the choice open and set one that only hiry has.
[[nodiscard]] bool asks_for_hiry(const RouteOptions& options);
/// Whether Valiant routes are asked for, and some host has a LID to spare for them.
[[nodiscard]] bool takes_relays(const Fabric& fabric, const RouteOptions& options);

/// Makes the candidate plans for a connected fabric, routes them and keeps the best. `previous`,
/// which may be null, only helps paths to keep their SLs.
[[nodiscard]] Draft draft_connected(const Fabric& fabric, const RouteOptions& options,
                                    const Routing* previous);

/// The same for any fabric, part by part.
[[nodiscard]] Draft draft_afresh(const Fabric& fabric, const RouteOptions& options,
                                 const Routing* previous);

/// Puts together the drafts of a split fabric's parts. That of the largest may be given.
[[nodiscard]] Draft draft_split(const Fabric& fabric, const RouteOptions& options,
                                const Routing* previous, std::optional<Draft> largest);

}  // namespace laneshift
