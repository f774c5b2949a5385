#include "tools/cli/command_line.hpp"

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <type_traits>
#include <utility>

#include "engine/fabric/error.hpp"

namespace laneshift::tools {

struct Invocation {
  std::function<ExitCode(Console&)> chosen;
};

Option Option::required() { return Option(option_->required()); }
Option Option::value_name(const std::string& name) { return Option(option_->type_name(name)); }
Option Option::show_default() { return Option(option_->capture_default_str()); }

Option Option::range(double lowest, double highest) {
  const auto check = [=](const std::string& text) {
    double value = 0;
    const bool inside =
        CLI::detail::lexical_cast(text, value) && lowest <= value && value <= highest;
    return inside ? "" : fmt::format("must be from {} to {}, not {}", lowest, highest, text);
  };
  return Option(option_->check(check));
}

Option Option::choices(const std::vector<std::string>& allowed) {
  const CLI::Validator is_allowed = CLI::IsMember(allowed).description("");
  return Option(option_->check(is_allowed)->type_name(fmt::to_string(fmt::join(allowed, "|"))));
}

Option Option::comma_separated() {
  return Option(option_->delimiter(',')->allow_extra_args(false));
}

Command Command::subcommand(const std::string& name, const std::string& summary,
                            const std::string& footer) {
  app_->require_subcommand(0, 1);
  return {app_->add_subcommand(name, summary)->footer(footer), invocation_};
}

template <class T>
Option Command::option(const std::string& name, T& target, const std::string& help) {
  CLI::Option* const added = app_->add_option(name, target, help);
  const char* const value_name = added->get_type_name() == "TEXT" ? "NAME" : "N";
  return Option(added->type_name(added->get_positional() ? "" : value_name));
}

template Option Command::option(const std::string&, std::string&, const std::string&);
template Option Command::option(const std::string&, int&, const std::string&);
template Option Command::option(const std::string&, std::uint64_t&, const std::string&);
template Option Command::option(const std::string&, double&, const std::string&);
template Option Command::option(const std::string&, std::optional<std::string>&,
                                const std::string&);
template Option Command::option(const std::string&, std::optional<int>&, const std::string&);
template Option Command::option(const std::string&, std::optional<std::uint64_t>&,
                                const std::string&);
template Option Command::option(const std::string&, std::optional<double>&, const std::string&);
template Option Command::option(const std::string&, std::vector<std::string>&, const std::string&);
template Option Command::option(const std::string&, std::vector<int>&, const std::string&);
template Option Command::option(const std::string&, std::vector<double>&, const std::string&);

void Command::flag(const std::string& name, bool& target, const std::string& help) {
  app_->add_flag(name, target, help);
}

void Command::parsed_option(const std::string& name, const std::string& value_name,
                            const std::string& help,
                            const std::function<void(const std::string&)>& parse) {
  if (value_name.empty()) {
    app_->add_flag_callback(
        name, [parse] { parse(""); }, help);
  } else {
    app_->add_option_function<std::string>(name, parse, help)->type_name(value_name);
  }
}

void Command::action(std::function<ExitCode(Console&)> run) {
  app_->add_flag("--json")->description("Print the result as JSON");
  app_->callback([invocation = invocation_, run = std::move(run)] { invocation->chosen = run; });
}

namespace {

ExitCode parse_and_run(CLI::App& app, int argc, char** argv, const Invocation& invocation,
                       Console& console) {
  const auto fail = [&](ExitCode code, const std::string& message) {
    console.error(message);
    return code;
  };
  try {
    app.parse(argc, argv);
    if (invocation.chosen) return invocation.chosen(console);
    fmt::print(stderr, "{}", app.help());
    return fail(ExitCode::bad_input, "name one of the subcommands above");
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitCode::good;
  } catch (const CLI::ParseError& error) {
    return fail(ExitCode::bad_input, fmt::format("{} (see --help)", error.what()));
  } catch (const InputError& error) {
    return fail(ExitCode::bad_input, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(ExitCode::bad_input,
                fmt::format("{}: {}", error.path1().string(), error.code().message()));
  } catch (const std::bad_alloc&) {
    return fail(ExitCode::fault, "out of memory");
  } catch (const std::exception& error) {
    return fail(ExitCode::fault, error.what());
  }
}

}  // namespace

int run_program(int argc, char** argv, const std::string& version,
                const std::function<void(Command&)>& add_commands) {
  CLI::App app("Deadlock-free routing for InfiniBand dragonflies and irregular fabrics.",
               "laneshift");
  app.get_formatter()->label("REQUIRED", "");
  app.set_version_flag("--version", "laneshift " + version);
  app.footer(
      "Examples:\n"
      "  ibnetdiscover > fabric.topo\n"
      "  laneshift route fabric.topo --out tables\n"
      "  laneshift check tables\n\n"
      "Each subcommand has --help. Exit status: 0 for good, 1 for a fault in the fabric or its\n"
      "tables, 2 for bad input or usage.");
  Invocation invocation;
  Command program(&app, &invocation);
  add_commands(program);

  // Looked for by hand, so that a usage error is reported as JSON too.
  Console console(std::find(argv, argv + argc, std::string_view("--json")) != argv + argc);
  const ExitCode code = parse_and_run(app, argc, argv, invocation, console);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    std::perror("laneshift: cannot write the result");
    return static_cast<int>(ExitCode::bad_input);
  }
  return static_cast<int>(code);
}

}  // namespace laneshift::tools
