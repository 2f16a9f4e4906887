#include "gui/histograms/edits.hpp"

#include <fmt/format.h>

#include <QRegularExpression>

#include "gui/widgets.hpp"

namespace beambench::gui {
namespace {

std::vector<double> otherBins(double bins, double low, double high, bool finer) {
    const double count = finer ? 2 * bins : std::ceil(bins / 2);
    return {count, low, finer ? high : low + ((high - low) * 2 * count / bins)};
}

std::string startOfGate(const bench::HistogramSettings& drawnOn) {
    return fmt::format("inside({}, {}, ", drawnOn.x, drawnOn.y);
}

}  // namespace

bench::HistogramSettings rebinned(bench::HistogramSettings section, const bench::Histogram& shown, bool finer) {
    section.bins = otherBins(static_cast<double>(shown.bins()), shown.low, shown.high, finer);
    if (shown.y) {
        section.yBins = otherBins(shown.y->bins, shown.y->low, shown.y->high, finer);
    }
    return section;
}

std::string gateOf(const bench::HistogramSettings& drawnOn, const QPolygonF& corners) {
    std::vector<double> numbers;
    for (const QPointF& corner : corners) {
        numbers.insert(numbers.end(), {corner.x(), corner.y()});
    }
    return fmt::format("{}{:.6g})", startOfGate(drawnOn), fmt::join(numbers, ", "));
}

QPolygonF cornersOn(const bench::HistogramSettings& drawnOn, const bench::HistogramSections& all) {
    const std::string start = startOfGate(drawnOn);
    const auto gated =
        std::ranges::find_if(all, [&](const auto& own) { return own.second.gate.starts_with(start); });
    QPolygonF corners;
    const QStringList numbers = gated != all.end()
                                    ? text(gated->second.gate.substr(start.size())).section(')', 0, 0).split(',')
                                    : QStringList();
    for (qsizetype i = 0; i + 1 < numbers.size(); i += 2) {
        corners << QPointF(numbers[i].toDouble(), numbers[i + 1].toDouble());
    }
    return corners;
}

Gating gateOthers(const bench::HistogramSections& all, const bench::HistogramSections::value_type& drawnOn,
                  const QPolygonF& corners) {
    const std::string gate = gateOf(drawnOn.second, corners);
    Gating gating;
    for (auto [name, section] : all) {
        section.gate = gate;
        try {
            if (name != drawnOn.first) {
                std::ignore = bench::Definition(name, section);
                gating.gated[name] = section;
            }
        } catch (const InputError&) {
            gating.leftOut << text(name);
        }
    }
    if (gating.gated.empty()) {
        const bench::HistogramSettings& own = drawnOn.second;
        gating.gated[drawnOn.first + "_x"] = {.x = own.x,
                                              .bins = own.bins,
                                              .cut = own.cut,
                                              .each = bench::Definition(drawnOn.first, own).each,
                                              .gate = gate};
    }
    return gating;
}

std::string freshNameFor(const QString& expressions, const QStringList& taken) {
    const QString stem =
        "my_" +
        expressions.toLower().split(QRegularExpression("[^a-z0-9]+"), Qt::SkipEmptyParts).join('_').left(40);
    QString name = stem;
    for (int number = 2; taken.contains(name); ++number) {
        name = QString("%1-%2").arg(stem).arg(number);
    }
    return name.toStdString();
}

}  // namespace beambench::gui
