#pragma once

#include <stdexcept>

namespace laneshift {

/// The caller's input is wrong: a file, an option or a fabric. The message gives the place and the
/// remedy, and is fit to show to an administrator.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace laneshift
