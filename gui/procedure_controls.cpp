#include "gui/procedure_controls.hpp"

#include <utility>

#include "beambench/errors.hpp"

namespace beambench::gui {
namespace {

QStringList failedChannelsIn(const bench::Table& table) {
    const bool hasCrates = std::ranges::count(table.columns, std::string_view("crate")) > 0;
    QStringList failed;
    for (const bench::Table::Row& row : table.rows) {
        if (table.at(row, "verdict") == bench::Cell("fail")) {
            const QString channel = QString::number(numberOf(table.at(row, "channel")));
            failed << (hasCrates ? QString("%1 of crate %2").arg(channel).arg(numberOf(table.at(row, "crate")))
                                 : channel);
        }
    }
    return failed;
}

}  // namespace

ProcedureControls::ProcedureControls(Session& session, Offers offers,
                                     std::function<void(bench::StartProcedure&)> complete)
    : session_(session),
      offers_(offers),
      complete_(std::move(complete)),
      prefix_(offers == Offers::Scans ? "scan_" : ""),
      name_(explained(named<QComboBox>(prefix_ + "procedure"), "What to run")),
      channels_(textField(prefix_ + "procedure_channels", "all channels, or a list: 3, 17",
                          "The channels to judge, numbered from 0")),
      signer_(textField(prefix_ + "signer", "your name, to sign off",
                        "The name that goes into the report when you sign it off")),
      resume_(explained(named<QCheckBox>(prefix_ + "resume", "resume"),
                        "Go on with the last procedure of this name, if it did not finish")),
      prompts_(explained(
          named<QCheckBox>(prefix_ + "prompts", "prompts on the emulator"),
          "Show the requests to the operator on an emulator too. Otherwise its cables move by themselves")),
      start_(button(prefix_ + "start_procedure", "Run it",
                    "Start it with the present settings. It cannot go on beside a run", [this] { start(); })),
      abort_(button(prefix_ + "abort", "Abort", "End it now, and leave the bench safe. It can be resumed later",
                    [this] { session_.send(bench::AnswerProcedure{bench::Answer::Abort}); })),
      report_(button(prefix_ + "report", "Open the report", "Show the report of the procedure that has ended",
                     [this] {
                         session_.reportRun = shown_->run;
                         session_.showView("Report");
                     })),
      sign_(button(
          prefix_ + "sign", "Sign off", "Put your name under the result",
          [this] { signing_.ask(bench::SignProcedure{shown_->run, signer_->text().trimmed().toStdString()}); })),
      progress_(named<QProgressBar>(prefix_ + "progress")),
      meaning_(new Message(prefix_ + "procedure_meaning")),
      message_(new Message(prefix_ + "procedure_message")),
      shipped_(session, prefix_.toStdString() + "procedures", message_,
               {columnOf<std::string>("name"), columnOf<std::string>("description")}),
      signing_(session, prefix_.toStdString() + "signing", meaning_) {
    name_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    name_->setMinimumContentsLength(14);
    connect(name_, &QComboBox::currentIndexChanged, this,
            [this] { meaning_->tell(name_->currentData().toString()); });
    report_->setEnabled(false);
    sign_->setEnabled(false);
    signer_->setMaximumWidth(200);
    progress_->setFormat("nothing has run yet");
    progress_->setValue(0);
    QPushButton* file =
        button(prefix_ + "procedure_file", "From a file…", "Choose a procedure's TOML file", [this] {
            chooseFileToOpen(this, "Open a procedure", "*.toml", [this](const QString& chosen) {
                name_->addItem(chosen);
                name_->setCurrentText(chosen);
            });
        });
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addLayout(rowOf({name_, file, channels_, resume_, prompts_, start_, abort_}));
    column->addWidget(meaning_);
    column->addLayout(rowOf({progress_, report_, signer_, sign_}));
    column->addWidget(message_);
    message_->hide();
}

void ProcedureControls::offer(const bench::Table& shipped) {
    const bool wasEmpty = name_->count() == 0 || name_->currentIndex() == 0;
    for (int place = 0; const bench::Table::Row& row : shipped.rows) {
        if ((textAt(shipped, row, "scan") == "yes") == (offers_ == Offers::Scans)) {
            name_->insertItem(place, textAt(shipped, row, "name"), textAt(shipped, row, "description"));
            name_->setItemData(place++, textAt(shipped, row, "sweeps"), Qt::UserRole + 1);
        }
    }
    if (wasEmpty) {
        name_->setCurrentIndex(0);
    }
}

const bench::ProcedureStatus* ProcedureControls::record(const bench::Snapshot& now) {
    constexpr int kRetryMs = 2000;
    if (!hasShipped_ && !now.isStale && shipped_.isDue(kRetryMs)) {
        shipped_.ask(bench::ListProcedures{});
    }
    if (const bench::Reply* reply = shipped_.take(now); reply != nullptr && reply->error.empty()) {
        hasShipped_ = true;
        offer(reply->table);
    }
    if (const bench::Reply* reply = signing_.take(now); reply != nullptr && reply->error.empty()) {
        sign_->setEnabled(false);
    }
    abort_->setEnabled(now.procedureIsRunning());
    start_->setEnabled(!now.procedureIsRunning() && !now.watchOnly);
    isBlockedByRun_ = !bench::nextState(now.state, bench::Transition::Start);
    const bool isNew = now.procedure && std::exchange(shown_, now.procedure) != now.procedure;
    if (isNew) {
        display(*shown_);
    }
    message_->setVisible(!message_->text().isEmpty());
    return isNew ? shown_.get() : nullptr;
}

void ProcedureControls::start() {
    message_->attempt([this] {
        if (isBlockedByRun_) {
            throw InputError("Stop the run first.");
        }
        session_.turnToDigitizer();
        bench::StartProcedure request{session_.request.setup, name_->currentText().toStdString(),
                                      channels_->text().toStdString(), resume_->isChecked(),
                                      prompts_->isChecked()};
        if (complete_) {
            complete_(request);
        }
        session_.send(request);
    });
}

void ProcedureControls::display(const bench::ProcedureStatus& status) {
    report_->setEnabled(!status.running && !status.report.empty());
    sign_->setEnabled(!status.running && !status.verdict.empty());
    progress_->setRange(0, std::max(static_cast<int>(status.resultsInAll), 1));
    progress_->setValue(static_cast<int>(status.results));
    progress_->setFormat(status.running ? "%p %: " + text(status.step) : "%p %");

    const std::string unreadable =
        whyUnreadable(status.channels, {columnOf<std::int64_t>("channel"), columnOf<std::string>("verdict")});
    const QStringList failed = unreadable.empty() ? failedChannelsIn(status.channels) : QStringList();
    QStringList parts;
    if (!status.verdict.empty()) {
        parts << QString("Run %1, %2: %3")
                     .arg(status.run)
                     .arg(text(std::filesystem::path(status.name).stem().string()), text(status.verdict));
    }
    if (!failed.isEmpty()) {
        parts << "Failed channels: " + failed.join(", ");
    }
    std::ranges::transform(status.warnings, std::back_inserter(parts), text);
    parts << text(status.error) << text(unreadable);
    parts.removeAll({});
    if (failed.isEmpty() && status.error.empty() && unreadable.empty()) {
        message_->tell(parts.join(". "));
    } else {
        message_->warn(parts.join(". "));
    }
}

}  // namespace beambench::gui
