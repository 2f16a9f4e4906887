#include "db/report/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

namespace beambench::db {
namespace {

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};
constexpr double kHeight = 320;
constexpr double kLeft = 72;
constexpr double kRight = 20;
constexpr double kTop = 48;
constexpr double kBottom = 46;
constexpr double kNotesWidth = 270;
constexpr double kBarWidth = 60;

class Axis {
public:
    Axis(const std::vector<double>& values, bool logarithmic, double fromPixel, double toPixel)
        : logarithmic_(logarithmic), fromPixel_(fromPixel), toPixel_(toPixel) {
        if (!values.empty()) {
            low_ = scaled(std::ranges::min(values));
            high_ = scaled(std::ranges::max(values));
        }
        const double margin =
            high_ - low_ > 1e-9 * std::abs(high_) ? 0.04 * (high_ - low_) : std::max(0.1 * std::abs(high_), 1.0);
        low_ -= margin;
        high_ += margin;
    }

    [[nodiscard]] double pixel(double value) const {
        return fromPixel_ + ((scaled(value) - low_) / (high_ - low_) * (toPixel_ - fromPixel_));
    }

    /// Round values, about so many pixels apart.
    [[nodiscard]] std::vector<double> ticks(double pixels = 55) const {
        const double rough = (high_ - low_) / std::abs(toPixel_ - fromPixel_) * pixels;
        const double decade = std::pow(10, std::floor(std::log10(rough)));
        const double ratio = rough / decade;
        double step = decade * (ratio < 1.3 ? 1 : (ratio < 2.6 ? 2 : (ratio < 6 ? 5 : 10)));
        step = logarithmic_ && high_ - low_ > 1.5 ? std::max(step, 1.0) : step;
        std::vector<double> values;
        for (int i = 0; i < 40 && (std::ceil(low_ / step) + i) * step <= high_; ++i) {
            const double place = (std::ceil(low_ / step) + i) * step;
            values.push_back(logarithmic_ ? std::pow(10, place) : place);
        }
        return values;
    }

private:
    [[nodiscard]] double scaled(double value) const { return logarithmic_ ? std::log10(value) : value; }

    bool logarithmic_;
    double fromPixel_;
    double toPixel_;
    double low_ = 0;
    double high_ = 1;
};

std::string label(double x, double y, std::string_view anchor, std::string_view text, std::string_view more = "") {
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" {}>{}</text>)", x, y, anchor, more,
                       escapeMarkup(text));
}

/// The error bars, as a line with gaps.
Series barsOf(const Series& series) {
    Series bars{.style = Series::Style::Line};
    for (std::size_t i = 0; i < std::min(series.errors.size(), series.points.size()); ++i) {
        const auto [x, y] = series.points[i];
        bars.points.insert(bars.points.end(), {{x, y - series.errors[i]}, {x, y + series.errors[i]}, {NAN, NAN}});
    }
    return bars;
}

std::string draw(const Series& series, const char* colour, const Axis& x, const Axis& y) {
    const bool dots = series.style == Series::Style::Dots;
    std::string path;
    bool joined = false;
    for (const Point& point : series.points) {
        const Point pixel{x.pixel(point.x), y.pixel(point.y)};
        const bool shown = std::isfinite(pixel.x + pixel.y);
        path +=
            shown ? fmt::format("{}{:.1f} {:.1f}{}", joined ? 'L' : 'M', pixel.x, pixel.y, dots ? "h.1" : "") : "";
        joined = shown && !dots;
    }
    const double dot = series.points.size() > 500 ? 2 : 5;
    return fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="{}" stroke-linecap="round" {}/>)",
                       path, colour, dots ? dot : 1.3,
                       series.style == Series::Style::Dashes ? R"(stroke-dasharray="5 4")" : "");
}

