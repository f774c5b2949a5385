// Gathers MFTs from .mcfdbs files, `ibroute -M` and `dump_fts -M`.
#pragma once

#include <map>

#include "engine/formats/gap_list.hpp"
#include "engine/formats/line_reader.hpp"

namespace laneshift::formats {

/// Reads the table whose heading was just read, and leaves `in` before the line after it.
void read_mft(LineReader& in, std::string_view heading, const Fabric& fabric,
              std::map<Lid, MulticastGroup>& groups, GapList& gaps);

}  // namespace laneshift::formats
