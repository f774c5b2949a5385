#include "engine/route/options.hpp"

#include <fmt/core.h>

#include <charconv>

#include "engine/fabric/error.hpp"
#include "engine/fabric/names.hpp"

namespace laneshift {
namespace {

int number(std::string_view option, std::string_view text, int lowest, int highest) {
  int value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end || value < lowest || value > highest) {
    throw InputError(fmt::format("--{} takes a number from {} to {}, not \"{}\"", option, lowest,
                                 highest, printable(text)));
  }
  return value;
}

using Value = std::string_view;

constexpr std::array specs{
    OptionSpec{
        "vls", "N", "Data VLs that may be used: 1, 2 (the default offline), or more for --sls",
        [](RouteOptions& options, Value value) { options.vls = number("vls", value, 1, 15); }},
    OptionSpec{"dimensions", "N", "Fix the dimensions of hiry's coordinates, 1 to 4",
               [](RouteOptions& options, Value value) {
                 options.dimensions = number("dimensions", value, 1, 4);
               }},
    OptionSpec{
        "sls", "N", "Let hiry give each path one of N SLs, which senders must then use",
        [](RouteOptions& options, Value value) { options.sls = number("sls", value, 1, 16); }},
    OptionSpec{"multicast-sl", "SL", "With --sls: the SL of the multicast groups (default 0)",
               [](RouteOptions& options, Value value) {
                 options.multicast_sl = static_cast<Sl>(number("multicast-sl", value, 0, 15));
               }},
    OptionSpec{"valiant", "", "Route a dragonfly's extra LMC LIDs through relay groups",
               [](RouteOptions& options, Value) { options.valiant = true; }},
    OptionSpec{"groups-file", "FILE", "Take a dragonfly's groups from this file",
               [](RouteOptions& options, Value value) { options.groups_file = value; }},
    OptionSpec{"rebalance", "", "Route afresh, even where earlier tables could be repaired",
               [](RouteOptions& options, Value) { options.rebalance = true; }},
    OptionSpec{"drift", "PERCENT",
               "Route afresh once repairs leave the peak load this much higher (default 100)",
               [](RouteOptions& options, Value value) {
                 options.drift = number("drift", value, 0, 100'000);
               }},
    OptionSpec{"threads", "N", "Threads to use (default: one for each core)",
               [](RouteOptions& options, Value value) {
                 options.execution.threads = number("threads", value, 1, 1024);
               }},
};

}  // namespace

std::string_view to_string(Engine engine) {
  constexpr std::array names{"auto", "dragonfly", "hiry"};
  return names.at(raw(engine));
}

std::span<const OptionSpec> route_option_specs() { return specs; }

}  // namespace laneshift
