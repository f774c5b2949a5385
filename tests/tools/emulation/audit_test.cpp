// audit only ever runs here as a client of the test's own ibsim.
#include <gmock/gmock.h>

#include "engine/topology/changes.hpp"
#include "engine/topology/generators.hpp"
#include "engine/verify/verify.hpp"
#include "tests/tools/emulation/commands.hpp"
#include "tools/emulation/emulator.hpp"
#include "tools/emulation/engines.hpp"

namespace laneshift::test {
namespace {

using namespace tools;
using nlohmann::json;
using testing::HasSubstr;

class Audit : public testing::Test {
 protected:
  SubnetManager& bring_up(const std::string& engine, const std::vector<std::string>& config = {},
                          const std::map<std::string, std::string>& files = {}) {
    ManagerOptions options = options_for_engine(engine);
    options.config.insert(options.config.end(), config.begin(), config.end());
    options.files = files;
    if (engine == "updn") options = with_root(options, emulator.default_node());
    options.config.emplace_back("sweep_interval 0");
    SubnetManager& opensm = emulator.start_manager(options);
    EXPECT_EQ(why_not_routed_by(engine, opensm.wait_for_sweep()), std::nullopt);
    return opensm;
  }
  Finished audit(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {build_root() / "tools/laneshift", "audit"});
    return emulator.run_client(arguments, {.node = fabric.nodes().back().guid});
  }

