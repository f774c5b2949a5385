// libFuzzer's entry for every reader, since a file's content picks its reader. The input is read
// together with the files that LANESHIFT_FUZZ_WITH lists, separated by colons. A reader may refuse
// it with an InputError. Anything else that it throws, or a result that breaks a promise, is a bug.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/fabric/error.hpp"
#include "engine/formats/groups_file.hpp"
#include "engine/formats/read.hpp"
#include "engine/formats/write.hpp"

namespace {

using namespace laneshift;
using Paths = std::vector<std::filesystem::path>;

void require(bool promise) {
  if (!promise) std::abort();
}

std::filesystem::path as_file(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0);
  require(pwrite(file, bytes.data(), bytes.size(), 0) == static_cast<ssize_t>(bytes.size()));
  return "/proc/self/fd/" + std::to_string(file);
}

Paths companions() {
  const char* list = std::getenv("LANESHIFT_FUZZ_WITH");
  std::istringstream names(list == nullptr ? "" : list);
  Paths paths;
  for (std::string name; std::getline(names, name, ':');) paths.emplace_back(name);
  return paths;
}

// A message may quote the input, but must not let it drive a terminal.
void check_message(const std::string& message) {
  for (const char letter : message) require(static_cast<unsigned char>(letter) >= ' ');
}

void check_tables(const Subnet& subnet) {
  const auto& [fabric, tables] = subnet;
  require(tables.lfts.top_lid() == fabric.top_lid() && tables.sl2vl.size() == fabric.turn_count() &&
          tables.end_port_sl2vl.size() == fabric.end_ports().size());
  for (const auto& [lid, group] : tables.multicast) {
    require(raw(lid) >= first_multicast_lid);
    for (const auto& [at, ports] : group.ports) require(raw(ports.back()) < fabric.port_slots(at));
  }
  for (const Gap& gap : tables.gaps) {
    require(gap.at == none<SwitchId> || raw(gap.at) < fabric.switch_count());
  }
}

void check_netfile_of(const Fabric& fabric) {
  std::ostringstream out;
  write_netfile(out, fabric);
  try {
    const Fabric back = read_fabric(as_file(out.str()), {});
    require(back.channels().size() == fabric.channels().size() &&
            back.end_ports().size() == fabric.end_ports().size() &&
            back.top_lid() == fabric.top_lid());
  } catch (const InputError& error) {
    throw std::logic_error(error.what());
  }
}

template <class Read>
void allow_refusal(Read read) {
  try {
    read();
  } catch (const InputError& error) {
    check_message(error.what());
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const Paths with = companions();
  const std::filesystem::path input = as_file({reinterpret_cast<const char*>(data), size});
  Paths paths = with;
  paths.push_back(input);
  allow_refusal([&] { check_tables(read_subnet(paths, check_message)); });
  if (with.empty()) {
    allow_refusal([&] { require(!read_groups_file(input).empty()); });
    allow_refusal([&] { check_netfile_of(read_fabric(input, check_message)); });
  }
  return 0;
}
