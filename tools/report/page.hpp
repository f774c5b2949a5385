// The frame of a self-contained web page, and the way that text gets into one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace laneshift::tools {

/// Any text, made safe as content or as a quoted attribute in HTML and SVG.
[[nodiscard]] std::string escaped(std::string_view text);

/// A table of plain text whose first row holds the headings.
[[nodiscard]] std::string html_table(const std::vector<std::vector<std::string>>& rows);

/// A whole page. `title` is plain text, and `body` is HTML that follows the title.
[[nodiscard]] std::string html_page(std::string_view title, std::string_view body);

}  // namespace laneshift::tools
