#include "engine/formats/sl2vl_reader.hpp"

#include <fmt/core.h>

#include <utility>

#include "engine/fabric/names.hpp"

namespace laneshift::formats {

Sl2vlReader::Sl2vlReader(const Fabric& fabric, GapList& gaps)
    : fabric_(fabric),
      gaps_(gaps),
      maps_(fabric.turn_count() + fabric.end_ports().size()),
      known_(maps_.size()) {}

void Sl2vlReader::read_opensm_row(const LineReader& in, std::string_view line, EndPortId owner) {
  lists_end_ports_ = true;
  Cursor cursor(line);
  const Cursor::Number in_port = cursor.decimal();
  const Cursor::Number out_port = cursor.decimal();
  // A line of dashes ends each table, so no row is the last line.
  bool good = in_port && out_port && cursor.take(":") && !in.cut_off();
  SlToVl map;
  for (const Sl sl : IdRange<Sl>(0, sl_count)) {
    const std::uint64_t vl = cursor.decimal().value_or(sl_count);
    good &= vl <= raw(drop_vl);
    map.set(sl, static_cast<Vl>(vl % sl_count));
  }
  store(in, owner,
        good && cursor.done() ? std::optional(Row{*in_port, *out_port, map}) : std::nullopt);
}

void Sl2vlReader::read_packed_row(const LineReader& in, Cursor cursor,
                                  const std::vector<EndPortId>& ends) {
  constexpr std::size_t whole_byte = 4;
  const Cursor::Number in_port = cursor.decimal();
  const Cursor::Number out_port = cursor.decimal();
  bool good = in_port && out_port;
  SlToVl map;
  for (std::size_t sl = 0; sl < sl_count; sl += 2) {
    good &= !in.cut_off() || cursor.rest().size() >= whole_byte;
    const std::uint64_t byte = cursor.hex().value_or(0x100);
    good &= byte <= 0xFF;
    map.set(static_cast<Sl>(sl), static_cast<Vl>((byte >> 4U) & 0xFU));
    map.set(static_cast<Sl>(sl + 1), static_cast<Vl>(byte & 0xFU));
  }
  const auto row =
      good && cursor.done() ? std::optional(Row{*in_port, *out_port, map}) : std::nullopt;
  if (ends.empty()) store(in, none<EndPortId>, row);
  for (const EndPortId id : ends) {
    // An adapter's row is for its out port, or for all of them if that is 0.
    const std::size_t port = raw(fabric_.end_port(id).port);
    if (!row || ends.size() == 1 || row->out == 0 || row->out == port) store(in, id, row);
  }
}

void Sl2vlReader::store(const LineReader& in, EndPortId owner, const std::optional<Row>& row) {
  if (file_name_.empty()) file_name_ = in.name();
  const SwitchId at =
      owner == none<EndPortId> ? none<SwitchId> : fabric_.as_switch(fabric_.end_port(owner).node);
  if (!row || (at != none<SwitchId> && std::max(row->in, row->out) >= fabric_.port_slots(at))) {
    gaps_.add(at, "SL2VL row",
              in.placed(row ? "this SL2VL row names a port that the switch does not have"
                            : "this SL2VL row is damaged or cut short"));
    return;
  }
  if (owner == none<EndPortId>) return;
  const std::size_t index = at == none<SwitchId>
                                ? fabric_.turn_count() + raw(owner)
                                : fabric_.turn_index(at, static_cast<PortNumber>(row->in),
                                                     static_cast<PortNumber>(row->out));
  if (!known_[index]) maps_[index] = row->map;
  known_[index] = true;
  if (maps_[index] != row->map) {
    gaps_.add(at, "SL2VL twice", in.placed("this SL2VL row is listed again, with other VLs"));
  }
}

void Sl2vlReader::check_turns(SwitchId at) {
  const auto& ports = fabric_.node(at).ports;
  for (const PortNumber out : ports.ids()) {
    if (!ports[out].cabled()) continue;
    for (const PortNumber in : ports.ids()) {
      const bool used = in != out && (in == management_port || ports[in].cabled());
      if (!used || known_[fabric_.turn_index(at, in, out)]) continue;
      gaps_.add(at, "no SL2VL",
                fmt::format("{}: the switch's SL2VL table from port {} to port {} is missing",
                            file_name_, raw(in), raw(out)));
      return;
    }
  }
}

void Sl2vlReader::finish(Tables& tables) {
  tables.sl2vl_known = !file_name_.empty();
  if (tables.sl2vl_known) {
    for (const SwitchId at : fabric_.switches()) check_turns(at);
  }
  for (const EndPortId id : fabric_.end_ports().ids()) {
    const std::size_t index = fabric_.turn_count() + raw(id);
    tables.end_port_sl2vl.push_back(maps_[index]);
    const bool is_switch = fabric_.end_port(id).role == EndPortRole::switch_management;
    if (lists_end_ports_ && !is_switch && !known_[index]) {
      gaps_.add(
          none<SwitchId>, "no SL2VL",
          fmt::format("{}: the SL2VL table of {} is missing", file_name_, name_of(fabric_, id)));
    }
  }
  maps_.resize(fabric_.turn_count());
  tables.sl2vl = std::move(maps_);
}

}  // namespace laneshift::formats
