#include "engine/verify/verify.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "engine/verify/lanes.hpp"
#include "engine/verify/verdicts.hpp"
#include "tests/support/small_fabrics.hpp"
#include "tests/verify/naive_model.hpp"
#include "tests/verify/random_tables.hpp"

namespace laneshift::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

constexpr Lid group_lid{first_multicast_lid};

// Sometimes split, sometimes with links of few VLs.
Fabric random_fabric(Random& random) {
  Fabric fabric = random_multigraph(random, 9, random.below(4) == 0 ? 1 : 0);
  if (random.below(6) == 0 && !fabric.channels().empty()) {
    fabric = without_cable(fabric, static_cast<ChannelId>(random.below(fabric.channels().size())));
  }
  if (random.below(6) != 0) return fabric;
  Nodes nodes = fabric.nodes();
  for (Node& node : nodes) {
    for (Port& port : node.ports) {
      if (!port.cabled() || random.below(12) != 0) continue;
      port.operational_vls = 1 + random.below(2);
      nodes[port.peer].ports[port.peer_port].operational_vls = port.operational_vls;
    }
  }
  return Fabric(std::move(nodes));
}

void add_random_group(const Fabric& fabric, Tables& tables, Random& random) {
  MulticastGroup group = spanning_group(fabric, random);
  if (random.below(2) == 0) group.sl = static_cast<Sl>(random.below(4));
  if (random.below(3) == 0 && !fabric.channels().empty()) {
    const Channel& channel = fabric.channel(ChannelId(random.below(fabric.channels().size())));
    std::vector<PortNumber>& ports = group.ports[channel.from];
    if (std::erase(ports, channel.from_port) == 0) ports.push_back(channel.from_port);
    std::sort(ports.begin(), ports.end());
  }
  tables.multicast[static_cast<Lid>(first_multicast_lid + tables.multicast.size())] = group;
}

Tables random_tables(const Fabric& fabric, Random& random) {
  Tables tables = shortest_tables(fabric, &random);
  scramble_maps(tables, random, random.below(5) == 0 ? 40 : 1 + random.below(4),
                1 + random.below(6));
  if (random.below(3) == 0) scramble_path_sls(fabric, tables, random, 4);
  for (std::size_t n = random.below(3); n > 0; --n) add_random_group(fabric, tables, random);
  for (std::size_t n = random.below(2) * random.below(6); n > 0; --n)
    damage(fabric, tables, random);
  if (random.below(10) == 0) {
    tables.arbitration[{NodeId{}, PortNumber{1}}].low = {{Vl{0}, 4}, {Vl{1}, 0}, {Vl{2}, 4}};
  }
  return tables;
}

void expect_true_loop(const Fabric& fabric, const Tables& tables, const Scope& scope,
                      const CreditLoop& loop) {
  for (std::size_t n = 0; n < loop.size(); ++n) {
    const Dependency& next = loop[(n + 1) % loop.size()];
    EXPECT_EQ(loop[n].wanted, next.held);
    EXPECT_EQ(loop[n].wanted_vl, next.held_vl);
    EXPECT_TRUE(is_real(fabric, tables, loop[n]));
    EXPECT_TRUE(scope.includes(fabric.end_port(loop[n].source)));
  }
}

bool drops_an_sl_everywhere(const Fabric& fabric, const Tables& tables) {
  const Lanes lanes(fabric, tables);
  return lanes.closed(Sl{0}) || lanes.closed(Sl{1}) || lanes.closed(Sl{2}) || lanes.closed(Sl{3});
}

TEST(Checker, AgreesWithANaiveModelOnRandomTables) {
  std::map<Fate, int> fates_seen;
  int loops = 0;
  int clean = 0;
  for (int seed = 0; seed < 2000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Fabric fabric = random_fabric(random);
    const Tables tables = random_tables(fabric, random);
    if (drops_an_sl_everywhere(fabric, tables)) continue;
    const Scope scope{random.below(2) == 0 ? Talkers::hosts : Talkers::all,
                      SlChoice(random.below(2)), random.below(4) != 0, SlChoice(random.below(2)),
                      Sl(random.below(4))};
    const Findings found = examine(fabric, tables, scope, {.threads = 1});
    const NaiveFindings expected = examine_naively(fabric, tables, scope);

    std::map<Fate, std::uint64_t> lost;
    for (const Loss& loss : found.losses) {
      lost[loss.example.fate] = loss.pairs;
      ++fates_seen[loss.example.fate];
    }
    std::set<Lid> faulty_groups;
    for (const MulticastFault& fault : found.multicast_faults) faulty_groups.insert(fault.group);
    EXPECT_EQ(found.pairs, expected.pairs);
    EXPECT_EQ(lost, expected.lost);
    EXPECT_EQ(faulty_groups, expected.faulty_groups);
    EXPECT_EQ(found.credit_loop.has_value(), expected.credit_loop);
    if (found.credit_loop) expect_true_loop(fabric, tables, scope, *found.credit_loop);
    if (seed % 20 == 0) {
      EXPECT_EQ(examine(fabric, tables, scope, {.threads = 3}), found);
    }
    loops += expected.credit_loop ? 1 : 0;
    clean += !expected.credit_loop && lost.empty() ? 1 : 0;
  }
  EXPECT_GT(loops, 150);
  EXPECT_GT(clean, 300);
  EXPECT_EQ(fates_seen.size(), fate_count - 2) << "all but delivered and unread";
}

}  // namespace
}  // namespace laneshift::test
