#include "tools/emulation/emulator.hpp"

#include <gmock/gmock.h>

#include "engine/topology/changes.hpp"
#include "engine/topology/generators.hpp"
#include "engine/verify/verdicts.hpp"
#include "tests/support/small_fabrics.hpp"
#include "tools/emulation/engines.hpp"

namespace laneshift::tools {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

Fabric chain() { return test::fabric_of({2, 2, 2}, {{0, 1}, {1, 2}}); }

Guid last_host(const Fabric& fabric) { return fabric.nodes().back().guid; }

TEST(Emulator, ReadsBackTheFabricThatItWasGiven) {
  const Fabric fabric = shuffle(make_dragonfly({.h = 2}), 1);
  Emulator emulator(fabric);
  const Sweep sweep = emulator.start_manager(options_for_engine("minhop", 4)).wait_for_sweep();
  ASSERT_TRUE(sweep.up()) << sweep.log;

  const auto [read, tables] = emulator.read_back().subnet;
  ASSERT_EQ(read.nodes().size(), fabric.nodes().size());
  for (const NodeId id : fabric.nodes().ids()) {
    EXPECT_EQ(read.node(id).description, fabric.node(id).description);
    for (const PortNumber number : fabric.node(id).ports.ids()) {
      Port expected = fabric.node(id).ports[number];
      expected.guid = read.node(id).ports[number].guid;
      expected.capable_vls = expected.cabled() ? 8 : 0;
      expected.operational_vls = expected.cabled() ? 4 : 0;
      EXPECT_EQ(read.node(id).ports[number], expected);
    }
  }
  EXPECT_THAT(tables.gaps, IsEmpty());
  EXPECT_EQ(tables.arbitration.size(), fabric.channels().size() + 2 * 72);
}

TEST(Emulator, TheSameTablesAreReadFromAHostAsFromASwitch) {
  const Fabric fabric = chain();
  Emulator emulator(fabric);
  ManagerOptions options = options_for_engine("lash");
  options.node = fabric.nodes()[NodeId{3}].guid;
  ASSERT_TRUE(emulator.start_manager(options).wait_for_sweep().up());
  const ReadScope scope{.path_sls = AskPathSls::always};
  const Subnet from_switch = emulator.read_back(scope).subnet;
  const Subnet from_host = emulator.read_back(scope, {.node = last_host(fabric)}).subnet;
  EXPECT_EQ(from_host.fabric.nodes(), from_switch.fabric.nodes());
  EXPECT_EQ(from_host.tables, from_switch.tables);
  EXPECT_TRUE(from_host.tables.path_sls);
  EXPECT_TRUE(judge(from_host.fabric, from_host.tables).passed(true));
}

TEST(Emulator, FollowsACableOutAndBackIn) {
  const Fabric fabric = test::ring(4);
  Emulator emulator(fabric);
  SubnetManager& opensm = emulator.start_manager(options_for_engine("minhop"));
  ASSERT_EQ(opensm.wait_for_sweep().engine, "minhop");
  const Channel& cable = fabric.channels().back();
  const Guid end = fabric.node(cable.from).guid;

  emulator.unlink(end, cable.from_port);
  EXPECT_THROW(emulator.unlink(end, cable.from_port), EmulationError);
  ASSERT_TRUE(opensm.resweep().up());
  const Subnet cut = emulator.read_back().subnet;
  EXPECT_EQ(cut.fabric.channels().size(), 6U);
  EXPECT_TRUE(judge(cut.fabric, cut.tables).passed());

  emulator.relink(end, cable.from_port);
  ASSERT_TRUE(opensm.resweep().up());
  EXPECT_EQ(emulator.read_back().subnet.fabric.channels().size(), 8U);
  EXPECT_THAT(opensm.console("status"), HasSubstr("minhop"));
}

TEST(Emulator, KilledManagersDoNotUseUpIbsimsPlaces) {
  Emulator emulator(chain());
  for (int run = 0; run < 12; ++run) {
    SubnetManager& opensm = emulator.start_manager(options_for_engine("minhop"));
    ASSERT_TRUE(opensm.wait_for_sweep().up());
    opensm.process().signal(SIGKILL);
    opensm.process().wait();
  }
}

TEST(Emulator, ASecondManagerStandsBy) {
  const Fabric fabric = chain();
  Emulator emulator(fabric);
  ManagerOptions options = options_for_engine("minhop");
  options.config = {"sm_priority 5"};
  ASSERT_TRUE(emulator.start_manager(options).wait_for_sweep().up());
  options.config = {"sm_priority 1"};
  options.node = last_host(fabric);
  EXPECT_EQ(emulator.start_manager(options).wait_for_sweep().outcome, Sweep::Outcome::standby);
}

class UnansweredQuery : public testing::TestWithParam<const char*> {};

TEST_P(UnansweredQuery, MakesTheVerdictUnknown) {
  // All traffic between switches 0 and 1 crosses switch 2, and a long way round keeps them joined.
  const Fabric fabric = test::fabric_of({2, 2, 0, 0, 0}, {{0, 2}, {2, 1}, {0, 3}, {3, 4}, {4, 1}});
  Emulator emulator(fabric);
  ManagerOptions options = options_for_engine("minhop");
  options.config = {"sweep_interval 0"};
  ASSERT_TRUE(emulator.start_manager(options).wait_for_sweep().up());
  emulator.console("Error " + emulator.console_name(fabric.node(SwitchId{2}).guid) + " 100 " +
                   GetParam());
  const Subnet read = emulator.read_back().subnet;
  EXPECT_THAT(read.tables.gaps,
              Contains(Field(&Gap::cause, AllOf(HasSubstr("\"sw"), HasSubstr("did not answer")))));
  EXPECT_EQ(judge(read.fabric, read.tables).decisive(false).safety, Safety::unknown);
}

// Every attribute, then SwitchInfo, PortInfo, SL2VL, VL arbitration and the LFT.
INSTANTIATE_TEST_SUITE_P(Attributes, UnansweredQuery,
                         testing::Values("0", "0x12", "0x15", "0x17", "0x18", "0x19"));

TEST(Emulator, AFabricWithoutAManagerIsNotSafe) {
  Emulator emulator(chain());
  const Subnet read = emulator.read_back({.path_sls = AskPathSls::always}).subnet;
  EXPECT_THAT(read.tables.gaps, Contains(Field(&Gap::cause, HasSubstr("no subnet manager"))));
  EXPECT_FALSE(judge(read.fabric, read.tables).passed());
}

}  // namespace
}  // namespace laneshift::tools
