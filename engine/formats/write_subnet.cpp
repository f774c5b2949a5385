#include "engine/formats/dump_writers.hpp"
#include "engine/formats/replace_files.hpp"
#include "engine/formats/supplement.hpp"
#include "engine/formats/write.hpp"

namespace laneshift {

void write_subnet(const std::filesystem::path& folder, const Fabric& fabric, const Tables& tables,
                  const std::vector<ExtraFile>& extra, const Progress& progress) {
  using namespace formats;
  std::vector<ExtraFile> files;
  std::vector<std::string> names;
  const auto add = [&](std::string_view name, std::function<void(std::ostream&)> write) {
    names.emplace_back(name);
    files.push_back({names.back(), std::move(write)});
  };
  add(subnet_list_name, [&](std::ostream& out) { write_subnet_list(out, fabric); });
  add(lfts_name, [&](std::ostream& out) { write_lfts(out, fabric, tables.lfts, progress); });
  add(fdbs_name, [&](std::ostream& out) { write_fdbs(out, fabric, tables.lfts, progress); });
  add(mcfdbs_name, [&](std::ostream& out) { write_mcfdbs(out, fabric, tables); });
  if (tables.sl2vl_known) {
    add(sl2vl_name, [&](std::ostream& out) { write_sl2vl(out, fabric, tables); });
  }
  if (tables.path_sls) {
    add(path_sls_name, [&](std::ostream& out) { write_path_sls(out, fabric, *tables.path_sls); });
  }
  for (const ExtraFile& file : extra) add(file.name, file.write);
  add(supplement_name, [&](std::ostream& out) { write_supplement(out, fabric, tables, names); });
  replace_files(folder, files, [&] { return files_named_by(folder / supplement_name); });
}

}  // namespace laneshift
