// Two links of a switch lie along different axes exactly if they span a square. Those along one
// axis either close triangles, if the axis is all-to-all, or are a pair that runs straight through.
#include "engine/structure/coordinates/lattice_axes.hpp"

#include <algorithm>
#include <utility>

namespace laneshift {
namespace {

using Switches = std::vector<SwitchId>;

// The fourth corner of a square, or none.
SwitchId opposite(const Neighbours& neighbours, SwitchId corner, SwitchId one, SwitchId other) {
  for (const SwitchId id : neighbours[one]) {
    if (id != corner && neighbours.linked(other, id)) return id;
  }
  return none<SwitchId>;
}

// The seed's neighbours, grouped by the links among them.
std::vector<Switches> linked_groups(const Neighbours& neighbours, SwitchId seed) {
  std::vector<Switches> groups;
  Switches left = neighbours[seed];
  while (!left.empty() && std::ssize(groups) <= 2 * max_dimensions) {
    Switches& group = groups.emplace_back(1, left.back());
    left.pop_back();
    for (std::size_t next = 0; next < group.size(); ++next) {
      std::erase_if(left, [&](SwitchId id) {
        if (!neighbours.linked(group[next], id)) return false;
        group.push_back(id);
        return true;
      });
    }
  }
  return groups;
}

// A failed link can make a turn look straight. The true way on spans most squares with the turns.
SwitchId straight_on(const Neighbours& neighbours, SwitchId before, SwitchId at) {
  Switches straight;
  Switches turns;
  for (const SwitchId id : neighbours[at]) {
    if (id == before) continue;
    (opposite(neighbours, at, before, id) == none<SwitchId> ? straight : turns).push_back(id);
  }
  SwitchId best = none<SwitchId>;
  std::ptrdiff_t most = -1;
  for (const SwitchId id : straight) {
    const auto squares = std::count_if(turns.begin(), turns.end(), [&](SwitchId turn) {
      return opposite(neighbours, at, id, turn) != none<SwitchId>;
    });
    if (squares <= most) continue;
    best = id;
    most = squares;
  }
  return best;
}

LatticeLine follow_line(const Neighbours& neighbours, Switches line) {
  IdVector<SwitchId, std::uint8_t> seen(neighbours.size());
  for (const SwitchId id : line) seen[id] = 1;
  for (int end = 0; end < 2; ++end) {
    for (;;) {
      const SwitchId next = straight_on(neighbours, line[line.size() - 2], line.back());
      if (next == line.front()) return {AxisKind::ring, std::move(line)};
      if (next == none<SwitchId> || std::exchange(seen[next], 1) != 0) break;
      line.push_back(next);
    }
    std::reverse(line.begin(), line.end());
  }
  return {AxisKind::chain, std::move(line)};
}

// Each of these neighbours is the other switch of an axis of 2. Two such axes with equally many
// parallel links make a ring of 4.
void add_short_axes(const Fabric& fabric, const Neighbours& neighbours, SwitchId seed,
                    const Switches& others, std::vector<LatticeLine>& lines) {
  std::vector<std::pair<std::size_t, SwitchId>> by_links;
  for (const SwitchId id : others) {
    auto& entry = by_links.emplace_back(0, id);
    for (const ChannelId out : fabric.channels_from(seed)) {
      if (fabric.channel(out).to == id) ++entry.first;
    }
  }
  std::sort(by_links.begin(), by_links.end());
  for (std::size_t n = 0; n < by_links.size(); ++n) {
    const auto [links, one] = by_links[n];
    if (n + 1 < by_links.size() && by_links[n + 1].first == links) {
      const SwitchId other = by_links[++n].second;
      lines.push_back({AxisKind::ring, {seed, one, opposite(neighbours, seed, one, other), other}});
    } else {
      lines.push_back({AxisKind::chain, {seed, one}});
    }
  }
}

}  // namespace

std::vector<LatticeLine> lines_through(const Fabric& fabric, const Neighbours& neighbours,
                                       SwitchId seed) {
  std::vector<Switches> groups = linked_groups(neighbours, seed);
  if (std::ssize(groups) > 2 * max_dimensions) return {};
  std::vector<LatticeLine> lines;
  Switches singles;
  for (Switches& group : groups) {
    if (group.size() == 1) {
      singles.push_back(group.front());
    } else {
      group.push_back(seed);
      lines.push_back({AxisKind::all_to_all, std::move(group)});
    }
  }
  Switches unpaired;
  for (const SwitchId one : singles) {
    Switches straight = singles;
    std::erase_if(straight, [&](SwitchId other) {
      return other == one || opposite(neighbours, seed, one, other) != none<SwitchId>;
    });
    if (straight.size() > 1) return {};
    if (straight.empty()) {
      unpaired.push_back(one);
    } else if (one < straight.front()) {
      lines.push_back(follow_line(neighbours, {one, seed, straight.front()}));
    }
  }
  add_short_axes(fabric, neighbours, seed, unpaired, lines);
  if (std::ssize(lines) > max_dimensions) return {};
  std::stable_sort(lines.begin(), lines.end(),
                   [](const LatticeLine& one, const LatticeLine& other) {
                     return one.switches.size() > other.switches.size();
                   });
  return lines;
}

}  // namespace laneshift
