#include <memory>
#include <nlohmann/json.hpp>

#include "tools/analysis/input.hpp"
#include "tools/analysis/verdict_output.hpp"
#include "tools/commands/commands.hpp"

namespace laneshift::tools {
namespace {

struct Arguments {
  std::vector<std::string> inputs;
  bool strict = false;
  int sl = 0;
  int threads = 0;
};

ExitCode check(const Arguments& arguments, Console& console) {
  const auto [fabric, tables] = load_subnet(arguments.inputs, console);
  const Verdicts verdicts =
      judge(fabric, tables, {arguments.threads, console.progress()}, static_cast<Sl>(arguments.sl));
  if (console.json()) {
    console.print_json(verdicts_json(fabric, verdicts, arguments.strict));
  } else {
    console.print(verdicts_text(fabric, verdicts, arguments.strict));
  }
  return exit_code(verdicts, arguments.strict);
}

}  // namespace

void add_check_command(Command& program) {
  Command command = program.subcommand(
      "check", "Check any engine's tables for lost packets and credit loops",
      "Gives five verdicts, each adding traffic to the last: hosts on the SLs that the SA gives;\n"
      "multicast; SHARP nodes; hosts on any SL; switch LIDs. Exits 1 unless the first three are\n"
      "safe.\n\n"
      "Examples:\n"
      "  laneshift check tables\n"
      "  laneshift check /var/log --strict\n"
      "  dump_fts | laneshift check fabric.topo -");
  const auto arguments = std::make_shared<Arguments>();
  command
      .option("input", arguments->inputs,
              "A folder of dumps, or a topology and its tables as files; - is standard input")
      .required()
      .value_name("DIR|FILE");
  command.flag("--strict", arguments->strict, "Exit 1 unless all five verdicts are safe");
  command.option("--sl", arguments->sl, "The SL of paths and groups that the tables give none")
      .range(0, sl_count - 1)
      .value_name("N")
      .show_default();
  add_threads_option(command, arguments->threads);
  command.action([arguments](Console& console) { return check(*arguments, console); });
}

}  // namespace laneshift::tools
