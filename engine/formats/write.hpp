// Writes fabrics and tables. A file that cannot be written throws InputError with the cause.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "engine/fabric/parallel.hpp"
#include "engine/fabric/tables.hpp"

namespace laneshift {

/// Writes the fabric as ibnetdiscover would, in a form that ibsim loads whatever its names and
/// rates.
void write_netfile(std::ostream& out, const Fabric& fabric);

/// Replaces the file whole, or leaves it as it was.
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

/// A file of the caller's that belongs with the tables.
struct ExtraFile {
  std::string name;
  std::function<void(std::ostream&)> write;
};

/// Writes OpenSM's dump files into the folder, which is made if need be, so that read_subnet gives
/// the same fabric and tables back. Replaces all files or none, and removes those that an earlier
/// call wrote and this one does not.
void write_subnet(const std::filesystem::path& folder, const Fabric& fabric, const Tables& tables,
                  const std::vector<ExtraFile>& extra = {}, const Progress& progress = {});

}  // namespace laneshift
