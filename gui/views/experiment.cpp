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

    [[nodiscard]] bool appliesTo(const Source& source) const override { return source.hasSeveralCrates; }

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
        // The night shift's screen, or another window, may have picked the crate.
        if (const auto shown = std::ranges::find(run.crates, run.shownCrate, &bench::CrateStatus::number);
            shown != run.crates.end() && std::exchange(shownCrate_, run.shownCrate) != run.shownCrate) {
            picked_ = run.shownCrate;
            crates_->selectRow(static_cast<int>(shown - run.crates.begin()));
        }
    }

private:
    QLabel* note_ = plain(named<QLabel>("experiment"));
    TableView* crates_ =
        new TableView("crates", "The crates of the run. Choose a row to have the other views show that crate");
    std::int64_t picked_ = -1;
    std::uint32_t shownCrate_ = 0;
    QElapsedTimer drawn_;
};

const bool experimentIsRegistered = registerView<ExperimentView>(Workspace::TakeData, 50, "Experiment");

}  // namespace
}  // namespace beambench::gui
