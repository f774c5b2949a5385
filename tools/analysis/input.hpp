// What the subcommands that examine tables take in.
#pragma once

#include <string>
#include <vector>

#include "engine/fabric/tables.hpp"
#include "tools/cli/command_line.hpp"

namespace laneshift::tools {

/// read_subnet, with its warnings on the console.
[[nodiscard]] Subnet load_subnet(const std::vector<std::string>& files_or_folders,
                                 Console& console);

void add_threads_option(Command& command, int& threads);

}  // namespace laneshift::tools
