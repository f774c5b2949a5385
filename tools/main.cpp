#include "tools/commands/commands.hpp"

int main(int argc, char** argv) {
  using namespace laneshift::tools;
  return run_program(argc, argv, LANESHIFT_VERSION, [](Command& program) {
    for (const auto add : {add_route_command, add_check_command, add_trace_command,
                           add_analyze_command, add_inspect_command, add_generate_command,
                           add_emulate_command, add_audit_command, add_doctor_command,
                           add_simulate_command, add_experiment_command, add_benchmark_command}) {
      if (add != nullptr) add(program);
    }
  });
}
