// Where a subcommand's words go: results to standard output, all else to standard error.
#pragma once

#include <chrono>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "engine/fabric/parallel.hpp"

namespace laneshift::tools {

using Json = nlohmann::ordered_json;

class Console {
 public:
  explicit Console(bool json) : json_(json) {}
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { clear_progress(); }

  /// Whether --json was given. Then the result is exactly one call of print_json.
  [[nodiscard]] bool json() const { return json_; }
  /// Prints an object, with the warnings so far under "warnings".
  void print_json(Json result);
  void print(std::string_view text);
  void warn(const std::string& message);
  void error(const std::string& message);

  /// A callback that shows one line of progress on a terminal, once the command has run for a
  /// second.
  [[nodiscard]] Progress progress();

 private:
  void clear_progress();

  bool json_;
  bool progress_shown_ = false;
  std::vector<std::string> warnings_;
  std::chrono::steady_clock::time_point next_progress_ =
      std::chrono::steady_clock::now() + std::chrono::seconds(1);
};

/// 1,234,567
[[nodiscard]] std::string with_commas(std::uint64_t number);
/// "1 switch", "1,024 switches". The plural defaults to the singular with an s.
[[nodiscard]] std::string counted(std::uint64_t number, std::string_view singular,
                                  std::string_view plural = {});

}  // namespace laneshift::tools
