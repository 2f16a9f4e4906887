// The catalogue of runs, and the calibrations with their differences and history.

#include <utility>

#include "gui/inquiry.hpp"
#include "gui/plot.hpp"

namespace beambench::gui {
namespace {

class RecordsView final : public View {
public:
    explicit RecordsView(Session& session)
        : session_(session),
          runsAsked_(
              session, "runs", message_,
              {columnOf<std::int64_t>("run"), columnOf<std::string>("file"), columnOf<std::string>("report")}),
          setsAsked_(session, "sets", message_,
                     {columnOf<std::int64_t>("id"), columnOf<std::string>("kind"), columnOf<std::string>("tag"),
                      columnOf<bool>("emulated")}),
          partsAsked_(session, "comparison", message_, {columnOf<std::string>("part")}),
          historyAsked_(session, "history", message_,
                        {columnOf<std::string>("valid_from"), columnOf<bool>("emulated"),
                         columnOf<double>("value"), columnOf<std::string>("unit")}) {
        connect(wanted_, &QLineEdit::textChanged, this, [this] { stale_ = true; });
        connect(comment_, &QLineEdit::returnPressed, this, [this] { comment(); });
        connect(runs_, &TableView::cellDoubleClicked, this, [this] { openRun(); });
        sets_->setSelectionMode(QAbstractItemView::ExtendedSelection);
        connect(sets_, &TableView::itemSelectionChanged, this, [this] { compare(); });
        connect(parts_, &TableView::itemSelectionChanged, this, [this] { trace(); });
        history_->axisRect()->insetLayout()->setInsetAlignment(0, Qt::AlignTop | Qt::AlignHCenter);
        history_->legend->setBorderPen(QPen(Qt::gray));  // without a frame, its dots look like data
        parts_->leaveOut("same");

        auto* grid = new QGridLayout(this);
        grid->addLayout(
            rowOf(
                {heading("Runs"), wanted_, comment_,
                 button("open_run", "Open", "Open the selected run's file, or the selected procedure's report",
                        [this] { openRun(); }),
                 button("read_records", "Read again", "Read the runs and the calibrations from the database again",
                        [this] { stale_ = true; })}),
            0, 0, 1, 3);
        grid->addWidget(runs_, 1, 0, 1, 3);
        grid->addWidget(heading("Calibrations: select one, or two to compare"), 2, 0);
        grid->addWidget(compared_, 2, 1);
        grid->addWidget(sets_, 3, 0);
        grid->addWidget(parts_, 3, 1);
        grid->addWidget(history_, 2, 2, 2, 1);
        grid->addWidget(message_, 4, 0, 1, 3);
        grid->setRowStretch(1, 2);
        grid->setRowStretch(3, 3);
        for (int column = 0; column < 3; ++column) {
            grid->setColumnStretch(column, 1);
        }
    }

    void record(const bench::Snapshot& now) override {
        const std::pair doing{now.state, now.procedureIsRunning()};
        stale_ = std::exchange(doing_, doing) != doing || stale_ || visibleRegion().isEmpty();
    }

    void draw(const bench::Snapshot& now) override {
        if (!runsAsked_.isWaiting() && !setsAsked_.isWaiting() && std::exchange(stale_, false)) {
            runsAsked_.ask(bench::ListRuns{wanted_->text().toStdString()});
            setsAsked_.ask(bench::ListCalibrations{});
        }
        if (const bench::Reply* reply = runsAsked_.take(now); reply != nullptr && reply->error.empty()) {
            drawRuns(reply->table);
        }
        if (const bench::Reply* reply = setsAsked_.take(now)) {
            allSets_ = reply->table;
            sets_->display(allSets_);
            if (sets_->selectedItems().isEmpty()) {
                sets_->selectRow(sets_->rowCount() - 1);
            }
        }
        if (const bench::Reply* reply = partsAsked_.take(now)) {
            parts_->display(reply->table);
            if (parts_->selectedItems().isEmpty()) {
                parts_->selectRow(0);
            } else {
                trace();
            }
        }
        if (const bench::Reply* reply = historyAsked_.take(now)) {
            drawHistory(reply->table);
        }
    }

private:
    /// New runs come in at the top, and the selection must stay on the same run.
    void drawRuns(const bench::Table& table) {
        const std::vector before = runs_->selected<std::int64_t>("run");
        runs_->display(table);
        runs_->clearSelection();
        for (int row = 0; const bench::Table::Row& entry : table.rows) {
            if (before.empty() ? row == 0 : table.at(entry, "run") == bench::Cell(before.front())) {
                runs_->selectRow(row);
            }
            ++row;
        }
        if (std::exchange(commenting_, false)) {
            comment_->clear();
        }
    }

    void comment() {
        const std::vector run = runs_->selected<std::int64_t>("run");
        if (run.empty()) {
            message_->warn("Select a run first.");
            return;
        }
        commenting_ = true;
        runsAsked_.ask(bench::ListRuns{wanted_->text().toStdString(), static_cast<std::uint32_t>(run.front()),
                                       comment_->text().toStdString()});
    }

