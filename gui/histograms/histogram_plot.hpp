#pragma once

#include <QStackedWidget>

#include "bench/api/histogram.hpp"
#include "gui/plot.hpp"

namespace beambench::gui {

/// Draws a histogram in one or two dimensions, with its fit.
class HistogramPlot final : public QStackedWidget {
public:
    /// Its two plots are named `name` and `name`_map.
    HistogramPlot(const QString& name, const QString& title);

    [[nodiscard]] Plot* line() const { return line_; }
    [[nodiscard]] Plot* map() const { return map_; }
    [[nodiscard]] Plot* shown() const { return currentWidget() == map_ ? map_ : line_; }

    /// Null empties it. `earlier` is drawn behind one of one dimension, scaled to the same entries and bin width.
    void display(const bench::Histogram* histogram, const QString& subject,
                 const bench::Histogram* earlier = nullptr, const QString& earlierName = {});

private:
    void drawLine(const bench::Histogram& histogram, const bench::Histogram* earlier);
    void drawCells(const bench::Histogram& histogram, const bench::SecondAxis& y);

    Plot* line_;
    Plot* map_;
    QCPColorMap* cells_;
    std::string drawnName_;
};

/// The entries, the mean and rms, and the fit's result, as `beambench histogram` prints them.
[[nodiscard]] QString summaryOf(const bench::Histogram& histogram);

}  // namespace beambench::gui
