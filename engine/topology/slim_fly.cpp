// Slim Fly is the McKay-Miller-Širáň graph over the field of q elements. One half of the switches
// are points (x, y) and the other half lines (m, c). A point is linked to the lines through it, and
// two switches with the same first coordinate are linked if their second ones differ by a member of
// a set of powers of a primitive element.
#include <fmt/core.h>

#include "engine/fabric/error.hpp"
#include "engine/topology/blueprint.hpp"
#include "engine/topology/generators.hpp"

namespace laneshift {
namespace {

/// Elements are polynomials over the integers modulo a prime, written as numbers in that base.
class Field {
 public:
  explicit Field(int order) : order_(order), logarithm_(order) {
    while (order % prime_ != 0) ++prime_;
    int rest = order;
    while (rest % prime_ == 0) rest /= prime_;
    if (rest != 1) {
      throw InputError(
          fmt::format("q must be a power of a prime, such as 5, 7, 8, 9 or 13, not {}", order));
    }
    for (int reduction = 1; !try_modulus(reduction);) ++reduction;
  }

  [[nodiscard]] int add(int one, int other) const {
    int sum = 0;
    for (int place = 1; place < order_; place *= prime_) {
      sum += (one / place + other / place) % prime_ * place;
    }
    return sum;
  }
  [[nodiscard]] int multiply(int one, int other) const {
    return one == 0 || other == 0 ? 0 : power(logarithm_[one] + logarithm_[other]);
  }
  /// Of the primitive element.
  [[nodiscard]] int power(int exponent) const { return powers_[exponent % (order_ - 1)]; }

 private:
  /// Whether x is primitive when the first power of x that does not fit equals `reduction`.
  bool try_modulus(int reduction) {
    powers_.clear();
    int element = 1;
    do {
      logarithm_[element] = static_cast<int>(powers_.size());
      powers_.push_back(element);
      int carry = element * prime_ / order_;
      for (element = element * prime_ % order_; carry > 0; --carry) {
        element = add(element, reduction);
      }
    } while (element != 1 && std::ssize(powers_) < order_ - 1);
    return element == 1 && std::ssize(powers_) == order_ - 1;
  }

  int order_;
  int prime_ = 2;
  std::vector<int> logarithm_;
  std::vector<int> powers_;
};

/// The exponents of the differences that link two points. Those for lines are one higher.
std::vector<int> linking_exponents(int q) {
  std::vector<int> exponents;
  for (int index = 0; index < (q % 4 == 3 ? q + 1 : q) / 2; ++index) {
    const bool second_half = q % 4 == 3 && index >= (q + 1) / 4;
    exponents.push_back(second_half ? 2 * index - 1 : 2 * index);
  }
  return exponents;
}

}  // namespace

Fabric make_slim_fly(const SlimFlySpec& spec) {
  require_count("q", spec.q, 3);
  require_ports("the number of hosts", spec.hosts, 0);
  const int q = spec.q;
  const std::size_t switches = std::size_t{2} * q * q;
  Blueprint blueprint(switches, switches * spec.hosts);
  const Field field(q);
  for (int index = 0; index < 2 * q * q; ++index) {
    blueprint.add_switch(fmt::format("s{}-{}-{}", index / (q * q), index / q % q, index % q),
                         spec.hosts);
  }
  const std::vector<int> exponents = linking_exponents(q);
  for (int index = 0; index < 2 * q * q; ++index) {
    const int half = index / (q * q);
    const int first = index / q % q;
    const int second = index % q;
    for (const int exponent : exponents) {
      const int other = field.add(second, field.power(exponent + half));
      if (second < other) blueprint.link(index, index - second + other);
    }
    for (int x = 0; half == 1 && x < q; ++x) {
      blueprint.link(index, x * q + field.add(field.multiply(first, x), second));
    }
  }
  return blueprint.build();
}

}  // namespace laneshift
