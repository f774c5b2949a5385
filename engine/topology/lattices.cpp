// Mesh, torus and HyperX: the same box of switches, with a path, a ring or a clique along each
// line.
#include <fmt/core.h>

#include "engine/fabric/error.hpp"
#include "engine/topology/blueprint.hpp"
#include "engine/topology/generators.hpp"

namespace laneshift {
namespace {

enum class Line : std::uint8_t { path, ring, clique };

int checked_switch_count(const LatticeSpec& spec) {
  // Sixteen dimensions of two switches are already too many for a subnet.
  constexpr int max_dimensions = 15;
  require_range("the number of dimensions", static_cast<int>(spec.geometry.size()), 1,
                max_dimensions);
  if (!spec.links.empty() && spec.links.size() != spec.geometry.size()) {
    throw InputError(fmt::format("the geometry has {} dimensions, but links are given for {}",
                                 spec.geometry.size(), spec.links.size()));
  }
  for (const int links : spec.links) require_ports("the number of parallel links", links);
  require_ports("the number of hosts", spec.hosts, 0);
  double switches = 1;
  for (const int length : spec.geometry) {
    require_count("a dimension's length", length);
    switches *= length;
  }
  if (const double lids = switches * (1 + spec.hosts); lids > max_unicast_lid) {
    throw InputError(
        fmt::format("the fabric needs {:.0f} LIDs and a subnet has {}; use a smaller geometry",
                    lids, max_unicast_lid));
  }
  return static_cast<int>(switches);
}

Fabric make_lattice(const LatticeSpec& spec, Line line) {
  const int switches = checked_switch_count(spec);
  Blueprint blueprint(switches, static_cast<std::size_t>(switches) * spec.hosts);
  for (int index = 0; index < switches; ++index) {
    std::string name = "s";
    int stride = switches;
    for (const int length : spec.geometry) {
      stride /= length;
      name += fmt::format("-{}", index / stride % length);
    }
    blueprint.add_switch(std::move(name), spec.hosts);
  }
  int stride = switches;
  for (std::size_t dimension = 0; dimension < spec.geometry.size(); ++dimension) {
    const int length = spec.geometry[dimension];
    const int cables = spec.links.empty() ? 1 : spec.links[dimension];
    stride /= length;
    for (int index = 0; index < switches; ++index) {
      const int position = index / stride % length;
      if (line == Line::clique) {
        if (position == 0) blueprint.link_all_to_all(index, length, stride, cables);
      } else if (position + 1 < length) {
        blueprint.link(index, index + stride, cables);
      } else if (line == Line::ring && length > 2) {
        blueprint.link(index, index - position * stride, cables);
      }
    }
  }
  return blueprint.build();
}

}  // namespace

Fabric make_mesh(const LatticeSpec& spec) { return make_lattice(spec, Line::path); }
Fabric make_torus(const LatticeSpec& spec) { return make_lattice(spec, Line::ring); }
Fabric make_hyperx(const LatticeSpec& spec) { return make_lattice(spec, Line::clique); }

}  // namespace laneshift
