#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "engine/structure/coordinates/lattice.hpp"
#include "engine/structure/coordinates/levels.hpp"
#include "engine/topology/changes.hpp"
#include "engine/topology/generators.hpp"
#include "tests/support/small_fabrics.hpp"

namespace laneshift {
namespace {

void expect_every_link_to_fit(const Fabric& fabric, const Lattice& lattice) {
  EXPECT_EQ(std::set<Point>(lattice.points.begin(), lattice.points.end()).size(),
            fabric.switch_count());
  for (const Channel& channel : fabric.channels()) {
    int moves = 0;
    for (std::size_t axis = 0; axis < lattice.axes.size(); ++axis) {
      const auto from = lattice.points[channel.from][axis];
      const auto to = lattice.points[channel.to][axis];
      if (from != to) moves += lattice.axes[axis].joins(from, to) ? 1 : 2;
    }
    ASSERT_EQ(moves, channel.from == channel.to ? 0 : 1);
  }
}

std::string shape_of(const Fabric& original) {
  const Fabric fabric = shuffle(original, 7);
  const auto lattice = find_lattice(fabric);
  if (!lattice) return "none";
  expect_every_link_to_fit(fabric, *lattice);
  expect_every_link_to_fit(fabric, unfold_squares(*lattice));
  return describe(*lattice);
}

TEST(Lattice, IsRecoveredFromShuffledWiring) {
  EXPECT_EQ(shape_of(make_mesh({{5, 7}})), "7 x 5 mesh");
  EXPECT_EQ(shape_of(make_mesh({{3, 2, 4, 3}})), "4 x 3 x 3 x 2 mesh");
  EXPECT_EQ(shape_of(make_torus({{6, 6, 6}})), "6 x 6 x 6 torus");
  EXPECT_EQ(shape_of(make_torus({{4, 4}, 1, {2, 1}})), "4 x 4 torus");
  EXPECT_EQ(shape_of(make_torus({{4, 4, 4, 4}})), "4 x 4 x 4 x 4 torus");
  EXPECT_EQ(shape_of(make_torus({{3, 5, 2}})), "5 x 3 x 2 torus");
  EXPECT_EQ(shape_of(make_hyperx({{12, 8}})), "12 x 8 HyperX");
  EXPECT_EQ(shape_of(make_hyperx({{4, 2, 5}})), "5 x 4 x 2 HyperX");
  EXPECT_EQ(shape_of(make_mesh({{9}})), "chain of 9 switches");
  EXPECT_EQ(shape_of(test::ring(9)), "ring of 9 switches");
  EXPECT_EQ(shape_of(make_hyperx({{5}})), "full mesh of 5 switches");
}

TEST(Lattice, SurvivesAFewFailures) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    EXPECT_EQ(shape_of(fail_links(make_torus({{6, 6, 6}}), 0.03, seed)), "6 x 6 x 6 torus");
    EXPECT_EQ(shape_of(fail_links(make_mesh({{10, 8}}), 0.03, seed)), "10 x 8 mesh");
    EXPECT_EQ(shape_of(fail_links(make_hyperx({{12, 8}}), 0.05, seed)), "12 x 8 HyperX");
    EXPECT_EQ(shape_of(fail_switches(make_torus({{6, 5, 4}}), 0.02, seed)), "6 x 5 x 4 torus");
  }
}

TEST(Lattice, CountsWhatIsMissing) {
  const Fabric whole = make_torus({{5, 5}});
  const auto lattice = find_lattice(test::without_cable(whole, ChannelId{3}));
  ASSERT_TRUE(lattice);
  EXPECT_EQ(lattice->missing_links, 1U);
  EXPECT_EQ(lattice->missing_switches, 0U);
  EXPECT_EQ(find_lattice(test::without_switch(whole, SwitchId{3})).value().missing_switches, 1U);
}

TEST(Lattice, IsNotSeenInOtherFabrics) {
  EXPECT_EQ(shape_of(make_random_regular({64, 4})), "none");
  EXPECT_EQ(shape_of(make_dragonfly({.h = 2})), "none");
  EXPECT_EQ(shape_of(make_fat_tree({.k = 4})), "none");
  EXPECT_EQ(shape_of(make_slim_fly({})), "none");
  EXPECT_EQ(shape_of(make_torus({{3, 3, 3, 3, 3}})), "none");
  EXPECT_EQ(shape_of(test::fabric_of({1}, {{0, 0}})), "none");
}

TEST(Lattice, FitsEveryLinkWheneverOneIsFound) {
  Random random(3);
  int found = 0;
  for (int n = 0; n < 1000; ++n) found += shape_of(test::random_multigraph(random, 9)) != "none";
  EXPECT_GT(found, 100);
}

std::vector<std::ptrdiff_t> switches_by_level(const Fabric& fabric) {
  const Levels levels = find_levels(shuffle(fabric, 7));
  std::vector<std::ptrdiff_t> counts;
  for (std::size_t level = 0; levels.is_tree && level < levels.count; ++level) {
    counts.push_back(std::count(levels.level.begin(), levels.level.end(), level));
  }
  return counts;
}

using Counts = std::vector<std::ptrdiff_t>;

TEST(Levels, AreRecoveredFromShuffledTrees) {
  EXPECT_EQ(switches_by_level(make_two_level_tree({})), (Counts{8, 4}));
  EXPECT_EQ(switches_by_level(make_fat_tree({.k = 8})), (Counts{32, 32, 16}));
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    EXPECT_EQ(switches_by_level(fail_links(make_fat_tree({.k = 8}), 0.03, seed)),
              (Counts{32, 32, 16}));
    EXPECT_EQ(switches_by_level(make_fat_tree({8, true, seed})), (Counts{32, 32, 16})) << seed;
  }
}

TEST(Levels, AreNotMisledByHostsOnSpinesOrByEmptyLeaves) {
  test::Links links;
  for (int leaf = 2; leaf < 8; ++leaf) links.insert(links.end(), {{leaf, 0}, {leaf, 1}});
  EXPECT_EQ(switches_by_level(test::fabric_of({3, 7, 8, 8, 8, 8, 1, 0}, links)), (Counts{6, 2}));
}

TEST(Levels, DirectNetworksAreNoTrees) {
  EXPECT_FALSE(find_levels(make_torus({{4, 4}})).is_tree);
  EXPECT_FALSE(find_levels(make_dragonfly_plus({})).is_tree);
  EXPECT_FALSE(find_levels(test::ring(5, 0)).is_tree);
  EXPECT_FALSE(find_levels(Fabric()).is_tree);
}

}  // namespace
}  // namespace laneshift
