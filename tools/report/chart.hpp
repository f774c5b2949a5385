// Charts as SVG that stands alone as a file, or goes into html_page as it is. All labels are plain
// text.
#pragma once

#include <string>
#include <vector>

namespace laneshift::tools {

struct Xy {
  double x = 0;
  double y = 0;
};

struct Series {
  std::string name;
  std::vector<Xy> points;  ///< Joined in this order. Those that are not finite are left out.
};

/// Both axes start at 0.
struct LineChart {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Series> series{};
  double x_max = 0;  ///< 0 fits the points.
  double y_max = 0;  ///< 0 fits the points. Otherwise curves leave the chart at its top.
};
[[nodiscard]] std::string to_svg(const LineChart& chart);

/// A bar for each series in each bin.
struct BarChart {
  std::string title;
  std::string x_label;
  std::string y_label;
  /// A bar's x is where its bin starts: a multiple of bin_width.
  std::vector<Series> series{};
  double bin_width = 1;  ///< With 1, each bin is labelled at its middle.
};
[[nodiscard]] std::string to_svg(const BarChart& chart);

/// The least of 1, 2, 5, 10, 20, ... (or their tenths, and so on) that divides `range` into at most
/// `steps` steps.
[[nodiscard]] double round_step(double range, int steps);

}  // namespace laneshift::tools