  Fabric fabric = shuffle(make_dragonfly({.h = 2}), 7);
  Emulator emulator{fabric};
  ScratchFolder folder;
  std::string tables = folder / "tables";
};

struct Expected {
  const char* engine;
  bool loops_on_given_sls;
  bool loops_on_sl_0;
};

void PrintTo(const Expected& expected, std::ostream* out) { *out << expected.engine; }

class AuditOfStockEngine : public Audit, public testing::WithParamInterface<Expected> {};

TEST_P(AuditOfStockEngine, AgreesWithIbdmchk) {
  const auto [engine, loops_on_given_sls, loops_on_sl_0] = GetParam();
  bring_up(engine);
  const Finished outcome = audit({"--path-sls", "always", "--out", tables, "--json"});
  const json result = json::parse(outcome.out);
  const json& hosts = result.at("verdicts").at(0);
  EXPECT_EQ(outcome.status, loops_on_given_sls ? 1 : 0);
  EXPECT_EQ(hosts["undelivered_pairs"], 0);
  EXPECT_EQ(!hosts["credit_loop"].is_null(), loops_on_given_sls);
  EXPECT_EQ(ibdmchk_finds_loop(tables, {"-c", tables + "/laneshift-path-sl.dump"}),
            loops_on_given_sls);
  EXPECT_EQ(json::parse(run_laneshift({"check", tables, "--json"}).out)["verdicts"],
            result["verdicts"]);

  Subnet saved = read_folder(tables);
  saved.tables.path_sls.reset();
  const Scope on_sl_0{.talkers = Talkers::hosts, .unicast_sls = SlChoice::given};
  EXPECT_EQ(find_credit_loop(saved.fabric, saved.tables, on_sl_0).has_value(), loops_on_sl_0);
  EXPECT_EQ(ibdmchk_finds_loop(tables, {}), loops_on_sl_0);
}

// Away from trees, even the tables of updn can hold a loop.
INSTANTIATE_TEST_SUITE_P(Dragonfly, AuditOfStockEngine,
                         testing::Values(Expected{"minhop", true, true},
                                         Expected{"updn", true, true},
                                         Expected{"lash", false, true},
                                         Expected{"dfsssp", false, true},
                                         Expected{"nue", false, true}));

TEST_F(Audit, SaysThatDfssspNeedsItsSls) {
  bring_up("dfsssp");
  const Finished asked = audit({"--html", folder / "page.html"});
  EXPECT_EQ(asked.status, 0);
  EXPECT_THAT(asked.out, HasSubstr("not safe for senders that do not use the SA's SL"));
  EXPECT_THAT(read_file(folder / "page.html"), HasSubstr("<svg"));
  EXPECT_EQ(audit({"--strict"}).status, 1);
  EXPECT_EQ(json::parse(audit({"--path-sls", "never", "--json"}).out)["path_sls_needed"], true);
}

TEST_F(Audit, ReadsMulticastGroupsWithTheirSl) {
  SubnetManager& opensm = bring_up("dragonfly");
  std::vector<std::string> joins{build_root() / "tests/plugin/sa-client"};
  std::vector<EndPortId> members;
  for (const SwitchId id : {SwitchId{0}, SwitchId{17}, SwitchId{35}}) {
    members.push_back(fabric.end_ports_of(id)[1]);
    joins.insert(joins.end(),
                 {"join", "1", std::to_string(raw(fabric.port(members.back()).guid)), "1", "5"});
  }
  const Finished joined = emulator.run_client(joins, {.node = fabric.nodes().back().guid});
  ASSERT_EQ(joined.status, 0) << joined.out << joined.err;
  ASSERT_TRUE(opensm.resweep().up());
  EXPECT_EQ(audit({"--path-sls", "always", "--strict", "--out", tables}).status, 0);
  const Tables saved = read_folder(tables).tables;
  ASSERT_EQ(saved.multicast.size(), 1U);
  const MulticastGroup& group = saved.multicast.begin()->second;
  EXPECT_EQ(group.sl, Sl{5});
  for (const EndPortId id : members) {
    EXPECT_THAT(group.ports.at(fabric.end_port(id).home),
                testing::Contains(fabric.end_port(id).home_port));
  }
}

TEST_F(Audit, SparesTheSaIfAnySlIsSafe) {
  bring_up("dragonfly");
  const json result = json::parse(audit({"--strict", "--json", "-C", "ibsim0", "-P", "1"}).out);
  EXPECT_EQ(result["passed"], true);
  EXPECT_EQ(result["path_sls_known"], false);
}

TEST_F(Audit, ASilentSwitchIsUnknownAlsoInTheSavedFolder) {
  bring_up("dragonfly");
  emulator.console("Error " + emulator.console_name(emulator.default_node()) + " 100 0x19");
  const Finished outcome = audit({"--out", tables, "--json"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(json::parse(outcome.out)["verdicts"][0]["safety"], "unknown");
  EXPECT_THAT(outcome.out, HasSubstr("did not answer a query for its LFT"));
  EXPECT_EQ(run_laneshift({"check", tables}).status, 1);
}

TEST_F(Audit, DoesNotPassIfTheSitesSlIsDropped) {
  bring_up("dragonfly", {"qos_sl2vl 0,15,0,0,0,0,0,0,0,0,0,0,0,0,0,0"},
           {{"qos-policy.conf",
             "qos-levels\nqos-level\nname: DEFAULT\nsl: 1\nend-qos-level\nend-qos-levels\n"}});
  const Finished outcome = audit({});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("no path to any other host for 72"));
}

TEST_F(Audit, SaysSoIfTheSaIsGone) {
  bring_up("dfsssp").stop();
  const Finished outcome = audit({"--json"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("subnet administrator does not answer"));
}

TEST_F(Audit, SendsNothingButGets) {
  bring_up("lash").process().signal(SIGSTOP);
  // At this level ibsim dumps each packet. Its first line starts with the versions, class and
  // method.
  emulator.console("Verbose 3");
  const std::size_t before = file_text(emulator.folder() / "ibsim.out").size();
  audit({"--path-sls", "never"});
  std::istringstream dump(file_text(emulator.folder() / "ibsim.out", before));
  std::size_t packets = 0;
  for (std::string line; std::getline(dump, line);) {
    if (!line.ends_with("--- packet ---") || !std::getline(dump, line)) continue;
    ASSERT_EQ(line.substr(0, 9), "0181 0101");
    ++packets;
  }
  EXPECT_GT(packets, fabric.turn_count() / 2);
}

TEST_F(Audit, NamesTheAdaptersIfTheChosenOneIsAbsent) {
  const Finished outcome = audit({"--ca", "mlx5_9"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("adapters are ibsim0"));
}

}  // namespace
}  // namespace laneshift::test
