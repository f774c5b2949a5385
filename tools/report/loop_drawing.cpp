// In a large fabric a credit loop can be a few pixels wide, so it is also drawn by itself.
#include <fmt/core.h>

#include <algorithm>

#include "engine/fabric/names.hpp"
#include "tools/report/drawing.hpp"
#include "tools/report/page.hpp"
#include "tools/report/shapes.hpp"

namespace laneshift::tools {

std::string draw_loop(const Fabric& fabric, const CreditLoop& loop) {
  constexpr std::size_t longest = 32;
  constexpr std::size_t name_letters = 26;
  constexpr double name_width = 230;
  const std::size_t count = loop.size();
  if (count > longest) return {};
  const double radius = std::max(140.0, 20.0 * static_cast<double>(count));
  const Xy middle{radius + name_width, radius + drawing_margin};
  std::string text = fmt::format(
      R"(<svg class="loop-alone" width="{0:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" role="img" )"
      R"(aria-label="credit loop" font-size="13" text-anchor="middle" dominant-baseline="central">)"
      R"(<circle cx="{2:.1f}" cy="{3:.1f}" r="{4:.1f}" fill="none" stroke="#000" stroke-width="3"/>)",
      2 * middle.x, 2 * middle.y, middle.x, middle.y, radius);
  for (std::size_t i = 0; i < count; ++i) {
    const Channel& channel = fabric.channel(loop[i].held);
    const auto at = [&](double along, double outwards = 0) {
      return around(middle, radius + outwards, share(i, count) + (along - 0.5) * share(1, count));
    };
    const Node& node = fabric.node(channel.from);
    text += fmt::format(
        R"(<g><title>{}</title><circle cx="{:.1f}" cy="{:.1f}" r="7" fill="#273142" stroke="#fff"/>)"
        R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text></g>)",
        escaped(name_of(node)), at(0).x, at(0).y, at(0, 18).x, at(0, 18).y,
        at(0).x < middle.x - 1 ? "end" : "start", escaped(short_name(node, name_letters)));
    text += fmt::format(
        R"(<circle cx="{0:.1f}" cy="{1:.1f}" r="10"/><text x="{0:.1f}" y="{1:.1f}" fill="#fff">{2}</text>)"
        R"(<text x="{3:.1f}" y="{4:.1f}" fill="#566170" font-size="12"><tspan dy="-7">port {5}</tspan>)"
        R"(<tspan x="{3:.1f}" dy="14">VL {6}</tspan></text>)",
        at(0.5).x, at(0.5).y, i + 1, at(0.5, -38).x, at(0.5, -38).y, raw(channel.from_port),
        raw(loop[i].held_vl));
    text += fmt::format(
        R"svg(<path d="M8 0-7 7-7-7z" transform="translate({:.1f} {:.1f}) rotate({:.0f})"/>)svg",
        at(0.8).x, at(0.8).y, 360 * (share(i, count) + 0.3 * share(1, count)));
  }
  return text + "</svg>\n";
}

}  // namespace laneshift::tools
