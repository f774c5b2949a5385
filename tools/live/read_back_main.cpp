// laneshift-read-back FILE PATH_SLS ARBITRATION: what Emulator::read_back runs under ibsim's
// library, which has to be loaded when a process starts. It opens ibsim's adapter and no other.
#include <cstdio>
#include <exception>
#include <fstream>
#include <string>

#include "tools/live/handover.hpp"

int main(int argc, char** argv) {
  using namespace laneshift::tools;
  try {
    if (argc != 4) throw std::invalid_argument("this program is a part of `laneshift emulate`");
    const ReadScope scope{.path_sls = static_cast<AskPathSls>(std::stoi(argv[2])),
                          .arbitration = std::stoi(argv[3]) != 0};
    // ibsim blocks once more packets wait than its sockets hold.
    const PortOptions port{.adapter = "ibsim0", .timeout_ms = 10000, .outstanding = 8};
    std::ofstream file;
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.open(argv[1], std::ios::binary);
    send_subnet(file, read_live_subnet(port, scope, {}));
    file.close();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
