// The life of a subnet manager: failures, repairs, handovers and a soak.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "engine/fabric/random.hpp"
#include "engine/topology/generators.hpp"
#include "engine/verify/verify.hpp"
#include "tests/plugin/lab.hpp"
#include "tests/support/small_fabrics.hpp"

namespace laneshift::test {
namespace {

using testing::ContainsRegex;
using Outcome = tools::Sweep::Outcome;

bool holds_loop(const Subnet& subnet) {
  const Findings findings = examine(subnet.fabric, subnet.tables, {}, {.threads = 1});
  return findings.credit_loop || std::ranges::any_of(findings.losses, [](const Loss& loss) {
           return loss.example.fate == Fate::forwarding_loop;
         });
}

// Applies the LFT blocks in the order in which the switches acknowledged them, and counts the
// states that hold a loop.
int loops_while_writing(Lab& lab, const Lfts& before, const Subnet& after) {
  Subnet state = after;
  state.tables.lfts = before;
  std::ifstream writes(lab.opensm.folder() / "writes.txt");
  int loops = 0;
  for (std::size_t guid = 0, block = 0; writes >> guid >> block;) {
    const SwitchId id = state.fabric.find_switch(Guid{guid}).value();
    for (const Lid lid : IdRange<Lid>(block * 64, block * 64 + 64)) {
      unsigned port = 0;
      writes >> port;
      if (lid <= before.top_lid()) state.tables.lfts.at(id, lid) = static_cast<PortNumber>(port);
    }
    if (holds_loop(state)) ++loops;
  }
  EXPECT_TRUE(state.tables.lfts == after.tables.lfts);
  std::filesystem::remove(lab.opensm.folder() / "writes.txt");
  return loops;
}

TEST(Reroute, NoStateOnTheWayLoopsAndARepairRestoresTheTables) {
  Lab lab(small_dragonfly(), {.plugin_options = "--drift 1000"});
  const Lfts whole = lab.safe_tables().tables.lfts;
  for (const ChannelId cable : {ChannelId{10}, ChannelId{57}, ChannelId{101}}) {
    lab.pull(cable);
    EXPECT_THAT(lab.sweep(), ContainsRegex("laneshift: wrote [2-7] stages"));
    const Subnet broken = lab.safe_tables();
    EXPECT_EQ(loops_while_writing(lab, whole, broken), 0);
    lab.restore(cable);
    lab.sweep();
    const Subnet mended = lab.safe_tables();
    EXPECT_EQ(loops_while_writing(lab, broken.tables.lfts, mended), 0);
    EXPECT_TRUE(mended.tables.lfts == whole);
  }
}

TEST(Reroute, AChangeOfPlanIsWithdrawnFirstUnlessTheSiteChoosesToOverwrite) {
  for (const bool overwrite : {false, true}) {
    Lab lab(small_dragonfly(), {.plugin_options = overwrite ? "--overwrite" : ""});
    lab.options.vls = 1;
    EXPECT_THAT(lab.sweep(), HasSubstr(overwrite ? "A loop can form until all is written"
                                                 : "share no plan and cannot mix"));
    lab.safe_tables();
  }
}

TEST(Reroute, ARebootingHostChangesOnlyItsOwnEntriesEvenWithTheCacheOn) {
  Lab lab(small_dragonfly(), {.config = {"use_ucast_cache TRUE"}});
  const Lfts before = lab.safe_tables().tables.lfts;
  const Guid host = lab.node_guid(hosts_of(lab.fabric)[9]);
  lab.emulator.unlink(host);
  const std::string log = lab.sweep();
  EXPECT_THAT(log, HasSubstr("repaired, 36 entries changed"));
  EXPECT_THAT(log, Not(HasSubstr("cached routing")));
  lab.safe_tables();
  lab.emulator.relink(host);
  lab.sweep();
  EXPECT_TRUE(lab.safe_tables().tables.lfts == before);
}

TEST(Reroute, RebalancesOnRequestByFileOrConsole) {
  Lab lab(small_dragonfly(), {.plugin_options = "--drift 1000"});
  std::string joins;
  for (const EndPortId id : hosts_of(lab.fabric)) joins += lab.join(1, id);
  lab.ask_sa(joins);
  lab.pull(ChannelId{30});
  EXPECT_THAT(lab.sweep(), Not(HasSubstr("rebalanced")));
  const auto request = lab.opensm.folder() / "laneshift.rebalance";
  std::ofstream(request).close();
  EXPECT_THAT(lab.sweep(), HasSubstr("; rebalanced, "));
  EXPECT_FALSE(std::filesystem::exists(request));
  lab.safe_tables();

  lab.pull(ChannelId{90});
  EXPECT_THAT(lab.sweep(), Not(HasSubstr("rebalanced")));
  lab.opensm.console("reroute");
  lab.opensm.wait_for_log("; rebalanced, ", patience);
  const auto is_whole = [&] {
    const Subnet subnet = lab.emulator.read_back().subnet;
    return !find_fault(subnet.fabric, subnet.tables);
  };
  EXPECT_TRUE(tools::wait_until(is_whole, patience));
}

TEST(Daemon, FollowsAHostToItsNewLid) {
  Lab lab(small_dragonfly());
  const Guid host = lab.node_guid(hosts_of(lab.fabric)[4]);
  lab.emulator.unlink(host);
  lab.sweep();
  // OpenSM gives a port the LID that it remembers for its GUID, so this is a replaced adapter.
  const std::string name = lab.emulator.console_name(host);
  lab.emulator.console(fmt::format("Guid {} 0x77770000", name));
  lab.emulator.console(fmt::format("Guid {}[1] 0x77770001", name));
  lab.emulator.console(fmt::format("Baselid {}[1] 300", name));
  lab.emulator.relink(host);
  lab.sweep();
  EXPECT_GT(lab.safe_tables().fabric.top_lid(), lab.fabric.top_lid());
}

TEST(Daemon, RoutesWhatItCanReachOfASplitFabricAndAllOfItOnceItHeals) {
  Lab lab(ring(8));
  const Lfts whole = lab.safe_tables().tables.lfts;
  std::vector<ChannelId> cuts;
  for (const ChannelId id : lab.fabric.channels().ids()) {
    const Channel& channel = lab.fabric.channel(id);
    const auto is_far = [](SwitchId at) { return raw(at) >= 3 && raw(at) <= 5; };
    if (!is_far(channel.from) && is_far(channel.to)) cuts.push_back(id);
  }
  for (const ChannelId id : cuts) lab.pull(id);
  lab.sweep();
  EXPECT_EQ(lab.safe_tables().fabric.switch_count(), 5U);
  for (const ChannelId id : cuts) {
    lab.restore(id);
    EXPECT_EQ(lab.sweep().find("cannot be replaced in stages") != std::string::npos, id == cuts[0]);
    EXPECT_EQ(lab.safe_tables().fabric.switch_count(), 8U);
  }
  EXPECT_TRUE(lab.safe_tables().tables.lfts == whole);
}

// A standby that polls a master of lower priority sends it a trap. ibsim neither delivers the
// answer nor times the trap out, and the standby's next sweep would wait for ever. So the second
// manager polls only once, while the first still outranks it.
TEST(Daemon, HandsOverAndTakesBackWithTheSameTables) {
  Lab lab(small_dragonfly(),
          {.config = {"sminfo_polling_timeout 200", "polling_retry_number 2", "sm_priority 10"}});
  const Lfts first = lab.safe_tables().tables.lfts;
  tools::SubnetManager& second =
      lab.emulator.start_manager({.node = lab.node_guid(hosts_of(lab.fabric)[20]),
                                  .config = {"sminfo_polling_timeout 600000", "sm_priority 5"}});
  EXPECT_EQ(second.wait_for_sweep(patience).outcome, Outcome::standby);
  lab.sweep();
  lab.options.config.back() = "sm_priority 0";
  lab.opensm.reconfigure(lab.options);
  lab.opensm.hang_up();
  second.wait_for_log("SUBNET UP", patience);
  EXPECT_THAT(second.log(), HasSubstr("tables that this subnet manager did not write"));
  EXPECT_TRUE(lab.safe_tables().tables.lfts == first);

  // What the first one remembers is now wrong.
  lab.pull(ChannelId{30});
  EXPECT_TRUE(second.resweep().up());
  EXPECT_EQ(second.stop(), 0);
  lab.opensm.wait_for_log("; first routing", patience);
  lab.sweep();
  lab.safe_tables();
}

TEST(Daemon, SweepsAgainUntilEverySl2VlWriteIsAcknowledged) {
  // On one VL every map is all VL 0, which OpenSM cannot tell from one that was lost.
  tools::Emulator emulator(ring(4));
  const std::string name = emulator.console_name(ring(4).node(SwitchId{2}).guid);
  emulator.console(fmt::format("Error {} 100 23", name));
  tools::SubnetManager& opensm = emulator.start_manager(
      {.plugin_options = "--vls 1", .vls = 8, .config = {"transaction_timeout 20"}});
  for (int sweep = 0; sweep < 2; ++sweep) {
    const tools::Sweep failed = opensm.wait_for_sweep();
    EXPECT_EQ(failed.outcome, Outcome::errors);
    EXPECT_THAT(failed.log,
                HasSubstr("12 SL2VL writes were not acknowledged, the first by \"sw2\""));
  }
  emulator.console(fmt::format("Error {} 0", name));
  EXPECT_TRUE(opensm.resweep().up());
  const Subnet subnet = emulator.read_back().subnet;
  EXPECT_EQ(vls_between_switches(subnet, Sl{5}), 1U);
}

// Makes two switches ignore one attribute, or answer again.
void set_deafness(tools::Emulator& emulator, int percent, int attribute) {
  for (const SwitchId id : {SwitchId{5}, SwitchId{14}}) {
    const std::string name = emulator.console_name(small_dragonfly().node(id).guid);
    emulator.console(fmt::format("Error {} {} {}", name, percent, attribute));
  }
}

// After every sweep no loop stands, and soon only the deaf switches' own pairs are lost.
void expect_cut_off_until_they_answer(tools::Emulator& emulator, tools::SubnetManager& opensm) {
  for (int sweep = 0; sweep < 4; ++sweep) {
    const tools::Sweep failed = opensm.wait_for_sweep(patience);
    EXPECT_EQ(failed.outcome, Outcome::errors);
    EXPECT_THAT(failed.log, HasSubstr("it is cut off from the other switches"));
  }
  set_deafness(emulator, 0, 0);
  const Subnet cut_off = emulator.read_back().subnet;
  EXPECT_FALSE(holds_loop(cut_off));
  for (const ChannelId in : cut_off.fabric.channels_from(SwitchId{5})) {
    if (cut_off.fabric.channel(in).to == SwitchId{14}) continue;
    for (const ChannelId out : cut_off.fabric.channels_from(cut_off.fabric.channel(in).to)) {
      EXPECT_EQ(cut_off.tables.sl2vl[cut_off.fabric.turn_index(in, out)], SlToVl::all(drop_vl));
    }
  }
  EXPECT_LE(examine(cut_off.fabric, cut_off.tables).lost_pairs(), 72U * 71 - 68 * 67);

  EXPECT_THAT(opensm.resweep().log, HasSubstr("every switch answers again"));
  EXPECT_TRUE(opensm.wait_for_sweep(patience).up());
  const Subnet whole = emulator.read_back().subnet;
  EXPECT_EQ(find_fault(whole.fabric, whole.tables).value_or(""), "");
}

const std::vector<std::string> impatient{"transaction_timeout 500", "sweep_interval 0"};

TEST(Daemon, CutsOffASwitchThatMissesAStageOfANewPlan) {
  Lab lab(small_dragonfly(), {.config = impatient});
  set_deafness(lab.emulator, 100, 25);
  lab.options.vls = 1;
  lab.opensm.reconfigure(lab.options);
  lab.opensm.hang_up();
  expect_cut_off_until_they_answer(lab.emulator, lab.opensm);
}

TEST(Daemon, CutsOffASwitchThatTakesNoMapsBeforeLinksAreActivated) {
  tools::Emulator emulator(small_dragonfly());
  set_deafness(emulator, 100, 23);
  expect_cut_off_until_they_answer(emulator, emulator.start_manager({.config = impatient}));
}

void set_deafness(Lab& lab, SwitchId id, int percent, int attribute) {
  const std::string name = lab.emulator.console_name(lab.fabric.node(id).guid);
  lab.emulator.console(fmt::format("Error {} {} {}", name, percent, attribute));
}

// Returns the log of the sweeps that OpenSM makes by itself, one after another.
std::string failed_sweeps(tools::SubnetManager& opensm, int count) {
  std::string log;
  for (int sweep = 0; sweep < count; ++sweep) {
    const tools::Sweep failed = opensm.wait_for_sweep(patience);
    EXPECT_EQ(failed.outcome, Outcome::errors);
    log += failed.log;
  }
  return log;
}

constexpr int lft_attribute = 25;

TEST(Daemon, LetsNoLoopCloseAmongSwitchesThatAreCutOff) {
  Lab lab(make_torus({.geometry = {6, 6}}), {.config = impatient});
  for (const SwitchId id : IdRange<SwitchId>(18, 24)) set_deafness(lab, id, 100, lft_attribute);
  const Guid host = lab.node_guid(hosts_of(lab.fabric)[8]);
  lab.emulator.console("Unlink " + lab.emulator.console_name(host));
  lab.opensm.hang_up();
  EXPECT_THAT(failed_sweeps(lab.opensm, 4), Not(HasSubstr("is possible")));
  for (const SwitchId id : IdRange<SwitchId>(18, 24)) set_deafness(lab, id, 0, 0);
  EXPECT_FALSE(holds_loop(lab.emulator.read_back().subnet));
}

TEST(Daemon, RepairsRoundEachSwitchThatFallsSilent) {
  Lab lab(small_dragonfly(), {.config = impatient});
  const std::vector<EndPortId> hosts = hosts_of(lab.fabric);
  std::size_t silent = 0;
  for (const SwitchId id : {SwitchId{5}, SwitchId{14}}) {
    set_deafness(lab, id, 100, lft_attribute);
    const EndPortId host =
        *std::ranges::find(hosts, SwitchId{static_cast<std::uint16_t>(raw(id) + 1)},
                           [&](EndPortId each) { return lab.fabric.end_port(each).home; });
    lab.emulator.console("Unlink " + lab.emulator.console_name(lab.node_guid(host)));
    lab.opensm.hang_up();
    EXPECT_THAT(failed_sweeps(lab.opensm, 4), Not(HasSubstr("replanned")));
    const Subnet subnet = lab.emulator.read_back().subnet;
    EXPECT_FALSE(holds_loop(subnet));
    // A switch and its host are two LIDs.
    const std::size_t all = subnet.fabric.end_ports().size();
    const std::size_t served = all - 2 * ++silent;
    EXPECT_LE(examine(subnet.fabric, subnet.tables).lost_pairs(),
              all * (all - 1) - served * (served - 1));
  }
}

TEST(Daemon, TakesDownAnOldFenceWithQosOff) {
  Lab lab(small_dragonfly(), {.qos = false, .config = impatient});
  set_deafness(lab, SwitchId{5}, 100, lft_attribute);
  const Guid host = lab.node_guid(hosts_of(lab.fabric)[30]);
  lab.emulator.console("Unlink " + lab.emulator.console_name(host));
  lab.opensm.hang_up();
  EXPECT_THAT(failed_sweeps(lab.opensm, 4), HasSubstr("it is cut off"));
  EXPECT_EQ(lab.opensm.stop(), 0);
  set_deafness(lab, SwitchId{5}, 0, 0);
  EXPECT_TRUE(lab.emulator.start_manager({.qos = false}).wait_for_sweep(patience).up());
  const Subnet subnet = lab.emulator.read_back().subnet;
  for (const ChannelId in : subnet.fabric.channels().ids()) {
    for (const ChannelId out : subnet.fabric.channels_from(subnet.fabric.channel(in).to)) {
      ASSERT_EQ(subnet.tables.sl2vl[subnet.fabric.turn_index(in, out)][Sl{0}], Vl{0});
    }
  }
}

TEST(Daemon, SweepsAgainUntilVlArbitrationIsAcknowledged) {
  Lab lab(small_dragonfly(), {.config = impatient});
  set_deafness(lab, SwitchId{5}, 100, 24);
  lab.options.vls = 4;
  lab.opensm.reconfigure(lab.options);
  lab.opensm.hang_up();
  EXPECT_THAT(failed_sweeps(lab.opensm, 4), HasSubstr("did not acknowledge its VL arbitration"));
  set_deafness(lab, SwitchId{5}, 0, 0);
  lab.sweep();
  lab.safe_tables();
}

TEST(Daemon, KeepsTheLastVerifiedTablesWhenMemoryRunsOut) {
  Lab lab(small_dragonfly(), {.engines = "dragonfly"});
  const std::vector<EndPortId> hosts = hosts_of(lab.fabric);
  lab.ask_sa(lab.join(1, hosts[0]) + lab.join(1, hosts[17]) + lab.join(1, hosts[30]));
  lab.sweep();
  const Tables before = lab.safe_tables().tables;
  int failures = 0;
  for (int allocations = 0;; allocations = allocations * 3 / 2 + 7, ++failures) {
    lab.tell_probe(fmt::format("memory {}", allocations));
    const tools::Sweep sweep = lab.opensm.resweep();
    if (sweep.up()) break;
    ASSERT_THAT(sweep.log,
                HasSubstr("last verified tables stay until the next sweep: out of memory"));
    if (failures % 4 != 0) continue;
    EXPECT_TRUE(lab.safe_tables().tables == before);
    EXPECT_THAT(lab.ask_sa("path 5 60"), testing::ElementsAre(0));
  }
  EXPECT_GT(failures, 3);
  EXPECT_THAT(lab.opensm.log(), Not(HasSubstr("minhop")));
}

TEST(Daemon, LeavesTheFabricUnroutedRatherThanLetMinhopIn) {
  const Lab lab(ring(6), {.engines = "hiry", .files = {{"probe.txt", "memory 20"}}});
  EXPECT_EQ(lab.first_sweep.outcome, Outcome::not_routed);
  EXPECT_THAT(lab.first_sweep.log, HasSubstr("no earlier tables to keep: out of memory"));
  EXPECT_THAT(lab.opensm.log(), Not(HasSubstr("minhop")));
}

TEST(Daemon, LeavesNoLoopWhenStoppedInTheMiddleOfAReroute) {
  Lab lab(small_dragonfly());
  lab.options.vls = 1;
  lab.tell_probe("stop");
  lab.opensm.hang_up();
  lab.opensm.wait_for_log("stopping in the middle of a reroute", patience);
  EXPECT_EQ(lab.opensm.stop(), 0);
  EXPECT_FALSE(holds_loop(lab.emulator.read_back().subnet));
  EXPECT_TRUE(lab.emulator.start_manager().wait_for_sweep().up());
  lab.safe_tables();
}

TEST(Daemon, UnloadsWithoutLeavingMemoryBehind) {
  Lab lab(small_dragonfly());
  EXPECT_GT(lab.plugin_memory(), 0U);
  EXPECT_EQ(lab.opensm.stop(), 0);
  EXPECT_EQ(lab.plugin_memory(), 0U);
}

// Keeps a few cables, switches and hosts down at a time, and a few groups going.
class Soak {
 public:
  Lab lab{small_dragonfly()};

