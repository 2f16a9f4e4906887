#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace beambench::db {

struct Point {
    double x = 0;
    double y = 0;
};

struct Series {
    enum class Style : std::uint8_t { Dots, Line, Dashes };

    std::string name;  ///< for the legend; may be empty
    Style style = Style::Dots;
    std::vector<Point> points;
};

struct Plot {
    std::string title;
    std::string xLabel;
    std::string yLabel;
    std::vector<Series> series;
    bool logY = false;
    bool wide = false;
};

/// Points that are not finite, or not positive on a log axis, are left out, and leave a gap in a line.
[[nodiscard]] std::string toSvg(const Plot& plot);

/// Escapes text for HTML and XML. Control characters and broken UTF-8, which XML cannot hold, become '?'.
[[nodiscard]] std::string escapeMarkup(std::string_view text);

}  // namespace beambench::db
