// Analyses side by side, as text, as JSON and as a web page.
#pragma once

#include <string>
#include <vector>

#include "tools/analysis/analysis.hpp"
#include "tools/cli/console.hpp"

namespace laneshift::tools {

[[nodiscard]] std::string analyses_text(const std::vector<Analysis>& analyses, bool strict);
[[nodiscard]] Json analysis_json(const Analysis& analysis, bool strict);
void write_analyses_page(const std::string& path, const std::vector<Analysis>& analyses,
                         const AnalysisOptions& options);

}  // namespace laneshift::tools
