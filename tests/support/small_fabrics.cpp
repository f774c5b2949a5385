#include "tests/support/small_fabrics.hpp"

#include <algorithm>
#include <numeric>
#include <string>

#include "engine/fabric/lids.hpp"
#include "engine/fabric/parts.hpp"

namespace laneshift::test {

Fabric fabric_of(const std::vector<int>& hosts, const Links& links, int lmc) {
  constexpr LinkRate rate{4, LaneSpeed::edr};
  Nodes nodes;
  for (std::size_t n = 0; n < hosts.size(); ++n) {
    add_node(nodes, NodeKind::switch_node, Guid{0x200000 + n}, 0, "sw" + std::to_string(n));
  }
  const auto new_port = [&](std::size_t n) {
    auto& ports = nodes.at(n).ports;
    ports.emplace_back();
    return PortRef{static_cast<NodeId>(n), static_cast<PortNumber>(ports.size() - 1)};
  };
  for (std::size_t n = 0; n < hosts.size(); ++n) {
    for (int k = 0; k < hosts[n]; ++k) {
      const NodeId host = add_node(nodes, NodeKind::adapter, Guid{0x100000 + 2 * nodes.size()}, 1,
                                   "h" + std::to_string(n) + "-" + std::to_string(k));
      connect(nodes, new_port(n), {host, PortNumber{1}}, rate);
    }
  }
  for (const auto& [one, other] : links) {
    const PortRef first = new_port(one);
    connect(nodes, first, new_port(other), rate);
  }
  for (std::size_t n = 0; n < hosts.size(); ++n) {
    if (nodes.at(n).port_count() == 0) new_port(n);
  }
  return assign_lids(Fabric(std::move(nodes)), lmc);
}

Fabric ring(int switches, int hosts_each) {
  Links links;
  for (int n = 0; n < switches; ++n) links.emplace_back(n, (n + 1) % switches);
  return fabric_of(std::vector<int>(switches, hosts_each), links);
}

Fabric random_multigraph(Random& random, int max_switches, int lmc) {
  const std::size_t count = 1 + random.below(max_switches);
  std::vector<int> label(count);
  std::iota(label.begin(), label.end(), 0);
  random.shuffle(label);
  // A short reach makes long chains; a long one makes bushy trees.
  const std::size_t reach = 1 + random.below(1 + random.below(count));
  Links links;
  for (std::size_t n = 1; n < count; ++n) {
    links.emplace_back(label[n], label[n - 1 - random.below(std::min(n, reach))]);
  }
  if (random.below(3) == 0) links.emplace_back(label.front(), label.back());
  for (std::size_t extra = random.below(1 + random.below(3 * count)); extra > 0; --extra) {
    const int one = label[random.below(count)];
    links.emplace_back(one, label[random.below(count)]);
  }
  random.shuffle(links);
  std::vector<int> hosts(count);
  for (int& each : hosts) each = static_cast<int>(random.below(3));
  return fabric_of(hosts, links, lmc);
}

Fabric without_cable(const Fabric& fabric, ChannelId id) {
  Nodes nodes = fabric.nodes();
  disconnect(nodes, {Fabric::node_id(fabric.channel(id).from), fabric.channel(id).from_port});
  return Fabric(std::move(nodes));
}

Fabric without_switch(const Fabric& fabric, SwitchId id) {
  std::vector<SwitchId> others;
  for (const SwitchId each : fabric.switches()) {
    if (each != id) others.push_back(each);
  }
  return extract_part(fabric, others);
}

}  // namespace laneshift::test
