// Writes ibnetdiscover's form, within what ibsim 0.10 can parse: lines under 255 bytes, no quote in
// a description, no '=' in one on a port's line, and no speed above HDR.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ostream>

#include "engine/fabric/names.hpp"
#include "engine/formats/descriptions.hpp"
#include "engine/formats/rates.hpp"
#include "engine/formats/write.hpp"

namespace laneshift {
namespace {

using formats::fit_description;

struct KindWords {
  std::string_view header;
  std::string_view guid_key;
  char id_letter;
};

KindWords words_of(const Node& node) {
  constexpr std::array<KindWords, 3> words{
      {{"Switch", "switchguid", 'S'}, {"Ca", "caguid", 'H'}, {"Rt", "rtguid", 'R'}}};
  return words.at(raw(node.kind));
}

std::string id_of(const Node& node) {
  return fmt::format("\"{}-{:016x}\"", words_of(node).id_letter, raw(node.guid));
}

std::string rate_text(LinkRate rate) {
  const LinkRate simulated{rate.width == 0 ? std::uint8_t{4} : rate.width,
                           std::clamp(rate.speed, LaneSpeed::sdr, LaneSpeed::hdr)};
  if (simulated == rate) return to_string(rate);
  return fmt::format("{} for {}", to_string(simulated), to_string(rate));
}

std::string header_lines(const Node& node) {
  const Port& port0 = node.ports[management_port];
  std::string text = fmt::format("\nvendid={:#x}\ndevid={:#x}\n", node.vendor_id, node.device_id);
  if (node.system_guid != Guid{}) text += fmt::format("sysimgguid={:#x}\n", raw(node.system_guid));
  text += fmt::format("{}={:#x}", words_of(node).guid_key, raw(node.guid));
  if (node.is_switch()) text += fmt::format("({:x})", raw(port0.guid));
  text += fmt::format("\n{}\t{} {}\t\t# \"{}\"", words_of(node).header, node.port_count(),
                      id_of(node), fit_description(node.description, "\""));
  if (node.is_switch()) {
    text += fmt::format(" {} port 0 lid {} lmc {}", node.enhanced_port0 ? "enhanced" : "base",
                        raw(port0.lid), port0.lmc);
  }
  return text + '\n';
}

std::string port_line(const Fabric& fabric, const Node& node, PortNumber number) {
  const Port& port = node.ports[number];
  const Node& peer = fabric.node(port.peer);
  const Port& far = peer.ports[port.peer_port];
  std::string text = fmt::format("[{}]", raw(number));
  if (!node.is_switch()) text += fmt::format("({:x}) ", raw(port.guid));
  text += fmt::format("\t{}[{}]", id_of(peer), raw(port.peer_port));
  if (!peer.is_switch()) text += fmt::format("({:x}) ", raw(far.guid));
  // ibsim reads no rate from a router's comment, and stops if the ends share no width.
  if (node.kind == NodeKind::router) text += " w=31 s=7 e=7";
  text += "\t\t# ";
  if (!node.is_switch()) text += fmt::format("lid {} lmc {} ", raw(port.lid), port.lmc);
  text += fmt::format("\"{}\" lid {} {}", fit_description(peer.description, "\"="),
                      raw((peer.is_switch() ? peer.ports[management_port] : far).lid),
                      rate_text(formats::common_rate(port.rate, far.rate)));
  if (port.capable_vls != 0) text += fmt::format(" v={}", formats::code_of_vls(port.capable_vls));
  return text + '\n';
}

}  // namespace

void write_netfile(std::ostream& out, const Fabric& fabric) {
  out << "#\n# Topology file: written by laneshift\n#\n";
  for (const Node& node : fabric.nodes()) {
    out << header_lines(node);
    for (const PortNumber number : node.ports.ids()) {
      if (node.ports[number].cabled()) out << port_line(fabric, node, number);
    }
  }
  out << '\n';
}

}  // namespace laneshift
