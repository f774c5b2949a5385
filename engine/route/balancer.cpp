#include "engine/route/balancer.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace laneshift {

Balancer::Balancer(const TurnRules& rules, ChannelLoads load)
    : rules_(rules),
      load_(std::move(load)),
      slowness_(channel_slowness(rules.fabric())),
      price_(load_.size()),
      routes_(rules.fabric().switch_count()),
      flow_(rules.fabric().switch_count()),
      taken_(rules.fabric().switch_count()) {}

void Balancer::add_load(const ChannelLoads& more) {
  for (const ChannelId id : load_.ids()) load_[id] += more[id];
}

void Balancer::set_steepness(float steepness) {
  const float peak = weighted_peak(load_, slowness_);
  steepness_ = steepness;
  peak_inverse_ = 1 / peak;
  excess_price_ = peak * 0.05F;
  for (const ChannelId id : load_.ids()) reprice(id);
}

inline void Balancer::reprice(ChannelId id) {
  // The 1 makes an idle slow channel dearer than an idle fast one.
  const float load = static_cast<float>(load_[id] + 1) * slowness_[id];
  float height = load * peak_inverse_;
  height *= height;
  height *= height;
  price_[id] = load * (1 + steepness_ * height * height);
}

void Balancer::choose(const Choices& choices) {
  routes_[raw(choices.destination)] = {rules_.into(none<ChannelId>), 0, every_vl};
  const Choices::Option* option = choices.options.data();
  ChannelId* taken = taken_.data();
  for (const Choices::Fork& fork : choices.forks) {
    float best_price = std::numeric_limits<float>::infinity();
    ChannelId best{};
    VlSet best_safe = 0;
    for (const auto* const end = option + fork.options; option != end; ++option) {
      const Route& ahead = routes_[option->to];
      const VlSet safe = ahead.rules[option->far_slot].carry(ahead.safe);
      const float price = ahead.price + price_[option->channel] +
                          excess_price_ * static_cast<float>(option->excess);
      const bool better = (price < best_price) & ((safe & option->needed) == option->needed);
      best_price = better ? price : best_price;
      best = better ? option->channel : best;
      best_safe = better ? safe : best_safe;
    }
    routes_[fork.at] = {rules_.into(best), best_price, best_safe};
    *taken++ = best;
  }
}

template <int sign>
void Balancer::book(const Choices& choices) {
  for (std::size_t position = choices.forks.size(); position-- > 0;) {
    const Choices::Fork& fork = choices.forks[position];
    const std::uint32_t flow = fork.senders + std::exchange(flow_[fork.at], 0);
    const ChannelId channel = taken_[position];
    flow_[rules_.link(channel).to] += flow;
    load_[channel] += sign * flow;
    reprice(channel);
  }
  flow_[raw(choices.destination)] = 0;
}

void Balancer::place(const Choices& choices, std::span<PortNumber> tree,
                     std::span<const std::span<const PortNumber>> siblings) {
  const auto each_sibling_channel = [&](auto&& visit) {
    for (const std::span<const PortNumber> sibling : siblings) {
      for (const Choices::Fork& fork : choices.forks) {
        visit(rules_.fabric().channel_at(SwitchId{fork.at}, sibling[fork.at]));
      }
    }
  };
  const float surcharge = 4 * (1 + steepness_) / peak_inverse_;
  each_sibling_channel([&](ChannelId id) { price_[id] += surcharge; });
  choose(choices);
  each_sibling_channel([&](ChannelId id) { reprice(id); });
  for (std::size_t position = 0; position < choices.forks.size(); ++position) {
    tree[choices.forks[position].at] = rules_.link(taken_[position]).port;
  }
  book<1>(choices);
}

void Balancer::lift(const Choices& choices, std::span<const PortNumber> tree) {
  for (std::size_t position = 0; position < choices.forks.size(); ++position) {
    const std::uint16_t at = choices.forks[position].at;
    taken_[position] = rules_.fabric().channel_at(SwitchId{at}, tree[at]);
  }
  book<-1>(choices);
}

}  // namespace laneshift
