#pragma once

#include <string>

#include "tools/benchmark/results.hpp"

namespace laneshift::tools {

/// The manual's page of figures, in Markdown.
[[nodiscard]] std::string benchmark_page(const Results& results);

/// The processor, cores, memory and OpenSM version, for the word "host" of each result.
[[nodiscard]] std::string describe_host();

}  // namespace laneshift::tools
