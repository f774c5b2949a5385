// What the tests of emulate, audit and benchmark share.
#pragma once

#include <nlohmann/json.hpp>
#include <sstream>
#include <string>

#include "engine/formats/read.hpp"
#include "engine/formats/write.hpp"
#include "tests/support/run.hpp"
#include "tests/verify/ibdmchk.hpp"

namespace laneshift::test {

inline std::string write_fabric(const ScratchFolder& folder, const Fabric& fabric) {
  std::ostringstream text;
  write_netfile(text, fabric);
  return folder.write("fabric.topo", text.str());
}

inline Subnet read_folder(const std::string& folder) {
  return read_subnet({folder}, [](const std::string&) {});
}

}  // namespace laneshift::test
