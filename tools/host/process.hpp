// Child programs that cannot outlive us, and scratch folders that cannot either.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace laneshift::tools {

using Seconds = std::chrono::duration<double>;

struct Launch {
  std::vector<std::string> arguments;      ///< The program is looked for as by find_program.
  std::vector<std::string> environment{};  ///< NAME=value. Nothing else is inherited but PATH.
  std::filesystem::path folder{};          ///< The working directory.
  std::filesystem::path output{};          ///< Takes standard output.
  std::filesystem::path errors{};          ///< Takes standard error; by default `output` does.
  int inherited_descriptor = -1;           ///< Stays open in the child.
  /// The kernel refuses the child every InfiniBand ioctl, so it can send nothing on a real adapter.
  bool bar_adapters = false;
};

/// A running program. It is killed when this object goes, or the thread that started it.
class Process {
 public:
  explicit Process(const Launch& launch);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// The exit status, or 128 plus the signal; empty while it runs.
  std::optional<int> status();
  int wait();
  void signal(int number);
  /// Writes to its standard input.
  void send(std::string_view text) const;
  void close_input() const;
  /// The most memory that it has held so far, in bytes.
  [[nodiscard]] std::size_t peak_memory() const;

 private:
  void reap(int flags);

  pid_t pid_ = 0;
  int input_ = -1;
  std::optional<int> status_;
  std::size_t final_peak_memory_ = 0;
};

/// A private folder that is removed even if this program is killed outright: a small child waits
/// until every holder of keeper() has ended.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// For Launch::inherited_descriptor of any child that writes here.
  [[nodiscard]] int keeper() const { return keeper_; }

 private:
  std::filesystem::path path_;
  int keeper_ = -1;
  pid_t janitor_ = 0;
};

struct Finished {
  int status;  ///< The exit status, or 128 plus the signal.
  std::string out;
  std::string err;
};

/// Runs a program to its end, with no input and barred from the adapters.
Finished run_to_end(const std::vector<std::string>& arguments,
                    const std::vector<std::string>& environment = {});

/// Looks in PATH, then in the sbin folders that a user's PATH lacks. A name with a slash is a path.
[[nodiscard]] std::optional<std::filesystem::path> find_program(const std::string& name);

/// A file's bytes from `offset` on; empty if there is no such file.
[[nodiscard]] std::string file_text(const std::filesystem::path& path, std::size_t offset = 0);

/// Polls until `done` holds. False if the time ran out first.
bool wait_until(const std::function<bool()>& done, Seconds limit);

}  // namespace laneshift::tools
