// An inspection, for people and for programs.
#pragma once

#include "tools/cli/console.hpp"
#include "tools/inspection/inspection.hpp"

namespace laneshift::tools {

[[nodiscard]] std::string inspection_text(const Inspection& inspection);
[[nodiscard]] Json inspection_json(const Inspection& inspection);

}  // namespace laneshift::tools
