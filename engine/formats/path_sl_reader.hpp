// Gathers path SLs from ibdiagnet's .psl, from lists under port headings, and from `saquery -p`.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/formats/gap_list.hpp"
#include "engine/formats/line_reader.hpp"

namespace laneshift::formats {

class PathSlReader {
 public:
  /// The fabric's LIDs must be final.
  PathSlReader(const Fabric& fabric, PathSls::Sources sources, GapList& gaps);

  /// Reads a destination LID and its SL, for each of `sources`.
  void read_row(const LineReader& in, Cursor cursor, std::span<const EndPortId> sources);
  /// Reads the fields that follow "PathRecord dump:".
  void read_record(LineReader& in);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  /// Adds a gap if a host has no row at all.
  void require_all_hosts();
  [[nodiscard]] PathSls finish() { return std::move(sls_); }

 private:
  void store(const LineReader& in, std::span<const EndPortId> sources, Cursor::Number lid,
             Cursor::Number sl);

  const Fabric& fabric_;
  GapList& gaps_;
  PathSls sls_;
  IdVector<EndPortId, std::uint8_t> listed_;
  std::size_t rows_ = 0;
  std::string file_name_;
};

}  // namespace laneshift::formats
