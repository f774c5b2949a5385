// What `laneshift doctor` looks at. Nothing here changes the host or sends a packet.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace laneshift::tools {

struct HostCheck {
  enum class Result : std::uint8_t { ok, note, warning, failed };
  std::string name;
  Result result;
  std::string message;
  std::string config_line{};  ///< The line of opensm.conf that would mend it, if one would.
};
using HostChecks = std::vector<HostCheck>;

/// Such as "OpenSM 3.3.23"; empty if the program is missing or is no OpenSM.
[[nodiscard]] std::optional<std::string> opensm_version(const std::string& opensm);

/// Whether this OpenSM's loader finds the plugin, and the plugin was built for `version`.
[[nodiscard]] HostCheck check_plugin(const std::string& opensm, const std::string& version);

/// Checks the settings as this OpenSM reads them from the file, which need not exist.
[[nodiscard]] HostChecks check_configuration(const std::string& opensm,
                                             const std::filesystem::path& file);

struct LocalPort {
  std::string adapter;
  int number = 1;
  bool infiniband = true;
  std::string state = "Active";  ///< Down, Init, Armed or Active; empty if it cannot be read.
  int vls = 0;                   ///< Data VLs that it supports.
};

/// Asks libibverbs.
[[nodiscard]] std::vector<LocalPort> local_ports();
[[nodiscard]] HostChecks check_ports(const std::vector<LocalPort>& ports);

}  // namespace laneshift::tools
