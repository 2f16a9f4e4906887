#include "gui/fill_plots.hpp"

namespace beambench::gui {
namespace {

constexpr double kNsPerUs = 1000;

}  // namespace

IslandsPlot::IslandsPlot()
    : FillPlot("islands", "time in the fill (µs)", "peak of the crystals' sum (ADC counts)") {
    setTitle("Islands");
    addLine(0)->setLineStyle(QCPGraph::lsImpulse);
}

void IslandsPlot::showFill(const bench::LiveFill& fill, double sampleNs) {
    QVector<QCPGraphData> points;
    for (const bench::LiveFill::Island& island : fill.islands) {
        points.append({island.firstSample * sampleNs / kNsPerUs, island.height});
    }
    graph(0)->data()->set(points, true);
    lengthUs_ = static_cast<double>(fill.qSum.size()) * fill.sumDecimation * sampleNs / kNsPerUs;
    setTitle(QString("Islands of fill %1: %2").arg(fill.fill).arg(fill.islands.size()));
    refresh();
}

void IslandsPlot::fitAxes() {
    Plot::fitAxes();
    xAxis->setRange(0, lengthUs_);
    yAxis->setRangeLower(0);
}

TracesPlot::TracesPlot() : FillPlot("traces", "time in the island (ns)", "sample − pedestal (ADC counts)") {
    setTitle("Highest island");
    setAntialiasedElement(QCP::aePlottables);  // affordable for a few dozen points
}

void TracesPlot::showFill(const bench::LiveFill& fill, double sampleNs) {
    clearGraphs();
    for (std::size_t rank = 0; rank < fill.traces.size(); ++rank) {
        QCPGraph* line = addLine(rank);
        line->setName(QString("channel %1").arg(fill.traces[rank].channel));
        for (std::size_t i = 0; i < fill.traces[rank].samples.size(); ++i) {
            line->addData(static_cast<double>(i) * sampleNs, fill.traces[rank].samples[i]);
        }
    }
    legend->setVisible(!fill.traces.empty());
    setTitle(fill.traces.empty()
                 ? QString("No island in fill %1").arg(fill.fill)
                 : QString("Highest island, at %1 µs").arg(fill.tracesBegin * sampleNs / kNsPerUs, 0, 'f', 2));
    refresh();
}

QSumPlot::QSumPlot() : FillPlot("qsum", "time in the fill (µs)", "sum − pedestals (ADC counts a bin)") {
    setTitle("Q-sum");
    addLine(2);
}

void QSumPlot::showFill(const bench::LiveFill& fill, double sampleNs) {
    const double binNs = fill.sumDecimation * sampleNs;
    QVector<QCPGraphData> points;
    points.reserve(std::ssize(fill.qSum));
    for (const std::int64_t bin : fill.qSum) {
        points.append({static_cast<double>(points.size()) * binNs / kNsPerUs, static_cast<double>(bin)});
    }
    graph(0)->data()->set(points, true);
    setTitle(QString("Q-sum of fill %1, in bins of %2 ns").arg(fill.fill).arg(binNs));
    refresh();
}

}  // namespace beambench::gui
