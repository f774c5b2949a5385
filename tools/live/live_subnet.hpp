// Reads a running subnet through a local port. Every packet that it sends is a Get.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/fabric/parallel.hpp"
#include "engine/fabric/tables.hpp"

namespace laneshift::tools {

enum class AskPathSls : std::uint8_t {
  never,
  if_they_matter,  ///< Not if all SLs are mapped alike, or the tables are safe on any SL.
  always,
};

/// What to read beyond the topology, LFTs, SL2VL maps and MFTs.
struct ReadScope {
  /// One query to the SA for each pair of an end port and a LID, and for each multicast group.
  AskPathSls path_sls = AskPathSls::never;
  bool arbitration = true;
};

/// The local port, and how to use it.
struct PortOptions {
  std::string adapter{};  ///< Empty for the first with an active port.
  int port = 0;           ///< 0 for the first active one.
  int timeout_ms = 1000;
  int retries = 2;
  int outstanding = 4;  ///< Queries in flight.
  std::uint64_t m_key = 0;
};

struct LiveSubnet {
  Subnet subnet;  ///< Whatever did not answer is in its tables' gaps.
  std::vector<std::string> warnings;
};

/// Throws InputError if the port cannot be opened.
[[nodiscard]] LiveSubnet read_live_subnet(const PortOptions& port, const ReadScope& scope,
                                          const Execution& execution);

}  // namespace laneshift::tools
