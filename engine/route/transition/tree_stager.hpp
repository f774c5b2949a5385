// Turns one LID's old forwarding tree into its new one, through legal states only.
//
// During a stage a switch may forward by its old entry or its new one, so what counts is the graph
// that holds both. A new entry joins a stage if every walk in that graph stays legal. A channel's
// VL depends on the channel before it, so this is decided by the walks of three channels that hold
// the new one. Entries that find no place in a few stages are withdrawn, which leaves a part of the
// new tree, and are written in the stage after.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/fabric/fabric.hpp"
#include "engine/plan/lane_plan.hpp"

namespace laneshift {

/// The stages in which one LFT entry is made invalid, and takes its new value.
struct EntrySchedule {
  static constexpr std::uint8_t never = 0xFF;
  std::uint8_t withdrawn = never;
  std::uint8_t written = 0;
};

class TreeStager {
 public:
  /// Both trees must be legal in the plan.
  TreeStager(const Fabric& fabric, const LanePlan& plan, std::size_t first_stage);

  /// Starts on another LID. Every switch must then be added.
  void clear() { pending_.clear(); }
  /// A channel is none where the entry leads to no switch.
  void add(SwitchId id, ChannelId old_channel, ChannelId new_channel, bool changes) {
    exits_[id] = {old_channel, none<ChannelId>};
    if (changes) pending_.push_back({id, new_channel});
  }
  /// Fills in the entries that change. They are indexed by raw(SwitchId).
  void schedule(std::span<EntrySchedule> entries);

 private:
  struct Exits {
    ChannelId held;
    ChannelId arriving;  ///< Being written in this stage.
  };
  struct Write {
    SwitchId at;
    ChannelId channel;
  };

  bool fill_stage(std::uint8_t stage, std::span<EntrySchedule> entries);
  [[nodiscard]] bool is_used(ChannelId id) const;
  [[nodiscard]] Rank rank_after(ChannelId in, ChannelId out) const;
  [[nodiscard]] Rank highest_rank(ChannelId id) const;
  [[nodiscard]] bool ascends_from(ChannelId id, Rank rank, int turns) const;
  [[nodiscard]] bool is_legal(ChannelId id) const;

  const Fabric& fabric_;
  const LanePlan& plan_;
  std::uint8_t first_stage_;
  IdVector<SwitchId, Exits> exits_;
  std::vector<Write> pending_;
  std::vector<Write> writing_;
};

}  // namespace laneshift
