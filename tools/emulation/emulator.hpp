// A fabric in ibsim, for stock OpenSM and the InfiniBand tools to run on.
//
//   Emulator emulator(fabric);
//   SubnetManager& opensm = emulator.start_manager({.engines = "hiry,no_fallback"});
//   opensm.wait_for_sweep();
//   emulator.unlink(switch_guid, PortNumber{5});
//   opensm.resweep();
//   const Subnet subnet = emulator.read_back().subnet;
//
// All files are in one private folder, and all programs end with the Emulator. None of them can
// use a real adapter, whether or not ibsim's library gets loaded into it.
#pragma once

#include <filesystem>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/fabric/fabric.hpp"
#include "tools/emulation/subnet_manager.hpp"
#include "tools/host/process.hpp"
#include "tools/live/live_subnet.hpp"

namespace laneshift::tools {

struct ClientOptions {
  /// Where it runs: a switch, or port 1 of an adapter. By default at Emulator::default_node().
  std::optional<Guid> node{};
  Seconds limit{600};
};

class Emulator {
 public:
  /// Returns once ibsim is ready. Ports start with the fabric's LIDs, which OpenSM keeps if they
  /// suit its LMC. An adapter's port GUID becomes its node GUID plus the port number.
  explicit Emulator(const Fabric& fabric, Progress progress = {});

  /// Returns at once: see SubnetManager::wait_for_sweep. Several may run, each on its own node.
  SubnetManager& start_manager(const ManagerOptions& options = {});

  /// Runs a command of ibsim's console, and returns its answer.
  std::string console(const std::string& command);
  /// How console commands name a node, quotes included.
  [[nodiscard]] std::string console_name(Guid node) const;
  /// Pulls one cable, or all of a node's.
  void unlink(Guid node, std::optional<PortNumber> port = {});
  /// Puts back what unlink pulled.
  void relink(Guid node, std::optional<PortNumber> port = {});

  /// Runs a program such as saquery on the emulated fabric, to its end. Its last line of output is
  /// the progress that is shown meanwhile.
  Finished run_client(const std::vector<std::string>& arguments, const ClientOptions& options = {});
  /// Reads from the switches what can be reached now.
  [[nodiscard]] LiveSubnet read_back(const ReadScope& scope = {},
                                     const ClientOptions& options = {});

  /// The first switch of the largest connected part.
  [[nodiscard]] Guid default_node() const { return default_node_; }
  [[nodiscard]] const std::filesystem::path& folder() const { return scratch_.path(); }

 private:
  Launch client_launch(std::optional<Guid> node, const std::string& folder_name);
  void change_link(const std::string& verb, Guid node, std::optional<PortNumber> port);
  std::string await_prompt();
  void release_dead_clients();

  Fabric fabric_;
  Progress progress_;
  Guid default_node_;
  Scratch scratch_;
  std::unique_ptr<Process> ibsim_;
  std::size_t console_read_ = 0;
  std::list<SubnetManager> managers_;
};

}  // namespace laneshift::tools
