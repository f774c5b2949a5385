#include "tests/verify/ibdmchk.hpp"

#include <filesystem>
#include <stdexcept>

#include "tests/support/run.hpp"

namespace laneshift::test {

bool ibdmchk_finds_loop(const std::string& folder, const std::vector<std::string>& more) {
  std::vector<std::string> command{"ibdmchk",
                                   "-s",
                                   folder + "/opensm-subnet.lst",
                                   "-f",
                                   folder + "/opensm.fdbs",
                                   "-m",
                                   folder + "/opensm.mcfdbs"};
  if (const std::string maps = folder + "/opensm-sl2vl.dump"; std::filesystem::exists(maps)) {
    command.insert(command.end(), {"-d", maps});
  }
  command.insert(command.end(), more.begin(), more.end());
  // It crashes after its verdict, so only its words count.
  const std::string words = run(command).out;
  if (words.find("Found credit loop on") != std::string::npos) return true;
  if (words.find("no credit loops found") != std::string::npos) return false;
  throw std::runtime_error("ibdmchk gave no verdict:\n" + words);
}

}  // namespace laneshift::test
