#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>
#include <nlohmann/json.hpp>

#include "engine/fabric/error.hpp"
#include "engine/fabric/names.hpp"
#include "tools/commands/commands.hpp"
#include "tools/host/checks.hpp"

namespace laneshift::tools {
namespace {

using enum HostCheck::Result;
constexpr std::string_view usual_config = "/etc/opensm/opensm.conf";

struct Options {
  std::string opensm = "opensm";
  std::string config{usual_config};
};

std::string_view to_string(HostCheck::Result result) {
  return std::array{"ok", "note", "warning", "failed"}.at(raw(result));
}

HostChecks run_checks(const Options& options) {
  if (options.config != usual_config && !std::filesystem::exists(options.config)) {
    throw InputError(fmt::format("{}: no such file", printable(options.config)));
  }
  HostChecks checks;
  const auto add = [&](const HostChecks& more) {
    checks.insert(checks.end(), more.begin(), more.end());
  };
  if (const std::optional<std::string> version = opensm_version(options.opensm)) {
    add({{"opensm", ok, printable(*version)}, check_plugin(options.opensm, *version)});
    add(check_configuration(options.opensm, options.config));
  } else {
    add({{"opensm", failed,
          fmt::format("found no OpenSM at {}; install it, or name it with --opensm",
                      printable(options.opensm))}});
  }
  add(check_ports(local_ports()));
  return checks;
}

ExitCode doctor(const Options& options, Console& console) {
  const HostChecks checks = run_checks(options);
  const auto failures = std::count_if(
      checks.begin(), checks.end(), [](const HostCheck& check) { return check.result == failed; });
  std::vector<std::string> lines;
  for (const HostCheck& check : checks) {
    if (!check.config_line.empty()) lines.push_back(check.config_line);
  }
  if (console.json()) {
    Json list = Json::array();
    for (const HostCheck& check : checks) {
      list.push_back(
          {{"name", check.name}, {"result", to_string(check.result)}, {"message", check.message}});
    }
    console.print_json({{"passed", failures == 0}, {"checks", list}, {"lines_to_add", lines}});
  } else {
    for (const HostCheck& check : checks) {
      console.print(fmt::format("{:<8} {}\n", to_string(check.result), check.message));
    }
    if (!lines.empty())
      console.print(fmt::format("\nAdd to the end of {}:\n", printable(options.config)));
    for (const std::string& line : lines) console.print(fmt::format("  {}\n", line));
    console.print(failures == 0
                      ? "\nThis host is ready.\n"
                      : fmt::format("\nNot ready: {} failed.\n", counted(failures, "check")));
  }
  return failures == 0 ? ExitCode::good : ExitCode::fault;
}

}  // namespace

void add_doctor_command(Command& program) {
  const auto options = std::make_shared<Options>();
  Command command = program.subcommand(
      "doctor", "Check that this host's OpenSM is ready to route with Laneshift",
      "It changes nothing, and prints the lines that opensm.conf lacks. Options on OpenSM's\n"
      "command line, which override the file, are not seen.\n\n"
      "Examples:\n"
      "  laneshift doctor\n"
      "  laneshift doctor --config new-opensm.conf --opensm /opt/opensm/sbin/opensm");
  command.option("--config", options->config, "OpenSM's configuration")
      .value_name("FILE")
      .show_default();
  command.option("--opensm", options->opensm, "The OpenSM program").value_name("PROGRAM");
  command.action([options](Console& console) { return doctor(*options, console); });
}

}  // namespace laneshift::tools
