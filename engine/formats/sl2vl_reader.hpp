// Gathers SL2VL tables from opensm-sl2vl.dump and ibdiagnet's .slvl.
#pragma once

#include <vector>

#include "engine/formats/gap_list.hpp"
#include "engine/formats/line_reader.hpp"

namespace laneshift::formats {

class Sl2vlReader {
 public:
  Sl2vlReader(const Fabric& fabric, GapList& gaps);

  /// Reads "in out : 16 VLs" under the heading of `owner`, which is none if it is unknown.
  void read_opensm_row(const LineReader& in, std::string_view line, EndPortId owner);
  /// Reads "in out" and eight bytes, which follow a node's GUID. `ends` are that node's end ports.
  void read_packed_row(const LineReader& in, Cursor cursor, const std::vector<EndPortId>& ends);

  /// Moves the maps into `tables`. If there are any, each turn that lacks one is a gap.
  void finish(Tables& tables);

 private:
  struct Row {
    std::uint64_t in;
    std::uint64_t out;
    SlToVl map;
  };
  void store(const LineReader& in, EndPortId owner, const std::optional<Row>& row);
  void check_turns(SwitchId at);

  const Fabric& fabric_;
  GapList& gaps_;
  // By Fabric::turn_index, and after those by EndPortId.
  std::vector<SlToVl> maps_;
  std::vector<bool> known_;
  std::string file_name_;  ///< Of the first row; empty if there has been none.
  bool lists_end_ports_ = false;
};

}  // namespace laneshift::formats
