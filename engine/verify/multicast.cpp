#include "engine/verify/multicast.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "engine/verify/dependency_graph.hpp"

namespace laneshift {
namespace {

// Takes one group after another, each in time that depends on its size and not on the fabric's.
class GroupWalk {
 public:
  GroupWalk(const Subject& subject, const Scope& scope,
            const std::function<void(const Dependency&)>& visit)
      : subject_(subject),
        fabric_(subject.fabric),
        scope_(scope),
        visit_(visit),
        ports_(fabric_.switch_count()),
        flood_of_(fabric_.switch_count()),
        cleared_for_(fabric_.switch_count()),
        occupied_(fabric_.channels().size()) {}

  std::optional<MulticastFault> walk(Lid lid, const MulticastGroup& group);

 private:
  struct Packet {
    Buffer buffer;
    EndPortId sender;
  };

  [[nodiscard]] bool lists(SwitchId id, PortNumber port) const {
    return std::binary_search(ports_[id].begin(), ports_[id].end(), port);
  }
  void find_senders_and_members(const MulticastGroup& group);
  void flood(EndPortId sender);
  void send(Sl sl);
  void forward(SwitchId at, PortNumber in, const Packet& packet, Sl sl);
  void blame(const MulticastFault& fault) {
    if (!fault_) fault_ = fault;
  }

  const Subject& subject_;
  const Fabric& fabric_;
  const Scope& scope_;
  const std::function<void(const Dependency&)>& visit_;

  Lid lid_{};
  IdVector<SwitchId, std::span<const PortNumber>> ports_;
  std::vector<EndPortId> senders_;
  std::vector<EndPortId> members_;
  std::optional<MulticastFault> fault_;

