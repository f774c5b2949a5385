#include "tools/live/query_port.hpp"

#include <fmt/core.h>
#include <infiniband/umad.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "engine/fabric/error.hpp"
#include "engine/fabric/names.hpp"

namespace laneshift::tools {
namespace {

struct alignas(ib_user_mad_t) Packet {
  std::array<std::uint8_t, sizeof(ib_user_mad_t) + IB_MAD_SIZE> bytes{};
};

std::string name_of(const PortOptions& options) {
  return fmt::format("port {} of {}", options.port, printable(options.adapter));
}

std::vector<std::uint8_t*> records_of_table(std::uint8_t* mad, std::size_t size) {
  const std::size_t stride = std::size_t{8} * mad_get_field(mad, 0, IB_SA_ATTROFFS_F);
  std::vector<std::uint8_t*> records;
  for (std::size_t at = IB_SA_DATA_OFFS; stride > 0 && at + stride <= size; at += stride) {
    records.push_back(mad + at);
  }
  return records;
}

}  // namespace

PortOptions choose_port(PortOptions options) {
  std::array<char[UMAD_CA_NAME_LEN], UMAD_MAX_DEVICES> names{};
  umad_port_t port{};
  if (umad_get_port(options.adapter.empty() ? nullptr : options.adapter.c_str(), options.port,
                    &port) < 0) {
    std::string adapters;
    const int count = umad_get_cas_names(names.data(), names.size());
    umad_ca_t adapter{};
    // With no adapter at all, the library lists a made-up one.
    for (int i = 0; i < count && umad_get_ca(names[i], &adapter) == 0; ++i) {
      adapters += fmt::format("{}{}", i == 0 ? "" : ", ", names[i]);
      umad_release_ca(&adapter);
    }
    if (adapters.empty()) throw InputError("this host has no InfiniBand adapter");
    throw InputError(fmt::format("no such InfiniBand port; this host's adapters are {}", adapters));
  }
  options.adapter = port.ca_name;
  options.port = port.portnum;
  const bool ethernet = std::string_view(port.link_layer) == "Ethernet";
  constexpr unsigned down = 1;
  const bool linked = port.portnum == 0 || port.state > down;
  umad_release_port(&port);
  if (ethernet || !linked) {
    throw InputError(fmt::format("{} {}; choose another with --ca and --port", name_of(options),
                                 ethernet ? "is an Ethernet port" : "has no link"));
  }
  return options;
}

QueryPort::QueryPort(const PortOptions& options) : options_(options), inbox_(sizeof(Packet)) {
  port_ = umad_open_port(options.adapter.c_str(), options.port);
  if (port_ >= 0) {
    node_agent_ = umad_register(port_, IB_SMI_DIRECT_CLASS, 1, 0, nullptr);
    administrator_agent_ = umad_register(port_, IB_SA_CLASS, 2, /*rmpp_version=*/1, nullptr);
  }
  umad_port_t local{};
  if (node_agent_ < 0 || administrator_agent_ < 0 ||
      umad_get_port(options.adapter.c_str(), options.port, &local) < 0) {
    if (port_ >= 0) umad_close_port(port_);
    throw InputError(fmt::format("cannot send management packets on {}", name_of(options)));
  }
  administrator_.lid = static_cast<int>(local.sm_lid);
  administrator_.sl = local.sm_sl;
  administrator_.qp = 1;
  administrator_.qkey = IB_DEFAULT_QP1_QKEY;
  umad_release_port(&local);
}

QueryPort::~QueryPort() { umad_close_port(port_); }

void QueryPort::ask_node(const ib_dr_path_t& path, unsigned attribute, unsigned modifier,
                         Handler handler) {
  constexpr std::uint16_t permissive_lid = 0xffff;
  Question question{{}, {}, {}, std::move(handler), options_.retries};
  question.rpc.mgtclass = IB_SMI_DIRECT_CLASS;
  question.rpc.attr = {attribute, modifier};
  question.rpc.dataoffs = IB_SMP_DATA_OFFS;
  question.rpc.datasz = IB_SMP_DATA_SIZE;
  question.rpc.mkey = options_.m_key;
  question.address.drpath = path;
  question.address.drpath.drslid = question.address.drpath.drdlid = permissive_lid;
  ask(std::move(question));
}

void QueryPort::ask_administrator(Wanted wanted, unsigned attribute, std::uint64_t mask,
                                  const Record& record, Handler handler) {
  if (administrator_.lid == 0) return handler({Answer::Status::silent});
  Question question{{}, administrator_, record, std::move(handler), options_.retries, wanted};
  question.rpc.mgtclass = IB_SA_CLASS;
  question.rpc.attr = {attribute, 0};
  question.rpc.dataoffs = IB_SA_DATA_OFFS;
  question.rpc.datasz = IB_SA_DATA_SIZE;
  question.rpc.mask = mask;
  ask(std::move(question));
}

void QueryPort::ask(Question question) {
  while (in_flight_.size() >= static_cast<std::size_t>(options_.outstanding)) receive();
  send(std::move(question));
}

void QueryPort::send(Question question) {
  question.rpc.method =
      question.wanted == Wanted::table ? IB_MAD_METHOD_GET_TABLE : IB_MAD_METHOD_GET;
  question.rpc.trid = ++last_transaction_;
  Packet packet;
  const int size =
      mad_build_pkt(&packet, &question.rpc, &question.address, nullptr, question.payload.data());
  const int agent = question.rpc.mgtclass == IB_SA_CLASS ? administrator_agent_ : node_agent_;
  if (size < 0 || umad_send(port_, agent, &packet, size, options_.timeout_ms, 0) < 0) {
    throw std::runtime_error(
        fmt::format("cannot send on {}: {}", name_of(options_), std::strerror(errno)));
  }
  in_flight_.emplace(last_transaction_, std::move(question));
}

void QueryPort::retry(Question question) {
  if (question.retries_left-- > 0) return send(std::move(question));
  question.handler({Answer::Status::silent});
}

void QueryPort::receive() {
  int size = static_cast<int>(inbox_.size() - sizeof(ib_user_mad_t));
  // The kernel hands back a query that timed out, so waiting longer than that is an exception.
  const int result = umad_recv(port_, inbox_.data(), &size, 2 * options_.timeout_ms);
  // A table comes as one long packet, which waits until there is room for it.
  if (result == -ENOSPC) return inbox_.resize(2 * inbox_.size());
  if (result < 0) {
    for (auto& lost : std::exchange(in_flight_, {})) retry(std::move(lost.second));
    return;
  }
  auto* mad = static_cast<std::uint8_t*>(umad_get_mad(inbox_.data()));
  // The upper half of a transaction id is the kernel's.
  auto found =
      in_flight_.extract(static_cast<std::uint32_t>(mad_get_field64(mad, 0, IB_MAD_TRID_F)));
  if (found.empty()) return;
  Question& question = found.mapped();
  constexpr unsigned busy = 1;
  const unsigned status = mad_get_field(mad, 0, IB_DRSMP_STATUS_F);
  if (umad_status(inbox_.data()) != 0 || (status & busy) != 0) return retry(std::move(question));
  if (status != 0) return question.handler({Answer::Status::refused});
  question.handler({Answer::Status::given, question.wanted == Wanted::table
                                               ? records_of_table(mad, size)
                                               : std::vector{mad + question.rpc.dataoffs}});
}

void QueryPort::finish() {
  while (!in_flight_.empty()) receive();
}

}  // namespace laneshift::tools