/// From dark blue over green to yellow, for a share from 0 to 1.
std::string shadeOf(double share) {
    constexpr std::array<std::array<double, 3>, 3> kStops{{{45, 25, 110}, {35, 150, 135}, {250, 225, 40}}};
    const std::size_t stop = share < 0.5 ? 0 : 1;
    std::string colour = "#";
    for (std::size_t part = 0; part < 3; ++part) {
        colour +=
            fmt::format("{:02x}", std::lround(std::lerp(kStops.at(stop).at(part), kStops.at(stop + 1).at(part),
                                                        (2 * share) - static_cast<double>(stop))));
    }
    return colour;
}

/// The cells, with one path for each shade, and a colour bar that starts at `barLeft`.
std::string draw(const ColourMap& map, bool logarithmic, const Axis& x, const Axis& y, double barLeft) {
    constexpr std::size_t kShades = 32;
    constexpr double kBarHeight = kHeight - kBottom - kTop;
    const double most = std::max(std::ranges::max(map.cells), 2.0);
    const std::size_t columns = map.cells.size() / map.rows;
    const double width = (x.pixel(map.high.x) - x.pixel(map.low.x)) / static_cast<double>(columns);
    const double height = (y.pixel(map.low.y) - y.pixel(map.high.y)) / static_cast<double>(map.rows);
    std::array<std::string, kShades> paths;
    for (std::size_t column = 0; column < columns; ++column) {
        for (std::size_t row = 0; row < map.rows; ++row) {
            if (const double value = map.cells[(column * map.rows) + row]; value > 0) {
                const double share = logarithmic ? std::log(value) / std::log(most) : value / most;
                paths.at(static_cast<std::size_t>(std::clamp(share * kShades, 0.0, kShades - 1.0))) += fmt::format(
                    "M{0:.1f} {1:.1f}h{2:.2f}v-{3:.2f}h-{2:.2f}z",
                    x.pixel(map.low.x) + (width * static_cast<double>(column)),
                    y.pixel(map.low.y) - (height * static_cast<double>(row)), width + 0.4, height + 0.4);
            }
        }
    }
    std::string svg;
    for (double shade = 0; const std::string& path : paths) {
        const double top = kTop + (kBarHeight * (1 - (++shade / kShades)));
        svg += fmt::format(R"(<path d="{}M{} {:.1f}h10v{:.1f}h-10z" fill="{}"/>)", path, barLeft, top,
                           (kBarHeight / kShades) + 0.3, shadeOf(shade / kShades));
    }
    return svg + label(barLeft + 14, kTop + 9, "start", fmt::format("{:.4g}", most)) +
           label(barLeft + 14, kTop + kBarHeight, "start", logarithmic ? "1" : "0");
}

double widthOf(const Plot& plot) {
    return plot.wide ? 980 : 480;
}

std::string beginSvg(double width, double height) {
    return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
                       R"(font-family="sans-serif" font-size="12"><rect width="{0}" height="{1}" fill="white"/>)",
                       width, height);
}

/// The bytes of the UTF-8 character that the text starts with; 0 if it starts with none.
std::size_t characterBytes(std::string_view text) {
    const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
    const auto count = static_cast<std::size_t>(std::countl_one(byte(0)));
    if (count == 0) {
        return byte(0) >= ' ' || byte(0) == '\n' || byte(0) == '\t' ? 1 : 0;
    }
    bool whole = byte(0) >= 0xC2 && byte(0) <= 0xF4 && count <= text.size();
    for (std::size_t i = 1; whole && i < count; ++i) {
        whole = std::countl_one(byte(i)) == 1;
    }
    return whole ? count : 0;
}

}  // namespace

std::string escapeMarkup(std::string_view text) {
    std::string escaped;
    while (!text.empty()) {
        const std::size_t bytes = characterBytes(text);
        if (std::string_view("<>&\"'").find(text.front()) != std::string_view::npos) {
            escaped += fmt::format("&#{};", int{text.front()});
        } else {
            escaped += bytes == 0 ? "?" : text.substr(0, bytes);
        }
        text.remove_prefix(std::max<std::size_t>(bytes, 1));
    }
    return escaped;
}