  void random_event() {
    const Fabric& fabric = lab.fabric;
    const auto node_of = [&](EndPortId id) { return fabric.end_port(id).node; };
    const EndPortId host = hosts_[random_.below(hosts_.size())];
    const Channel& channel = fabric.channels().at(random_.below(fabric.channels().size()));
    const std::size_t kind = random_.below(10);
    if (kind < 5 && random_.below(6) < faults_.size()) {
      faults_.erase(faults_.begin() + static_cast<int>(random_.below(faults_.size())));
    } else if (kind < 3) {
      faults_.push_back({{Fabric::node_id(channel.from), channel.from_port}});
    } else if (kind == 3 && channel.from != SwitchId{0}) {
      faults_.push_back(cables_of(Fabric::node_id(channel.from)));
    } else if (kind == 4) {
      faults_.push_back(cables_of(node_of(host)));
    } else if (kind < 9 && reachable_.find_node(lab.node_guid(host))) {
      const int group = 1 + static_cast<int>(random_.below(4));
      lab.ask_sa(lab.join(group, host) + (kind == 8 ? lab.leave(group, host) : ""));
    }
    settle();
  }

  void mend_everything() {
    faults_.clear();
    settle();
  }

  [[nodiscard]] std::size_t resident_kib() const {
    const std::string status = tools::file_text(fmt::format("/proc/{}/status", lab.opensm.pid()));
    return std::stoul(status.substr(status.find("VmRSS:") + 6));
  }

