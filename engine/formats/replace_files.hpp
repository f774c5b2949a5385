#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "engine/formats/write.hpp"

namespace laneshift::formats {

/// Writes all files aside, and then moves them into the folder, which is made if need be. The first
/// file is the first to go and the last to arrive, so that it never stands beside a mix of old and
/// new. `stale` is asked, while the folder is locked, which other files go with the old ones.
void replace_files(const std::filesystem::path& folder, const std::vector<ExtraFile>& files,
                   const std::function<std::vector<std::string>()>& stale);

}  // namespace laneshift::formats
