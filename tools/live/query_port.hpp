// Asks many questions of a fabric with a bounded number in flight. It can only build Get and
// GetTable.
#pragma once

#include <infiniband/mad.h>

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "tools/live/live_subnet.hpp"

namespace laneshift::tools {

struct Answer {
  enum class Status : std::uint8_t { given, refused, silent };
  Status status;
  /// The attribute, or a table's records, if it was given.
  std::vector<std::uint8_t*> records{};
};

class QueryPort {
 public:
  using Handler = std::function<void(const Answer&)>;
  using Record = std::array<std::uint8_t, IB_SA_DATA_SIZE>;

  explicit QueryPort(const PortOptions& options);
  QueryPort(const QueryPort&) = delete;
  QueryPort& operator=(const QueryPort&) = delete;
  ~QueryPort();

  /// Asks a node by directed route, which works whatever the LFTs hold. Handlers run inside later
  /// calls, and must not ask anything themselves.
  void ask_node(const ib_dr_path_t& path, unsigned attribute, unsigned modifier, Handler handler);
  /// Asks the subnet administrator for one record, or the table of all, that match in the masked
  /// components.
  enum class Wanted : std::uint8_t { one, table };
  void ask_administrator(Wanted wanted, unsigned attribute, std::uint64_t mask,
                         const Record& record, Handler handler);
  /// Waits until every question has had its handler called.
  void finish();

 private:
  struct Question {
    ib_rpc_t rpc;
    ib_portid_t address;
    Record payload;
    Handler handler;
    int retries_left;
    Wanted wanted = Wanted::one;
  };
  void ask(Question question);
  void send(Question question);
  void retry(Question question);
  void receive();

  PortOptions options_;
  int port_ = -1;
  int node_agent_ = -1;
  int administrator_agent_ = -1;
  ib_portid_t administrator_{};
  std::uint32_t last_transaction_ = 0;
  std::map<std::uint32_t, Question> in_flight_;
  std::vector<std::uint8_t> inbox_;
};

/// The options with the adapter and port filled in. Throws InputError if there is no such port, or
/// it is no InfiniBand port with a link, or this user may not open it.
[[nodiscard]] PortOptions choose_port(PortOptions options);

}  // namespace laneshift::tools