 private:
  [[nodiscard]] std::vector<PortRef> cables_of(NodeId id) const {
    std::vector<PortRef> cables;
    for (const PortNumber port : lab.fabric.node(id).ports.ids()) {
      if (lab.fabric.node(id).ports[port].cabled()) cables.push_back({id, port});
    }
    return cables;
  }

  void settle() {
    std::set<PortRef> down;
    for (const std::vector<PortRef>& fault : faults_) {
      for (const PortRef end : fault) {
        const Port& port = lab.fabric.node(end.node).ports[end.port];
        down.insert(std::min(end, PortRef{port.peer, port.peer_port}));
      }
    }
    for (const PortRef end : down) {
      if (!down_.contains(end)) lab.emulator.unlink(lab.fabric.node(end.node).guid, end.port);
    }
    for (const PortRef end : down_) {
      if (!down.contains(end)) lab.emulator.relink(lab.fabric.node(end.node).guid, end.port);
    }
    down_ = down;
    EXPECT_THAT(lab.sweep(), Not(HasSubstr("laneshift: error: routing failed")));
    reachable_ = lab.safe_tables().fabric;
  }

  Random random_{11};
  std::vector<EndPortId> hosts_ = hosts_of(lab.fabric);
  Fabric reachable_ = lab.fabric;
  std::vector<std::vector<PortRef>> faults_;
  std::set<PortRef> down_;
};

TEST(Daemon, SurvivesASoakOfRandomEventsWithoutGrowing) {
  const char* setting = std::getenv("LANESHIFT_SOAK_EVENTS");
  const int events = setting != nullptr ? std::stoi(setting) : 20;
  constexpr int rounds = 5;
  Soak soak;
  std::vector<std::size_t> resident;
  const std::size_t held_at_first = soak.lab.plugin_memory();
  for (int round = 1; round <= rounds && !HasFailure(); ++round) {
    for (int event = 0; event < events / rounds && !HasFailure(); ++event) soak.random_event();
    soak.mend_everything();
    resident.push_back(soak.resident_kib());
    fmt::print("after {} events the plugin holds {} bytes, and OpenSM {} KiB\n",
               round * (events / rounds), soak.lab.plugin_memory(), resident.back());
    // A repaired routing also keeps the balanced one.
    EXPECT_LT(soak.lab.plugin_memory(), held_at_first * 5 / 2);
  }
  EXPECT_LT(resident.back(), resident.front() + 2048);
}

}  // namespace
}  // namespace laneshift::test
