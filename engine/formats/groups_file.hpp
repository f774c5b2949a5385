// The groups file: which dragonfly group each switch belongs to, by node GUID.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <map>
#include <string>

#include "engine/fabric/fabric.hpp"

namespace laneshift {

/// The name of each listed switch's group. Throws InputError with the file, line and cause.
[[nodiscard]] std::map<Guid, std::string> read_groups_file(const std::filesystem::path& path);

/// Lists the switches group by group, each with its description as a comment.
void write_groups_file(std::ostream& out, const Fabric& fabric,
                       const std::map<Guid, std::string>& groups);

}  // namespace laneshift
