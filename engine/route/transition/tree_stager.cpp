#include "engine/route/transition/tree_stager.hpp"

#include <algorithm>

namespace laneshift {
namespace {

// Each stage costs a barrier, and may write the same LFT block again.
constexpr int most_in_place_stages = 3;

}  // namespace

TreeStager::TreeStager(const Fabric& fabric, const LanePlan& plan, std::size_t first_stage)
    : fabric_(fabric),
      plan_(plan),
      first_stage_(static_cast<std::uint8_t>(first_stage)),
      exits_(fabric.switch_count()) {}

void TreeStager::schedule(std::span<EntrySchedule> entries) {
  std::uint8_t stage = first_stage_;
  while (stage < first_stage_ + most_in_place_stages && fill_stage(stage, entries)) ++stage;
  for (const Write& write : pending_) {
    if (exits_[write.at].held != none<ChannelId>) entries[raw(write.at)].withdrawn = stage;
    entries[raw(write.at)].written = stage + 1;
  }
}

// Returns whether any entry found its place.
bool TreeStager::fill_stage(std::uint8_t stage, std::span<EntrySchedule> entries) {
  writing_.clear();
  std::size_t waiting = 0;
  for (const Write write : pending_) {
    exits_[write.at].arriving = write.channel;
    if (write.channel == none<ChannelId> || is_legal(write.channel)) {
      writing_.push_back(write);
    } else {
      exits_[write.at].arriving = none<ChannelId>;
      pending_[waiting++] = write;
    }
  }
  pending_.resize(waiting);
  for (const Write& write : writing_) {
    exits_[write.at] = {write.channel, none<ChannelId>};
    entries[raw(write.at)].written = stage;
  }
  return !writing_.empty();
}

bool TreeStager::is_used(ChannelId id) const {
  const Exits& exits = exits_[fabric_.channel(id).from];
  return exits.held == id || exits.arriving == id;
}

Rank TreeStager::rank_after(ChannelId in, ChannelId out) const {
  return plan_.rank(out, plan_.lane(fabric_.turn_index(in, out)));
}

// Over the VLs that this LID's packets can have on the channel. Every switch is a source, on VL 0.
Rank TreeStager::highest_rank(ChannelId id) const {
  Rank highest = plan_.rank(id, Vl{0});
  for (const ChannelId back : fabric_.channels_from(fabric_.channel(id).from)) {
    const ChannelId in = fabric_.channel(back).reverse;
    if (is_used(in)) highest = std::max(highest, rank_after(in, id));
  }
  return highest;
}

bool TreeStager::ascends_from(ChannelId id, Rank rank, int turns) const {
  if (turns == 0) return true;
  const Exits& exits = exits_[fabric_.channel(id).to];
  for (const ChannelId out : {exits.held, exits.arriving}) {
    if (out == none<ChannelId>) continue;
    const Rank next = rank_after(id, out);
    if (next <= rank || !ascends_from(out, next, turns - 1)) return false;
  }
  return true;
}

bool TreeStager::is_legal(ChannelId id) const {
  if (!ascends_from(id, highest_rank(id), 2)) return false;
  for (const ChannelId back : fabric_.channels_from(fabric_.channel(id).from)) {
    const ChannelId in = fabric_.channel(back).reverse;
    if (is_used(in) && highest_rank(in) >= rank_after(in, id)) return false;
  }
  return true;
}

}  // namespace laneshift
