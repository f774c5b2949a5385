#include "engine/formats/read.hpp"

#include "engine/fabric/error.hpp"
#include "engine/formats/fabric_readers.hpp"
#include "engine/formats/file_kind.hpp"
#include "engine/formats/valid_lids.hpp"

namespace laneshift {
using namespace formats;

Fabric read_fabric(const std::filesystem::path& path, const Warn& warn) {
  LineReader in(path);
  const auto [kind, complaint] = recognise(in);
  if (!complaint.empty()) throw InputError(complaint);
  if (!holds_fabric(kind)) in.fail(in.number() + 1, "this file holds tables, not a fabric");
  Nodes nodes = kind == FileKind::netfile     ? read_netfile(in)
                : kind == FileKind::port_list ? read_port_list(in)
                : kind == FileKind::link_list ? read_link_list(in)
                                              : read_subnet_list(in).nodes;
  in.warn_of_tool_errors(warn);
  const ClearedLids cleared = clear_invalid_lids(nodes);
  for (const std::string& message : {cleared.invalid, cleared.shared}) {
    if (warn && !message.empty()) warn(in.name() + ": " + message);
  }
  return Fabric(std::move(nodes));
}

}  // namespace laneshift
