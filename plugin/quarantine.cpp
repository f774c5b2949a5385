#include "plugin/quarantine.hpp"

#include <algorithm>

namespace laneshift::plugin {

bool Quarantine::holds(const osm_node_t& node) const {
  return size_ != 0 && std::count(guids_.begin(), guids_.begin() + size_, guid_of(node)) != 0;
}

void Quarantine::admit(const osm_opensm_t& osm, const osm_node_t& node) {
  if (node.sw == nullptr || holds(node)) return;
  const std::size_t quarter = cl_qmap_count(&osm.subn.sw_guid_tbl) / 4;
  if (size_ < std::clamp<std::size_t>(quarter, 1, guids_.size())) {
    guids_[size_++] = guid_of(node);
  } else {
    overflowed_ = true;
  }
}

bool Quarantine::holds_the_same(const Quarantine& other) const {
  return std::ranges::is_permutation(switches(), other.switches());
}

bool Quarantine::severs(const osm_physp_t& port) const {
  if (size_ == 0 || port.p_node->sw == nullptr) return false;
  const osm_physp_t* peer = peer_of(port);
  return peer != nullptr && peer->p_node->sw != nullptr &&
         (holds(*port.p_node) || holds(*peer->p_node));
}

}  // namespace laneshift::plugin
