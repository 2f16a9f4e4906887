#include "gui/persistence_plot.hpp"

#include "gui/run_text.hpp"

namespace beambench::gui {

PersistencePlot::PersistencePlot()
    : Plot("persistence", "Persistence", "time in the island (ns)", "ADC counts"), cells_(addMap("samples")) {
    setLogarithmic(true);
}

void PersistencePlot::display(const bench::RunStatus& run, const bench::LiveFill& fill) {
    const db::ChannelDescription channel = channelOf(run, fill.picked.channel);
    const double step = channel.step;
    const double period = channel.sampleNs ? fill.sampleNs : 1;
    constexpr int kRows = bench::Persistence::kRows;
    const bench::Persistence& sum = fill.persistence;
    const int columns = std::max(static_cast<int>(sum.cells.size()) / kRows, 2);
    int rows = 2;
    for (std::size_t i = 0; i < sum.cells.size(); ++i) {
        rows = sum.cells[i] > 0 ? std::max(rows, (static_cast<int>(i) % kRows) + 1) : rows;
    }
    const auto middle = [](int cell, double width) { return (cell * width) + ((width - 1) / 2); };
    QCPColorMapData& cells = *cells_->data();
    cells.setSize(columns, rows);
    cells.setRange(
        {period * middle(0, sum.samplesInColumn), period * middle(columns - 1, sum.samplesInColumn)},
        {step * middle(sum.firstRow, sum.countsInRow), step * middle(sum.firstRow + rows - 1, sum.countsInRow)});
    cells.fill(NAN);
    double most = 2;
    for (int i = 0; const std::uint64_t count : sum.cells) {
        if (count > 0) {
            cells.setCell(i / kRows, i % kRows, static_cast<double>(count));
            most = std::max(most, static_cast<double>(count));
        }
        ++i;
    }
    cells_->setDataRange({1, most});
    xAxis->setLabel(channel.sampleNs ? "time in the island (ns)" : "sample in the island");
    yAxis->setLabel(unitOf(run, fill.picked.channel));
    setSubject(shownCrateOf(run));
    setTitle(QString("Persistence, from the baseline (islands: %1, %3: %2)")
                 .arg(sum.islands)
                 .arg(sum.fills)
                 .arg(eventsWordOf(run)));
    refresh();
}

}  // namespace beambench::gui
