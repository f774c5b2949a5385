// The experiment of Kawano, Yasudo, Matsutani, Koibuchi and Amano (2017).
#include <fmt/core.h>

#include <optional>
#include <utility>

#include "engine/route/route.hpp"
#include "engine/topology/generators.hpp"
#include "tools/simulation/experiments.hpp"

namespace laneshift::tools {
namespace {

constexpr double published_throughput_gain = 138;
constexpr double published_latency_saving = 2.9;

/// A figure of an adaptive HiRy curve against a rival's, in percent.
using Advantage = std::optional<double> (*)(const Curve& hiry, const Curve& rival);

std::optional<double> gain(double ours, double theirs) {
  return theirs > 0 ? std::optional(100 * (ours / theirs - 1)) : std::nullopt;
}

std::optional<double> more_sustained(const Curve& hiry, const Curve& rival) {
  return gain(hiry.sustained_load(), rival.sustained_load());
}

std::optional<double> more_accepted(const Curve& hiry, const Curve& rival) {
  return gain(hiry.peak_throughput(), rival.peak_throughput());
}

std::optional<double> less_latency(const Curve& hiry, const Curve& rival) {
  const double ours = hiry.points.front().measured.mean_latency;
  const double theirs = rival.points.front().measured.mean_latency;
  return ours > 0 && theirs > 0 ? std::optional(100 * (1 - ours / theirs)) : std::nullopt;
}

// The published figures are "up to", so ours are the best over all patterns and dimensions too.
void compare(Experiment& experiment, Comparison comparison, std::string_view rival_name,
             Advantage advantage) {
  for (const Curve& hiry : experiment.study.curves) {
    if (!hiry.contender.name.starts_with("adaptive-hiry")) continue;
    for (const Curve& rival : experiment.study.curves) {
      if (rival.contender.name != rival_name || rival.traffic != hiry.traffic) continue;
      const std::optional<double> figure = advantage(hiry, rival);
      if (!figure || (!comparison.where.empty() && *figure <= comparison.ours)) continue;
      comparison.ours = *figure;
      comparison.where = fmt::format("{} under {} traffic", hiry.contender.name, hiry.traffic);
    }
  }
  if (!comparison.where.empty()) experiment.comparisons.push_back(std::move(comparison));
}

std::vector<Contender> contenders(const Subnet& subnet, const Study& study,
                                  const HirySetup& setup) {
  SchemeOptions options{.seed = study.options.seed, .execution = study.execution};
  std::vector<Contender> all;
  for (const int dimensions : setup.dimensions) {
    options.dimensions = dimensions;
    Contender& hiry =
        all.emplace_back(scheme_contender(find_scheme("adaptive-hiry"), subnet.fabric, options));
    hiry.name += fmt::format("-{}d", dimensions);
    hiry.label = fmt::format("adaptive HiRy, {}D (model)", dimensions);
  }
  for (const char* name : {"lash-tor", "duato"}) {
    all.push_back(scheme_contender(find_scheme(name), subnet.fabric, options));
  }
  all.push_back(tables_contender("laneshift", "Laneshift", subnet.fabric, subnet.tables, {}));
  return all;
}

}  // namespace

Experiment run_hiry_experiment(Study study, const HirySetup& setup) {
  study.title = fmt::format("HiRy on a random regular graph of {} switches of degree {}",
                            setup.switches, setup.degree);
  const Fabric graph =
      make_random_regular({setup.switches, setup.degree, setup.hosts, study.options.seed});
  std::vector<Traffic> patterns;
  for (const std::string& name : setup.traffic) patterns.push_back(make_traffic(graph, name));
  const auto routing = route(graph, {.engine = Engine::hiry, .execution = study.execution});

  Experiment experiment{std::move(study)};
  const Subnet& subnet = experiment.subnets.emplace_back(Subnet{graph, routing->tables});
  const std::vector<Contender> all = contenders(subnet, experiment.study, setup);
  for (const Traffic& traffic : patterns) {
    for (const Contender& contender : all) experiment.study.add_curve(contender, traffic);
  }
  experiment.promise_broken = experiment.study.has_fault();
  compare(experiment,
          {"sustained_load_gain", "more sustained load than LASH-TOR", 0, "",
           published_throughput_gain},
          "lash-tor", more_sustained);
  compare(experiment,
          {"peak_throughput_gain", "more peak throughput than LASH-TOR", 0, "",
           published_throughput_gain},
          "lash-tor", more_accepted);
  compare(experiment,
          {"latency_saving", "less latency than Duato's protocol at the lowest load", 0, "",
           published_latency_saving},
          "duato", less_latency);
  return experiment;
}

}  // namespace laneshift::tools
