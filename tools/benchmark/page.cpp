#include "tools/benchmark/page.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/fabric/names.hpp"
#include "tools/benchmark/cases.hpp"
#include "tools/benchmark/comparisons.hpp"
#include "tools/host/checks.hpp"
#include "tools/host/process.hpp"

namespace laneshift::tools {
namespace {

using Row = std::vector<std::string>;

constexpr std::string_view method = R"(## Method

```sh
laneshift benchmark --results results --out docs/benchmarks.md
```

Each fabric is shuffled, so that names, GUIDs and port numbers give no hints. Each engine then
brings it up once, in a fresh stock OpenSM over a fresh ibsim. Nothing here ran on InfiniBand
hardware. A small event plugin times the routing callbacks and copies the tables from OpenSM's memory.

- **Laneshift** runs on 2 VLs with QoS on. Its time is wall time on all cores, as the plugin logs
  it: reading OpenSM's subnet, routing, verification and handing the tables over. It leaves out
  waiting for switches to answer.
- **Stock engines** use one thread, and are charged only the CPU time of their callbacks, hop tables
  included. lash, dfsssp and nue-8 get 8 VLs; minhop, ftree and nue-1 run with QoS off. "> N" means
  that the engine was stopped after N seconds.
- **Peak load**: with one route for each ordered pair of hosts, the most routes on one channel.
  SHARP nodes count as hosts.
- **Bandwidth**: over 50 random permutations of the hosts, the mean over flows of 1 / (flows on the
  flow's busiest channel).
- **Stretch**: switch hops over all host pairs, divided by the same for shortest paths.
- **L** marks a credit loop between hosts. **S** marks one that appears if applications send on SL 0
  and do not ask the subnet manager for their SL, as UCX and NCCL do. **U** marks undelivered pairs.

`--case` and `--engine` select runs, and `--list` names them. Files given as arguments become more
rows. Runs that the results folder already holds are not repeated, unless `--again` is given.
`--routing-only` ends a stock engine's run once it has routed, which leaves out its bring-up figures.
)";

std::string as_markdown(std::string_view text) {
  std::string escaped;
  for (const char each : printable(text)) {
    if (std::string_view("\\|*_`<>[]&").find(each) != std::string_view::npos) escaped += '\\';
    escaped += each;
  }
  return escaped;
}

std::string section(std::string_view title, std::string_view lead, const std::vector<Row>& rows) {
  if (rows.size() < 2) return "";
  std::string text = fmt::format("\n## {}\n\n{}\n\n", title, lead);
  for (const Row& row : rows) {
    text += fmt::format("| {} |\n", fmt::join(row, " | "));
    if (&row == &rows.front())
      text += fmt::format("|{}|\n", fmt::join(Row(row.size(), "---"), "|"));
  }
  return text;
}

std::string whole(double value) { return with_commas(std::llround(value)); }

std::string three_digits(double value) {
  if (value >= 99.5 || value <= 0) return whole(value);
  return fmt::format("{:.{}f}", value, 2 - static_cast<int>(std::floor(std::log10(value))));
}

std::string shown(const std::string& figure, double value) {
  if (figure.ends_with("_seconds")) return three_digits(value);
  if (figure.ends_with("_bytes")) return whole(value / 1e6);
  return figure == "bandwidth" || figure == "stretch" ? fmt::format("{:.3f}", value) : whole(value);
}

std::string cell(const Result* result, const Row& figures, bool marks) {
  if (result == nullptr) return "";
  const std::string outcome = result->word("outcome");
  if (outcome == "gives_up") return "gives up";
  if (outcome == "crashes") return "crashes";
  if (outcome == "stopped") {
    const bool timed = figures.front() == "routing_seconds";
    return timed ? "> " + whole(result->figure(figures.front()).value_or(0)) : "stopped";
  }
  if (!result->figure(figures.front())) return "";
  Row parts;
  for (const std::string& name : figures)
    parts.push_back(shown(name, result->figure(name).value_or(0)));
  std::string mark = result->word("loop") + (result->figure("undelivered_pairs") > 0.0 ? "U" : "");
  return fmt::format("{}{}", fmt::join(parts, " / "), marks && !mark.empty() ? " " + mark : "");
}

std::vector<Row> by_engine(const std::vector<FabricRow>& fabrics, const Row& figures,
                           bool marks = false) {
  Row engines = stock_engines();
  std::erase_if(engines, [&](const std::string& engine) {
    return std::none_of(fabrics.begin(), fabrics.end(), [&](const FabricRow& row) {
      const Result* result = row.stock_result(engine);
      return result != nullptr && (result->figure(figures.front()) || marks);
    });
  });
  std::vector<Row> rows{{"Fabric", "Laneshift"}};
  rows.front().insert(rows.front().end(), engines.begin(), engines.end());
  for (const FabricRow& fabric : fabrics) {
    Row& row = rows.emplace_back(Row{as_markdown(fabric.title), cell(fabric.ours, figures, marks)});
    for (const std::string& engine : engines) {
      row.push_back(cell(fabric.stock_result(engine), figures, marks));
    }
  }
  return rows;
}

std::vector<Row> target_rows(const Results& results) {
  std::vector<Row> rows{{"Ratio", "Target", "Measured", ""}};
  for (const Target& target : targets(results)) {
    if (!target.ratio) continue;
    rows.push_back({as_markdown(target.what),
                    fmt::format("{} {}", target.at_most ? "≤" : "≥", target.goal),
                    (target.ratio->lower_bound ? "> " : "") + three_digits(target.ratio->value),
                    std::string(target.status())});
  }
  return rows;
}

std::string defeat_section(const Results& results) {
  std::vector<Row> rows{{"Fabric", "Figure", "Laneshift", "Best stock engine"}};
  for (const Defeat& each : defeats(results)) {
    std::string figure = each.figure;
    std::replace(figure.begin(), figure.end(), '_', ' ');
    rows.push_back({as_markdown(each.fabric), figure, shown(each.figure, each.ours),
                    fmt::format("{} ({}{})", shown(each.figure, each.theirs), each.engine,
                                each.loop.empty() ? "" : ", " + each.loop)});
  }
  return section("Where a stock engine wins",
                 "Every such case in the tables of routing time and quality. In quality, engines "
                 "marked L or U do not\ncompete; those marked S do. The costs of bringing a subnet "
                 "up are compared further down.",
                 rows);
}

std::vector<Row> size_rows(const std::vector<FabricRow>& fabrics) {
  std::vector<Row> rows{{"Fabric", "Case", "Switches", "Hosts", "Laneshift's engine"}};
  for (const FabricRow& fabric : fabrics) {
    const Result* any = fabric.ours != nullptr ? fabric.ours : fabric.stock.front();
    rows.push_back({as_markdown(fabric.title), "`" + fabric.name + "`",
                    whole(any->figure("switches").value_or(0)),
                    whole(any->figure("hosts").value_or(0)),
                    fabric.ours != nullptr ? fabric.ours->word("routed_by") : ""});
  }
  return rows;
}

std::vector<Row> other_rows(const Results& results) {
  std::vector<Row> rows{{"Measurement", "Figure"}};
  const auto add = [&](const char* name, const char* figure, const char* what, const char* unit) {
    const Result* result = results.find(name, "offline");
    if (result == nullptr) result = results.find(name, "dragonfly");
    if (result == nullptr || !result->figure(figure)) return;
    const bool stopped =
        result->figure("ibdmchk_stopped") == 1.0 && figure == std::string("ibdmchk_seconds");
    rows.push_back({what, (stopped ? "> " : "") + shown(figure, *result->figure(figure)) + unit});
  };
  add("dragonfly-h6", "reroute_seconds", "h=6 in OpenSM: a reroute round one cable", " s");
  add("offline-h6", "routing_seconds", "h=6: routing and verification", " s");
  add("offline-h10", "routing_seconds", "h=10 (4,020 switches, 44,220 LIDs): the same", " s");
  add("offline-h10", "one_thread_seconds", "h=10: the same on one thread", " s");
  add("offline-h10", "copy_seconds", "h=10: copying its tables once, the limit for any engine",
      " s");
  add("offline-h10", "command_seconds", "h=10: all of `laneshift route`, from a file", " s");
  add("offline-h10", "peak_memory_bytes", "h=10: that command's peak memory", " MB");
  add("offline-h10", "table_bytes", "h=10: its LFTs and SL2VL maps", " MB");
  add("offline-random-512", "routing_seconds", "hiry, 512 switches of degree 17, 3,072 hosts",
      " s");
  add("offline-random-2000", "routing_seconds", "hiry, 2,000 switches of degree 17, 40,000 hosts",
      " s");
  add("check-h6", "check_seconds", "`laneshift check` on the h=6 dumps", " s");
  add("check-h6", "ibdmchk_seconds", "`ibdmchk -a` on the same", " s");
  add("simulator", "packet_hops_per_second",
      "Simulator, h=4, uniform traffic at half load, one core", " packet-hops/s");
  return rows;
}

std::string largest_sentence(const std::vector<FabricRow>& fabrics) {
  const FabricRow* largest = nullptr;
  for (const FabricRow& row : fabrics) {
    if (row.ours == nullptr || !row.name.starts_with("dragonfly-h")) continue;
    if (largest == nullptr || row.ours->figure("hosts") > largest->ours->figure("hosts"))
      largest = &row;
  }
  if (largest == nullptr) return "";
  return fmt::format("\nThe largest dragonfly brought up under ibsim: {}.", largest->title);
}

}  // namespace

std::string benchmark_page(const Results& results) {
  std::set<std::string> hosts;
  for (const Result& result : results.all()) hosts.insert(as_markdown(result.word("host")));
  const std::vector<FabricRow> fabrics = fabric_rows(results);
  return fmt::format("# Benchmarks\n\n`laneshift benchmark` wrote this page. Host: {}.\n\n{}",
                     hosts.empty() ? "none yet" : fmt::to_string(fmt::join(hosts, "; ")), method) +
         section("Routing time", "Seconds in the routing callbacks.",
                 by_engine(fabrics, {"routing_seconds"})) +
         section("Quality", "Peak load (lower is better) / bandwidth (higher is better) / stretch.",
                 by_engine(fabrics, {"peak_load", "bandwidth", "stretch"}, true)) +
         section("Speed targets", "Each is a ratio of two measurements on the same host.",
                 target_rows(results)) +
         defeat_section(results) +
         section(
             "Bringing the subnet up",
             "Seconds from OpenSM's start to SUBNET UP / MADs sent / OpenSM's peak memory in MB."
             "\nWith QoS on, OpenSM sends a MAD for each pair of ports of each switch, so "
             "Laneshift sends more\nthan an engine that runs with QoS off. The seconds are "
             "mostly ibsim's, and say little about hardware." +
                 largest_sentence(fabrics),
             by_engine(fabrics, {"subnet_up_seconds", "mads_sent", "peak_memory_bytes"})) +
         section("Large fabrics, the checker and the simulator",
                 "Offline routing times are the best of up to three runs.", other_rows(results)) +
         section("The fabrics", "The name is for `--case`.", size_rows(fabrics));
}

std::string describe_host() {
  const std::string cpus = file_text("/proc/cpuinfo");
  const std::size_t label = cpus.find("model name");
  const std::size_t start = label == std::string::npos ? cpus.size() : cpus.find(": ", label) + 2;
  const std::string model = cpus.substr(start, cpus.find('\n', start) - start);
  const double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  return fmt::format("{}{}{}, {:.0f} GiB, {}", model, model.empty() ? "" : ", ",
                     counted(Execution{}.workers(1U << 16), "core"), memory / (1U << 30),
                     opensm_version("opensm").value_or("no OpenSM"));
}

}  // namespace laneshift::tools
