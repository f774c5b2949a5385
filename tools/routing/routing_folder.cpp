#include "tools/routing/routing_folder.hpp"

#include <fmt/core.h>

#include <fstream>
#include <utility>

#include "engine/fabric/error.hpp"
#include "engine/formats/read.hpp"
#include "engine/formats/write.hpp"
#include "engine/route/saved_routing.hpp"

namespace laneshift::tools {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view balanced_folder = "balanced";

void write_one(const fs::path& folder, const Routing& routing) {
  write_subnet(
      folder, routing.fabric, routing.tables,
      {{std::string(plan_file_name), [&](std::ostream& out) { write_plan(out, routing); }}});
}

SavedRouting read_one(const fs::path& folder, const Warn& warn) {
  const fs::path path = folder / plan_file_name;
  std::ifstream file(path);
  if (!file) {
    throw InputError(fmt::format(
        "cannot read {}; --from takes a folder that `laneshift route --out` wrote", path.string()));
  }
  Subnet subnet = read_subnet({folder}, warn);
  if (!subnet.tables.gaps.empty()) {
    throw InputError(fmt::format("the tables in {} are damaged: {}", folder.string(),
                                 subnet.tables.gaps.front().cause));
  }
  return read_plan(file, path.string(), std::move(subnet));
}

}  // namespace

void write_routing(const fs::path& folder, const Routing& routing) {
  if (routing.balanced) write_one(folder / balanced_folder, *routing.balanced);
  write_one(folder, routing);
}

std::shared_ptr<const Routing> read_routing(const fs::path& folder, const Warn& warn) {
  SavedRouting saved = read_one(folder, warn);
  if (saved.is_repair) {
    saved.routing.balanced =
        std::make_shared<const Routing>(read_one(folder / balanced_folder, warn).routing);
  }
  return std::make_shared<const Routing>(std::move(saved.routing));
}

}  // namespace laneshift::tools
