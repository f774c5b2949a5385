#pragma once

#include <functional>
#include <string>

namespace laneshift {

/// Told of what is odd in a file but does not stop it from being read. May be empty.
using Warn = std::function<void(const std::string&)>;

}  // namespace laneshift
