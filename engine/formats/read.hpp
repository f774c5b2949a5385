// Reads fabrics and tables. A file's kind is recognised by its content, never by its name, and "-"
// is standard input. Bad input throws InputError with the file, the line and the cause.
#pragma once

#include <filesystem>
#include <vector>

#include "engine/fabric/parallel.hpp"
#include "engine/fabric/tables.hpp"
#include "engine/formats/warn.hpp"

namespace laneshift {

/// Reads ibnetdiscover's output, an ibsim netfile or a subnet list, or a folder that holds one.
/// Invalid LIDs become 0: see assign_lids.
[[nodiscard]] Fabric read_fabric(const std::filesystem::path& path, const Warn& warn);

/// Reads one fabric and its tables from any mix of files and folders. What is missing from a table
/// or damaged in it becomes one of Tables::gaps.
[[nodiscard]] Subnet read_subnet(const std::vector<std::filesystem::path>& files_or_folders,
                                 const Warn& warn, const Progress& progress = {});

}  // namespace laneshift
