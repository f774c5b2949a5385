// Fat trees of two and three levels. Leaves come first, then the levels above them.
#include <fmt/core.h>

#include "engine/fabric/error.hpp"
#include "engine/fabric/random.hpp"
#include "engine/topology/blueprint.hpp"
#include "engine/topology/generators.hpp"

namespace laneshift {
namespace {

/// How a fat tree departs from the textbook, if it is irregular.
class Irregularity {
 public:
  explicit Irregularity(const FatTreeSpec& spec) : on_(spec.irregular), random_(spec.seed) {}

  int leaf_hosts(int full) {
    return on_ ? full - static_cast<int>(random_.below(full / 2 + 1)) : full;
  }
  int upper_hosts(bool first) { return on_ && (first || random_.below(8) == 0) ? 1 : 0; }
  /// The links that are `needed` keep the tree connected.
  int cables(bool needed) {
    if (!on_) return 1;
    const std::size_t draw = random_.below(6);
    if (draw == 0) return 2;
    return draw == 1 && !needed ? 0 : 1;
  }

 private:
  bool on_;
  Random random_;
};

}  // namespace

Fabric make_fat_tree(const FatTreeSpec& spec) {
  require_ports("k", spec.k, 2);
  if (spec.k % 2 == 1) throw InputError(fmt::format("k must be even, not {}", spec.k));
  const int half = spec.k / 2;
  const int leaves = spec.k * half;
  const int first_spine = 2 * leaves;
  Irregularity irregularity(spec);
  std::vector<int> hosts(first_spine + half * half);
  std::size_t all_hosts = 0;
  for (int index = 0; index < std::ssize(hosts); ++index) {
    all_hosts += hosts[index] = index < leaves ? irregularity.leaf_hosts(half)
                                               : irregularity.upper_hosts(index == first_spine);
  }
  Blueprint blueprint(hosts.size(), all_hosts);
  for (int index = 0; index < std::ssize(hosts); ++index) {
    blueprint.add_switch(index >= first_spine
                             ? fmt::format("spine{}", index - first_spine)
                             : fmt::format("pod{}-{}{}", index % leaves / half,
                                           index < leaves ? "leaf" : "middle", index % half),
                         hosts[index]);
  }
  for (int index = 0; index < leaves; ++index) {
    const int place = index % half;
    for (int up = 0; up < half; ++up) {
      blueprint.link(index, leaves + index - place + up,
                     irregularity.cables(up == 0 || place == 0));
      blueprint.link(leaves + index, first_spine + place * half + up,
                     irregularity.cables(up == 0 || index < half));
    }
  }
  return blueprint.build();
}

Fabric make_two_level_tree(const TwoLevelTreeSpec& spec) {
  require_ports("the number of leaves", spec.leaves);
  require_ports("the number of spines", spec.spines);
  require_ports("the number of hosts", spec.hosts, 0);
  require_ports("the number of links from a leaf to a spine", spec.links);
  Blueprint blueprint(spec.leaves + spec.spines,
                      static_cast<std::size_t>(spec.leaves) * spec.hosts);
  for (int leaf = 0; leaf < spec.leaves; ++leaf) {
    blueprint.add_switch(fmt::format("leaf{}", leaf), spec.hosts);
  }
  for (int spine = 0; spine < spec.spines; ++spine) {
    blueprint.add_switch(fmt::format("spine{}", spine), 0);
    for (int leaf = 0; leaf < spec.leaves; ++leaf) {
      blueprint.link(leaf, spec.leaves + spine, spec.links);
    }
  }
  return blueprint.build();
}

}  // namespace laneshift
