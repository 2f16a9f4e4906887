// Every counter and histogram of the run, by name.

#include <QComboBox>
#include <QElapsedTimer>
#include <QVBoxLayout>
#include <utility>

#include "bench/api/run_counters.hpp"
#include "gui/inquiry.hpp"
#include "gui/plot.hpp"

namespace beambench::gui {
namespace {

class CountersView final : public View {
public:
    explicit CountersView(Session& /*session*/) {
        choice_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        plot_->addLine(0)->setLineStyle(QCPGraph::lsStepCenter);
        plot_->startAtZero();
        auto* right = new QVBoxLayout;
        right->addLayout(rowOf({heading("Histogram"), choice_, nullptr}));
        right->addWidget(plot_, 1);
        auto* both = new QHBoxLayout(this);
        both->addWidget(table_, 3);
        both->addLayout(right, 2);
    }

    void draw(const bench::Snapshot& now) override {
        constexpr int kPeriodMs = 250;
        if (drawn_.isValid() && drawn_.elapsed() < kPeriodMs) {
            return;
        }
        drawn_.start();
        bench::Table table{{"counter", "value", "meaning"}};
        for (const bench::Counter& counter : now.run ? countersOf(*now.run) : std::vector<bench::Counter>()) {
            table.rows.push_back({counter.name, cellOf(counter), counter.help});
        }
        table_->display(table);
        if (now.run && !now.run->monitoring.histograms.empty()) {
            drawHistogram(*now.run);
        } else {
            names_.clear();
            choice_->clear();
            plot_->clear();
        }
    }

private:
    void drawHistogram(const bench::RunStatus& run) {
        QStringList names;
        for (const bench::Histogram& histogram : run.monitoring.histograms) {
            names << text(histogram.name);
        }
        if (std::exchange(names_, names) != names) {
            const QString chosen = choice_->currentText();
            choice_->clear();
            choice_->addItems(names);
            choice_->setCurrentIndex(std::max(choice_->findText(chosen), 0));
        }
        const bench::Histogram shown = run.monitoring.histogram(choice_->currentText().toStdString());
        const double width = (shown.high - shown.low) / static_cast<double>(shown.counts.size());
        plot_->setTitle(text(shown.title));
        plot_->setSubject(subjectOf(run));
        plot_->xAxis->setLabel(text(shown.axis));
        plot_->graph(0)->data()->set(binCentres(shown.counts, shown.low, width), true);
        plot_->refresh();
    }

    TableView* table_ = new TableView("counters");
    QComboBox* choice_ = named<QComboBox>("histogram_name");
    Plot* plot_ = new Plot("histogram", "A histogram of the run", "", "entries");
    QStringList names_;  ///< of the histograms in choice_
    QElapsedTimer drawn_;
};

const bool countersAreRegistered = registerView<CountersView>(42, "Counters");

}  // namespace
}  // namespace beambench::gui
