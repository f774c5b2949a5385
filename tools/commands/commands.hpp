// The subcommands, a file each.
#pragma once

#include "tools/cli/command_line.hpp"

namespace laneshift::tools {

[[gnu::weak]] void add_route_command(Command& program);
[[gnu::weak]] void add_check_command(Command& program);
[[gnu::weak]] void add_trace_command(Command& program);
[[gnu::weak]] void add_analyze_command(Command& program);
[[gnu::weak]] void add_inspect_command(Command& program);
[[gnu::weak]] void add_generate_command(Command& program);
[[gnu::weak]] void add_emulate_command(Command& program);
[[gnu::weak]] void add_audit_command(Command& program);
[[gnu::weak]] void add_doctor_command(Command& program);
[[gnu::weak]] void add_simulate_command(Command& program);
[[gnu::weak]] void add_experiment_command(Command& program);
[[gnu::weak]] void add_benchmark_command(Command& program);

}  // namespace laneshift::tools
