#include "gui/histograms/histogram_plot.hpp"

#include <utility>

#include "gui/widgets.hpp"

namespace beambench::gui {

QString summaryOf(const bench::Histogram& histogram) {
    QStringList lines;
    std::ranges::transform(histogram.summary(), std::back_inserter(lines), text);
    if (histogram.fit && !histogram.fit->failure.empty()) {
        lines << text(histogram.fit->failure);
    }
    return lines.join('\n');
}

HistogramPlot::HistogramPlot(const QString& name, const QString& title)
    : line_(new Plot(name, title, "", "entries")),
      map_(new Plot(name + "_map", "", "", "")),
      cells_(map_->addMap("entries")) {
    line_->addLine(0)->setLineStyle(QCPGraph::lsStepCenter);
    line_->addLine(1);
    line_->addLine(2)->setLineStyle(QCPGraph::lsStepCenter);
    line_->graph(2)->addToLegend();
    line_->startAtZero();
    addWidget(line_);
    addWidget(map_);
}

void HistogramPlot::display(const bench::Histogram* histogram, const QString& subject,
                            const bench::Histogram* earlier, const QString& earlierName) {
    line_->legend->setVisible(histogram != nullptr && earlier != nullptr);
    if (histogram == nullptr || histogram->counts.empty()) {
        setCurrentWidget(line_);
        line_->xAxis->setLabel({});
        line_->clear();
        return;
    }
    Plot* plot = histogram->y ? map_ : line_;
    if (histogram->y) {
        drawCells(*histogram, *histogram->y);
    } else {
        line_->graph(2)->setName(earlierName + ", scaled");
        drawLine(*histogram, earlier);
    }
    setCurrentWidget(plot);
    plot->setTitle(text(histogram->title).left(100));
    plot->setSubject(subject);
    plot->setCaption(summaryOf(*histogram));
    plot->xAxis->setLabel(text(histogram->axis));
    plot->setWholeRange({histogram->low, histogram->high});
    if (const std::string name = histogram->name + ' ' + histogram->axis;
        std::exchange(drawnName_, name) != name) {
        plot->follow();
    }
    plot->refresh();
}

void HistogramPlot::drawLine(const bench::Histogram& histogram, const bench::Histogram* earlier) {
    const double width = histogram.edge(1) - histogram.low;
    Plot::Points curve;
    if (const std::optional<bench::HistogramFit>& fit = histogram.fit) {
        for (double bin = fit->firstBin + 0.5; const double expected : fit->expected) {
            curve.append({histogram.low + (bin++ * width), expected});
        }
    }
    Plot::Points behind;
    if (earlier != nullptr && !earlier->y && !earlier->counts.empty() && earlier->entries() > 0) {
        const double ownWidth = earlier->edge(1) - earlier->low;
        behind = binCentres(earlier->counts, earlier->low, ownWidth);
        const double scale =
            static_cast<double>(histogram.entries()) / static_cast<double>(earlier->entries()) * width / ownWidth;
        std::ranges::for_each(behind, [&](QCPGraphData& bin) { bin.value *= scale; });
    }
    line_->graph(0)->data()->set(binCentres(histogram.counts, histogram.low, width), true);
    line_->graph(1)->data()->set(curve, true);
    line_->graph(1)->setPen(
        QPen(lineColour(1), curve.size() < 500 ? 2 : 1));  // a wide line through many points is slow
    line_->graph(2)->data()->set(behind, true);
    line_->yAxis->setLabel(QString("entries in a bin of %1").arg(width, 0, 'g', 3));
}

void HistogramPlot::drawCells(const bench::Histogram& histogram, const bench::SecondAxis& y) {
    const auto centres = [](double low, double high, double bins) {
        const double half = (high - low) / bins / 2;
        return QCPRange(low + half, high - half);
    };
    QCPColorMapData& data = *cells_->data();
    data.setSize(static_cast<int>(histogram.bins()), static_cast<int>(y.bins));
    data.setRange(centres(histogram.low, histogram.high, static_cast<double>(histogram.bins())),
                  centres(y.low, y.high, y.bins));
    for (std::size_t cell = 0; const std::uint64_t count : histogram.counts) {
        data.setCell(static_cast<int>(cell / y.bins), static_cast<int>(cell % y.bins),
                     count > 0 ? static_cast<double>(count) : NAN);
        ++cell;
    }
    cells_->setDataRange({1, std::max(static_cast<double>(std::ranges::max(histogram.counts)), 2.0)});
    map_->yAxis->setLabel(text(y.axis));
}

}  // namespace beambench::gui