std::string toSvg(const Plot& plot) {
    const double width = widthOf(plot);
    const bool hasMap = !plot.map.cells.empty();
    const double notesLeft = width - (plot.notes.empty() ? 0 : kNotesWidth);
    const double right = notesLeft - kRight - (hasMap ? kBarWidth : 0);
    const double bottom = kHeight - kBottom;
    std::vector<Series> shown = plot.series;
    std::vector<double> xs;
    std::vector<double> ys;
    for (Series& series : shown) {
        std::ranges::copy(barsOf(series).points, std::back_inserter(series.points));
        std::erase_if(series.points,
                      [&](Point p) { return !std::isfinite(p.x + p.y) || (plot.logY && p.y <= 0); });
        std::ranges::transform(series.points, std::back_inserter(xs), &Point::x);
        std::ranges::transform(series.points, std::back_inserter(ys), &Point::y);
    }
    if (hasMap) {
        xs.insert(xs.end(), {plot.map.low.x, plot.map.high.x});
        ys.insert(ys.end(), {plot.map.low.y, plot.map.high.y});
    }
    const Axis x(xs, false, kLeft, right);
    const Axis y(ys, plot.logY && !hasMap, bottom, kTop);

    std::string svg = beginSvg(width, kHeight);
    std::size_t longestLabel = 0;
    for (const double tick : x.ticks()) {
        longestLabel = std::max(longestLabel, fmt::formatted_size("{:.7g}", tick));
    }
    for (const double tick : x.ticks(std::max(55.0, 11 * static_cast<double>(longestLabel)))) {
        svg += fmt::format(R"(<path d="M{:.1f} {}V{}" stroke="#e4e4e4"/>)", x.pixel(tick), kTop, bottom);
        svg += label(x.pixel(tick), bottom + 16, "middle", fmt::format("{:.7g}", tick + 0.0));
    }
    for (const double tick : y.ticks()) {
        svg += fmt::format(R"(<path d="M{} {:.1f}H{}" stroke="#e4e4e4"/>)", kLeft, y.pixel(tick), right);
        svg += label(kLeft - 6, y.pixel(tick) + 4, "end", fmt::format("{:.{}g}", tick + 0.0, plot.logY ? 4 : 6));
    }
    svg += fmt::format(R"(<path d="M{} {}H{}V{}H{}Z" fill="none" stroke="#555"/>)", kLeft, kTop, right, bottom,
                       kLeft);
    svg += label(kLeft, 18, "start", plot.title, R"(font-weight="bold")");
    svg += label((kLeft + right) / 2, kHeight - 10, "middle", plot.xLabel);
    svg += label(-(kTop + bottom) / 2, 14, "middle", plot.yLabel, R"x(transform="rotate(-90)")x");
    svg += hasMap ? draw(plot.map, plot.logY, x, y, right + 8) : "";
    for (double line = kTop + 9; const std::string& note : plot.notes) {
        svg += label(notesLeft, std::exchange(line, line + 16), "start", note);
    }
    double legend = kLeft;
    for (std::size_t i = 0; i < shown.size(); ++i) {
        const char* colour = kColours.at(i % kColours.size());
        svg += draw(plot.series[i], colour, x, y);
        svg += plot.series[i].errors.empty() ? "" : draw(barsOf(plot.series[i]), colour, x, y);
        if (!shown[i].name.empty() && !shown[i].points.empty()) {
            svg += label(legend, kTop - 9, "start", shown[i].name, fmt::format(R"(fill="{}")", colour));
            legend += 16 + (6.6 * static_cast<double>(shown[i].name.size()));
        }
    }
    return svg + "</svg>\n";
}

std::string toSvg(std::span<const Plot> plots) {
    std::string all;
    double width = 1;
    double height = 0;
    for (const Plot& plot : plots) {
        all += fmt::format(R"x(<g transform="translate(0 {})">{}</g>)x", height, toSvg(plot));
        width = std::max(width, widthOf(plot));
        height += kHeight;
    }
    return beginSvg(width, height) + all + "</svg>\n";
}

}  // namespace beambench::db
