// The crates of a run that has several.

#include <QElapsedTimer>
#include <QVBoxLayout>
#include <utility>

#include "bench/api/run_counters.hpp"
#include "gui/inquiry.hpp"
#include "gui/view.hpp"

namespace beambench::gui {
namespace {

class ExperimentView final : public View {
public:
    explicit ExperimentView(Session& session) {
        note_->setWordWrap(true);
        auto* column = new QVBoxLayout(this);
        column->addWidget(note_);
        column->addWidget(crates_, 1);
        connect(crates_, &TableView::itemSelectionChanged, this, [this, &session] {
            const std::vector<std::int64_t> picked = crates_->selected<std::int64_t>("crate");
            if (!picked.empty() && std::exchange(picked_, picked.front()) != picked.front()) {
                session.send(bench::PickCrate{static_cast<std::uint32_t>(picked_)});
            }
        });
    }

    void draw(const bench::Snapshot& now) override {
        constexpr int kPeriodMs = 250;
        if (!now.run) {
            note_->setText("A run's crates are listed here");
            crates_->display({});
            return;
        }
        if (drawn_.isValid() && drawn_.elapsed() < kPeriodMs) {
            return;
        }
        drawn_.start();
        bench::RunStatus run = *now.run;
        if (run.crates.empty()) {
            note_->setText("This run has one crate, and no event builder. Set experiment.crates for more");
            const auto number =
                std::ranges::find(run.header.settings, "crate.number", &db::SettingList::value_type::first);
            run.crates.push_back(
                {.number = number != run.header.settings.end() ? text(number->second).toUInt() : 1,
                 .built = {run.fills.written, run.fills.lost},
                 .source = run.source,
                 .rawRingLevel = run.rawRingLevel});
        } else {
            note_->setText(
                QString(
                    "%1 crates; %2 fills are incomplete. The other views show crate %3: click a row for another")
                    .arg(run.crates.size())
                    .arg(run.fillsIncomplete)
                    .arg(run.shownCrate));
        }
        crates_->display(bench::crateTable(run));
    }

private:
    QLabel* note_ = plain(named<QLabel>("experiment"));
    TableView* crates_ = new TableView("crates");
    std::int64_t picked_ = -1;
    QElapsedTimer drawn_;
};

const bool experimentIsRegistered = registerView<ExperimentView>(45, "Experiment");

}  // namespace
}  // namespace beambench::gui
