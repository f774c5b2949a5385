#include "engine/plan/hiry/estimate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "engine/fabric/parts.hpp"

namespace laneshift {
namespace {

// More ways on from one switch add time, but say little more about the plan.
constexpr std::size_t max_onward_exits = 4;

class FlowModel {
 public:
  FlowModel(const Fabric& fabric, const LanePlan& plan)
      : fabric_(fabric),
        plan_(plan),
        exits_(fabric.channels().size()),
        exit_count_(fabric.switch_count()),
        load_(fabric.channels().size()) {}

  void send_to(SwitchId destination) {
    find_exits(destination);
    const auto receivers = static_cast<double>(fabric_.host_count(destination));
    for (const SwitchId id : fabric_.switches()) {
      // To serve a switch that this search leaves out, the router has to crowd the plan's tree.
      const int hops = hops_[id] == unreachable ? 3 * hops_[reached_.back()] : hops_[id];
      total_hops_ += receivers * static_cast<double>(fabric_.host_count(id)) * hops;
    }
    for (std::size_t n = reached_.size() - 1; n > 0; --n) {
      const SwitchId at = reached_[n];
      const double own = receivers * static_cast<double>(fabric_.host_count(at)) / exit_count_[at];
      for (Exit& exit : exits_of(at)) {
        exit.flow[0] += own;
        const double flow = exit.flow[0] + exit.flow[1];
        own_products_ += flow * flow;
        cross_products_ += 2 * flow * load_[exit.channel];
        load_[exit.channel] += flow;
        pass_on(exit, Vl{0});
        pass_on(exit, Vl{1});
      }
    }
  }

  // Among all destinations, a channel is shared by far more pairs of them than in a sample. Without
  // that weight, plans that merge the routes to one destination would look congested.
  [[nodiscard]] Estimate result(std::size_t sampled) const {
    double all = 0;
    for (const SwitchId id : fabric_.switches()) all += fabric_.host_count(id) > 0 ? 1 : 0;
    const double weight = sampled > 1 ? (all - 1) / static_cast<double>(sampled - 1) : 0;
    return {total_hops_, std::sqrt(own_products_ + weight * cross_products_)};
  }

 private:
  // The first channel of a shortest legal route.
  struct Exit {
    ChannelId channel;
    Rank ceiling;  // A packet can go on if its rank on this channel is lower.
    std::array<double, 2> flow{};
  };

  std::span<Exit> exits_of(SwitchId id) {
    return {exits_.data() + fabric_.channels_from(id).begin().position, exit_count_[id]};
  }

  [[nodiscard]] Vl lane(ChannelId in, const Exit& exit) const {
    return plan_.lane(fabric_.turn_index(in, exit.channel));
  }

  // The rank that a packet from `in` gets on this exit, or 0 if it could not go on from there.
  [[nodiscard]] Rank rank_after(ChannelId in, const Exit& exit) const {
    const Rank rank = plan_.rank(exit.channel, lane(in, exit));
    return rank < exit.ceiling ? rank : 0;
  }

  [[nodiscard]] Rank highest_rank(const Exit& exit) const {
    const Rank shifted = plan_.rank(exit.channel, plan_.vls > 1 ? Vl{1} : Vl{0});
    return shifted < exit.ceiling ? shifted : plan_.rank(exit.channel, Vl{0});
  }

  void find_exits(SwitchId destination) {
    hops_.assign(fabric_.switch_count(), unreachable);
    exit_count_.assign(fabric_.switch_count(), 0);
    reached_.assign(1, destination);
    hops_[destination] = 0;
    for (std::size_t next = 0; next < reached_.size(); ++next) {
      const SwitchId at = reached_[next];
      // As in the router, the exit that lets most packets in decides who can route through here.
      const std::span<Exit> exits = exits_of(at);
      const auto main_exit =
          std::max_element(exits.begin(), exits.end(), [&](const Exit& one, const Exit& other) {
            return highest_rank(one) < highest_rank(other);
          });
      for (const ChannelId id : fabric_.channels_from(at)) {
        const Channel& back = fabric_.channel(id);
        if (hops_[back.to] <= hops_[at]) continue;
        const Rank ceiling = at == destination ? ~Rank{0} : rank_after(back.reverse, *main_exit);
        if (plan_.rank(back.reverse, Vl{0}) >= ceiling) continue;
        if (exit_count_[back.to]++ == 0) reached_.push_back(back.to);
        hops_[back.to] = hops_[at] + 1;
        exits_of(back.to).back() = {back.reverse, ceiling};
      }
    }
  }

  void pass_on(const Exit& from, Vl vl) {
    const double flow = from.flow[raw(vl)];
    if (flow == 0) return;
    const std::span<Exit> exits = exits_of(fabric_.channel(from.channel).to);
    const Rank held = plan_.rank(from.channel, vl);
    std::array<double*, max_onward_exits> onward{};
    std::size_t count = 0;
    for (std::size_t n = 0; n < exits.size() && count < onward.size(); ++n) {
      if (++rotation_ >= exits.size()) rotation_ = 0;
      Exit& exit = exits[rotation_];
      if (rank_after(from.channel, exit) <= held) continue;
      onward[count++] = &exit.flow[raw(lane(from.channel, exit))];
    }
    for (std::size_t n = 0; n < count; ++n) *onward[n] += flow / static_cast<double>(count);
  }

  const Fabric& fabric_;
  const LanePlan& plan_;
  std::vector<Exit> exits_;  // Each switch fills the places of its own channels.
  IdVector<SwitchId, std::uint32_t> exit_count_;
  IdVector<SwitchId, Hops> hops_;
  std::vector<SwitchId> reached_;
  std::size_t rotation_ = 0;
  IdVector<ChannelId, double> load_;
  double total_hops_ = 0;
  // The sum of the squared loads, split into products of flows to one destination and to two.
  double own_products_ = 0;
  double cross_products_ = 0;
};

}  // namespace

// Hops count eightfold: a sample measures them far more exactly than it does congestion, and each
// detour is a sign of other pairs that have few routes left to choose from.
double Estimate::cost() const {
  const double square = hops * hops;
  return congestion * square * square * square * square;
}

std::vector<SwitchId> sample_destinations(const Fabric& fabric, std::size_t count, Random& random) {
  std::vector<SwitchId> destinations;
  for (const SwitchId id : fabric.switches()) {
    if (fabric.host_count(id) > 0) destinations.push_back(id);
  }
  random.shuffle(destinations);
  destinations.resize(std::min(count, destinations.size()));
  return destinations;
}

Estimate estimate_plan(const Fabric& fabric, const LanePlan& plan,
                       const std::vector<SwitchId>& destinations) {
  FlowModel model(fabric, plan);
  for (const SwitchId destination : destinations) model.send_to(destination);
  return model.result(destinations.size());
}

}  // namespace laneshift
