#include <fmt/core.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "tools/commands/commands.hpp"
#include "tools/host/locations.hpp"
#include "tools/live/audit_options.hpp"
#include "tools/live/query_port.hpp"

namespace laneshift::tools {
namespace {

struct Options {
  PortOptions port;
  AuditOptions audit;
};

ExitCode audit(const Options& options, Console& console) {
  require_folder_of(options.audit.html);
  const PortOptions port = choose_port(options.port);
  const LiveSubnet live =
      read_live_subnet(port, options.audit.scope, {.progress = console.progress()});
  return report_audit(live, options.audit,
                      fmt::format("Read through port {} of {}\n", port.port, port.adapter),
                      {{"adapter", port.adapter}, {"port", port.port}}, console);
}

}  // namespace

void add_audit_command(Command& program) {
  const auto options = std::make_shared<Options>();
  Command command = program.subcommand(
      "audit", "Read the tables of a running fabric, under any engine, and check them",
      "It only ever asks: nothing is written to the fabric. It needs the right to use\n"
      "/dev/infiniband/umad*, which usually means root.\n\n"
      "Examples:\n"
      "  laneshift audit\n"
      "  laneshift audit -C mlx5_1 -P 1 --out tables --html audit.html\n"
      "  laneshift audit --path-sls never --json");
  PortOptions& port = options->port;
  command.option("-C,--ca", port.adapter, "The local adapter; by default the first that is active")
      .value_name("NAME");
  command.option("-P,--port", port.port, "Its port; by default the first that is active")
      .range(0, max_port_number);
  command.option("-t,--timeout", port.timeout_ms, "Milliseconds to wait for each answer")
      .range(1, 600000)
      .show_default();
  command.option("--retries", port.retries, "How often to ask again").range(0, 100).show_default();
  command.option("-o,--outstanding", port.outstanding, "Queries in flight")
      .range(1, 64)
      .show_default();
  command.option("-y,--m-key", port.m_key, "The M_Key, if the subnet manager has set one")
      .value_name("KEY");
  add_audit_options(command, options->audit);
  command.action([options](Console& console) { return audit(*options, console); });
}

}  // namespace laneshift::tools
