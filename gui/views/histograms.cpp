// The run's histograms: those of the settings, each channel's spectra, and the processors' own.

#include <QElapsedTimer>
#include <QListWidget>
#include <QStackedWidget>
#include <utility>

#include "gui/inquiry.hpp"
#include "gui/plot.hpp"

namespace beambench::gui {
namespace {

class HistogramsView final : public View {
public:
    explicit HistogramsView(Session& /*session*/) : cells_(map_->addMap("entries")) {
        line_->addLine(0)->setLineStyle(QCPGraph::lsStepCenter);
        line_->addLine(1);
        line_->startAtZero();
        cells_->setGradient(evenGradient());
        plots_->addWidget(line_);
        plots_->addWidget(map_);
        summary_->setAlignment(Qt::AlignTop);
        summary_->setWordWrap(true);
        connect(names_, &QListWidget::currentRowChanged, this, [this] { drawChosen(); });
        auto* all = new QHBoxLayout(this);
        all->addWidget(names_, 2);
        all->addWidget(plots_, 9);
        all->addWidget(summary_, 3);
    }

    void draw(const bench::Snapshot& now) override {
        constexpr int kPeriodMs = 250;
        if (std::exchange(ofPeaks_, now.histograms) == now.histograms && drawn_.isValid() &&
            drawn_.elapsed() < kPeriodMs) {
            return;
        }
        drawn_.start();
        ofProcessors_ = now.run ? now.run->monitoring.histograms : std::vector<bench::Histogram>();
        runName_ = now.run ? subjectOf(*now.run) : QString();
        all_.clear();
        if (ofPeaks_) {
            offer(ofPeaks_->defined);
            offer(ofPeaks_->spectra);
        }
        offer(ofProcessors_);
        listNames();
        drawChosen();
    }

private:
    void offer(const std::vector<bench::Histogram>& histograms) {
        std::ranges::transform(histograms, std::back_inserter(all_),
                               [](const bench::Histogram& own) { return &own; });
    }

    /// A histogram that the user has chosen stays chosen.
    void listNames() {
        QStringList names;
        for (const bench::Histogram* own : all_) {
            names << text(own->name);
        }
        if (names == listed_) {
            return;
        }
        const QSignalBlocker quiet(names_);
        const QString chosen = names_->currentRow() > 0 ? listed_.value(names_->currentRow()) : QString();
        listed_ = names;
        names_->clear();
        names_->addItems(names);
        names_->setCurrentRow(static_cast<int>(std::max<qsizetype>(names.indexOf(chosen), 0)));
    }

    void drawChosen() {
        const auto row = static_cast<std::size_t>(names_->currentRow());
        if (row >= all_.size() || all_[row]->counts.empty()) {
            plots_->setCurrentWidget(line_);
            line_->clear();
            summary_->setText(
                "A run's spectra appear here. The settings' sections [histogram.NAME] add histograms of your "
                "own.");
            return;
        }
        const bench::Histogram& shown = *all_[row];
        Plot* plot = shown.y ? map_ : line_;
        if (shown.y) {
            drawCells(shown, *shown.y);
        } else {
            drawLine(shown);
        }
        QStringList lines;
        for (const std::string& line : shown.summary()) {
            lines << text(line);
        }
        summary_->setText(lines.join('\n') + (shown.fit ? '\n' + text(shown.fit->failure) : QString()));
        plots_->setCurrentWidget(plot);
        plot->setTitle(text(shown.title));
        plot->setSubject(runName_);
        plot->xAxis->setLabel(text(shown.axis));
        plot->setWholeRange({shown.low, shown.high});
        if (std::exchange(drawnName_, shown.name) != shown.name) {
            plot->follow();
        }
        plot->refresh();
    }

    void drawLine(const bench::Histogram& shown) {
        const double width = shown.edge(1) - shown.low;
        Plot::Points curve;
        if (const std::optional<bench::HistogramFit>& fit = shown.fit) {
            for (double bin = fit->firstBin + 0.5; const double expected : fit->expected) {
                curve.append({shown.low + (bin++ * width), expected});
            }
        }
        line_->graph(0)->data()->set(binCentres(shown.counts, shown.low, width), true);
        line_->graph(1)->data()->set(curve, true);
    }

    void drawCells(const bench::Histogram& shown, const bench::SecondAxis& y) {
        const auto centres = [](double low, double high, double bins) {
            const double half = (high - low) / bins / 2;
            return QCPRange(low + half, high - half);
        };
        QCPColorMapData& data = *cells_->data();
        data.setSize(static_cast<int>(shown.bins()), static_cast<int>(y.bins));
        data.setRange(centres(shown.low, shown.high, static_cast<double>(shown.bins())),
                      centres(y.low, y.high, y.bins));
        for (std::size_t cell = 0; const std::uint64_t count : shown.counts) {
            data.setCell(static_cast<int>(cell / y.bins), static_cast<int>(cell % y.bins),
                         count > 0 ? static_cast<double>(count) : NAN);
            ++cell;
        }
        cells_->setDataRange({0, std::max(static_cast<double>(std::ranges::max(shown.counts)), 1.0)});
        map_->yAxis->setLabel(text(y.axis));
    }

    QListWidget* names_ = named<QListWidget>("histogram_names");
    QStackedWidget* plots_ = new QStackedWidget;
    Plot* line_ = new Plot("histogram", "The run's histograms", "", "entries");
    Plot* map_ = new Plot("histogram_map", "", "", "");
    QCPColorMap* cells_;
    QLabel* summary_ = plain(named<QLabel>("histogram_summary"));

    std::shared_ptr<const bench::RunHistograms> ofPeaks_;
    std::vector<bench::Histogram> ofProcessors_;
    std::vector<const bench::Histogram*> all_;  ///< points into the two members above
    QStringList listed_;
    QString runName_;
    std::string drawnName_;
    QElapsedTimer drawn_;
};

const bool histogramsAreRegistered = registerView<HistogramsView>(25, "Histograms");

}  // namespace
}  // namespace beambench::gui