    void openRun() {
        const std::vector file = runs_->selected<std::string>("file");
        const std::vector report = runs_->selected<std::string>("report");
        if (!file.empty() && !file.front().empty()) {
            session_.openFile(text(file.front()));
        } else if (report.empty() || report.front().empty()) {
            message_->warn("Select a run whose file, or a procedure whose report, is still there.");
        } else {
            session_.reportRun = static_cast<std::uint32_t>(runs_->selected<std::int64_t>("run").front());
            session_.showView("Report");
        }
    }

    /// If only one set is selected, it is compared with the last earlier set of the same kind, tag and origin.
    void compare() {
        const std::vector ids = sets_->selected<std::int64_t>("id");
        if (ids.empty()) {
            return;
        }
        const auto idOf = [this](const bench::Table::Row& row) {
            return std::get<std::int64_t>(allSets_.at(row, "id"));
        };
        const auto own = std::ranges::find(allSets_.rows, ids.back(), idOf);
        std::int64_t other = ids.front();
        for (auto row = allSets_.rows.begin(); ids.size() == 1 && row != own; ++row) {
            const bool alike = std::ranges::all_of(std::array{"kind", "tag", "emulated"}, [&](const char* column) {
                return allSets_.at(*row, column) == allSets_.at(*own, column);
            });
            other = alike ? idOf(*row) : other;
        }
        kind_ = std::get<std::string>(allSets_.at(*own, "kind"));
        compared_->setText(
            QString("%1: column a is set %2, and b is set %3").arg(text(kind_)).arg(other).arg(ids.back()));
        partsAsked_.ask(bench::CompareCalibrations{other, ids.back()});
    }

    void trace() {
        if (const std::vector part = parts_->selected<std::string>("part"); !part.empty()) {
            history_->setTitle(text(kind_ + " of " + part.front()));
            historyAsked_.ask(bench::TraceCalibration{kind_, part.front()});
        }
    }

    void drawHistory(const bench::Table& table) {
        const auto timeOf = [&](const bench::Table::Row& row) {
            return static_cast<double>(QDateTime::fromString(textAt(table, row, "valid_from"), Qt::ISODateWithMs)
                                           .toMSecsSinceEpoch()) /
                   1000;
        };
        std::vector<bench::Table::Row> rows = table.rows;
        std::ranges::stable_sort(rows, {}, timeOf);
        std::array<Plot::Points, 2> lines;
        std::array<QVector<double>, 2> errors;
        QVector<double> ends;
        for (const bench::Table::Row& row : rows) {
            const std::size_t line = std::get<bool>(table.at(row, "emulated")) ? 1 : 0;
            const double value = numberOf(table.at(row, "value"));
            const double error = textAt(table, row, "error").toDouble();
            lines.at(line).append({timeOf(row), value});
            errors.at(line).append(error);
            ends << value - error << value + error;
            history_->yAxis->setLabel(textAt(table, row, "unit"));
        }
        for (std::size_t line = 0; line < lines.size(); ++line) {
            history_->graph(static_cast<int>(line))->data()->set(lines.at(line), true);
            bars_.at(line)->setData(errors.at(line));
        }
        if (!rows.empty()) {
            const double span = std::max(timeOf(rows.back()) - timeOf(rows.front()), 60.0);
            history_->showTimesAs(span > 3600 ? "yyyy-MM-dd\nHH:mm" : "yyyy-MM-dd\nHH:mm:ss");
            history_->setWholeRange({timeOf(rows.front()) - (span / 5), timeOf(rows.back()) + (span / 5)});
        }
        history_->holdSteady(ends);
        history_->follow();
    }

    Session& session_;
    QLineEdit* wanted_ = textField("find_run", "Find by number, date, source or comment",
                                   "Lists only the runs that have this text");
    QLineEdit* comment_ = textField("comment", "Comment on the selected run, and press Enter",
                                    "The comment is stored with your name and the time");
    TableView* runs_ =
        new TableView("runs", "All runs and procedures, the newest first. Double-click on one to open it");
    TableView* sets_ = new TableView(
        "sets", "The stored sets of constants. One is compared with the last before it, and two with each other");
    TableView* parts_ =
        new TableView("parts", "Each sensor's constant in both sets. Choose one to see its history");
    QLabel* compared_ = heading({});
    Plot* history_ = new Plot("history", "A constant's history", "valid from (UTC)", "value");
    std::array<QCPErrorBars*, 2> bars_{history_->addDotsWithErrors(0, "real"),
                                       history_->addDotsWithErrors(1, "emulated")};
    Message* message_ = new Message("records_message");
    Inquiry runsAsked_;
    Inquiry setsAsked_;
    Inquiry partsAsked_;
    Inquiry historyAsked_;
    bench::Table allSets_;
    std::string kind_;
    std::pair<bench::State, bool> doing_;
    bool stale_ = true;
    bool commenting_ = false;
};

const bool recordsIsRegistered = registerView<RecordsView>(Workspace::Records, 10, "Records");

}  // namespace
}  // namespace beambench::gui
