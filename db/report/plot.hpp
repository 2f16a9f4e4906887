#pragma once

#include <cstdint>
#include <span>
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
    std::vector<double> errors;  ///< empty, or for each point how far its error bar goes up and down
};

/// Values on a grid, drawn as colours. Cells that are not above 0 stay white.
struct ColourMap {
    Point low;  ///< the grid's lower left corner
    Point high;
    std::size_t rows = 0;
    std::vector<double> cells;  ///< column by column, each from the bottom up
};

struct Plot {
    std::string title;
    std::string xLabel;
    std::string yLabel;
    std::vector<Series> series;
    bool logY = false;
    bool wide = false;
    std::vector<std::string> notes;  ///< lines of text, which stand to the right of a wide plot
    ColourMap map;                   ///< with a map, `logY` applies to its colours
};

/// Points that are not finite, or not positive on a log axis, are left out, and leave a gap in a line.
[[nodiscard]] std::string toSvg(const Plot& plot);
/// One picture with the plots below each other.
[[nodiscard]] std::string toSvg(std::span<const Plot> plots);

/// Escapes text for HTML and XML. Control characters and broken UTF-8, which XML cannot hold, become '?'.
[[nodiscard]] std::string escapeMarkup(std::string_view text);

}  // namespace beambench::db