  std::uint32_t floods_ = 0;
  IdVector<SwitchId, std::uint32_t> flood_of_;  ///< The last flood that reached it.
  IdVector<SwitchId, Lid> cleared_for_;         ///< The last group whose flood from it is right.
  IdVector<ChannelId, VlSet> occupied_;
  std::vector<Packet> packets_;
};

std::optional<MulticastFault> GroupWalk::walk(Lid lid, const MulticastGroup& group) {
  lid_ = lid;
  fault_.reset();
  for (const auto& [id, ports] : group.ports) ports_[id] = ports;
  find_senders_and_members(group);
  for (const EndPortId sender : senders_) {
    if (!fault_ && cleared_for_[fabric_.end_port(sender).home] != lid) flood(sender);
  }
  if (group.sl || scope_.multicast_sls == SlChoice::given) {
    send(group.sl.value_or(scope_.assumed_sl));
  } else {
    for (const Sl sl : subject_.lanes.open_classes()) send(sl);
  }
  for (const auto& [id, ports] : group.ports) ports_[id] = {};
  return fault_;
}

// Members come first among the senders, since they make the better witnesses.
void GroupWalk::find_senders_and_members(const MulticastGroup& group) {
  members_.clear();
  std::vector<EndPortId> others;
  for (const auto& [id, ports] : group.ports) {
    if (ports.empty()) continue;
    for (const EndPortId end : fabric_.end_ports_of(id)) {
      if (lists(id, fabric_.end_port(end).home_port)) {
        members_.push_back(end);
      } else if (scope_.includes(fabric_.end_port(end))) {
        others.push_back(end);
      }
    }
  }
  senders_ = members_;
  senders_.insert(senders_.end(), others.begin(), others.end());
}

// Copies one packet through the MFTs. If it crosses only links that are listed at both ends, they
// are a tree, and a packet from any other of its switches would do as well.
void GroupWalk::flood(EndPortId sender) {
  const EndPort& start = fabric_.end_port(sender);
  std::vector<std::pair<SwitchId, PortNumber>> arrivals{{start.home, start.home_port}};
  flood_of_[start.home] = ++floods_;
  bool both_ways = true;
  for (std::size_t next = 0; next < arrivals.size(); ++next) {
    const auto [at, in] = arrivals[next];
    for (const PortNumber out : ports_[at]) {
      if (out == in || fabric_.channel_at(at, out) == none<ChannelId>) continue;
      const Channel& channel = fabric_.channel(fabric_.channel_at(at, out));
      if (ports_[channel.to].empty()) continue;
      if (flood_of_[channel.to] == floods_) {
        return blame({.kind = MulticastFault::Kind::duplicated,
                      .group = lid_,
                      .sender = sender,
                      .hop = {channel.to, channel.to_port, none<PortNumber>, none<Vl>}});
      }
      flood_of_[channel.to] = floods_;
      both_ways = both_ways && lists(channel.to, channel.to_port);
      arrivals.emplace_back(channel.to, channel.to_port);
    }
  }
  for (const EndPortId member : members_) {
    const SwitchId home = fabric_.end_port(member).home;
    if (flood_of_[home] != floods_ && subject_.part_of[home] == subject_.part_of[start.home]) {
      return blame({MulticastFault::Kind::missed, lid_, sender, member});
    }
  }
  if (!both_ways) arrivals.resize(1);
  for (const auto& [at, in] : arrivals) cleared_for_[at] = lid_;
}

// Finds every buffer that the group's packets can occupy on this SL.
void GroupWalk::send(Sl sl) {
  packets_.clear();
  for (const EndPortId sender : senders_) {
    const EndPort& end = fabric_.end_port(sender);
    if (subject_.lanes.of_sender(sender)[sl] != drop_vl) {
      forward(end.home, end.home_port, {{none<ChannelId>, {}}, sender}, sl);
    } else if (lists(end.home, end.home_port)) {
      const Vl vl = subject_.tables.end_port_sl2vl[sender][sl];
      blame({MulticastFault::Kind::blocked, lid_, sender, none<EndPortId>,
             Hop{none<SwitchId>, {}, end.port, vl}, sl,
             fate_on_link(fabric_, subject_.tables, {end.node, end.port}, vl)});
    }
  }
  for (std::size_t next = 0; next != packets_.size();) {
    const Packet packet = packets_[next++];
    const Channel& channel = fabric_.channel(packet.buffer.channel);
    forward(channel.to, channel.to_port, packet, sl);
  }
  for (const Packet& packet : packets_) occupied_[packet.buffer.channel] = 0;
}

void GroupWalk::forward(SwitchId at, PortNumber in, const Packet& packet, Sl sl) {
  for (const PortNumber out : ports_[at]) {
    const ChannelId channel = fabric_.channel_at(at, out);
    if (out == in) continue;
    if (channel == none<ChannelId> && fabric_.end_port_at(at, out) == none<EndPortId>) continue;
    const Vl vl = subject_.lanes.of_turn(at, in, out, sl);
    if (vl == drop_vl) {
      const Vl asked = subject_.tables.sl2vl[fabric_.turn_index(at, in, out)][sl];
      blame({MulticastFault::Kind::blocked, lid_, packet.sender, none<EndPortId>,
             Hop{at, in, out, asked}, sl,
             fate_on_link(fabric_, subject_.tables, {Fabric::node_id(at), out}, asked)});
    }
    if (vl == drop_vl || channel == none<ChannelId>) continue;
    if (packet.buffer.channel != none<ChannelId>) {
      visit_({packet.buffer.channel, channel, packet.buffer.vl, vl, packet.sender, lid_, sl});
    }
    if ((occupied_[channel] >> raw(vl) & 1U) != 0) continue;
    occupied_[channel] |= 1U << raw(vl);
    packets_.push_back({{channel, vl}, packet.sender});
  }
}

}  // namespace

std::vector<MulticastFault> walk_multicast(const Subject& subject, const Scope& scope,
                                           const std::function<void(const Dependency&)>& visit) {
  std::vector<MulticastFault> faults;
  if (!scope.multicast) return faults;
  GroupWalk walk(subject, scope, visit);
  for (const auto& [lid, group] : subject.tables.multicast) {
    if (const auto fault = walk.walk(lid, group)) faults.push_back(*fault);
  }
  return faults;
}

}  // namespace laneshift
