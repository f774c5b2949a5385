// Scratch folders, files and child programs for tests.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace laneshift::test {

[[nodiscard]] std::filesystem::path source_root();
[[nodiscard]] std::filesystem::path build_root();
/// The folder of real clusters' files that LANESHIFT_REAL_FABRICS names, if it is set.
[[nodiscard]] std::optional<std::filesystem::path> real_fabrics();

[[nodiscard]] std::string read_file(const std::filesystem::path& path);

/// A new folder, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::string operator/(std::string_view name) const { return path_ / name; }
  /// Returns the file's path.
  std::string write(std::string_view name, std::string_view text) const;

 private:
  std::filesystem::path path_;
};

struct Outcome {
  int status;  ///< The exit status, or 128 plus the signal.
  std::string out;
  std::string err;
};

/// Runs a program from PATH to its end. Throws if it is missing.
Outcome run(const std::vector<std::string>& arguments, std::string_view input = {});
/// Runs the command that was just built.
Outcome run_laneshift(std::vector<std::string> arguments, std::string_view input = {});

}  // namespace laneshift::test
