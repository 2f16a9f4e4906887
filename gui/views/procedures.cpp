// A procedure's progress, its prompts, its scan, and each channel's verdict.

#include <QCheckBox>
#include <QComboBox>
#include <QDesktopServices>
#include <QFileDialog>
#include <QLineEdit>
#include <QProgressBar>
#include <utility>

#include "gui/inquiry.hpp"
#include "gui/scan_panel.hpp"

namespace beambench::gui {
namespace {

using bench::Answer;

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

class ProceduresView final : public View {
public:
    explicit ProceduresView(Session& session)
        : session_(session),
          shipped_(session, "procedures", message_,
                   {columnOf<std::string>("name"), columnOf<std::string>("description")}),
          signing_(session, "signing", meaning_) {
        name_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        connect(name_, &QComboBox::currentIndexChanged, this,
                [this] { meaning_->tell(name_->currentData().toString()); });
        channels_->setPlaceholderText("all channels, or a list: 3, 17");
        signer_->setPlaceholderText("your name, to sign off");
        resume_->setToolTip("Resume the last procedure of this name, if it did not finish");
        prompts_->setToolTip("Show the prompts on an emulated crate too. Otherwise its cables move by themselves");
        request_->setWordWrap(true);
        request_->setStyleSheet(kNoticeStyle);
        QHBoxLayout* asking = rowOf({request_, button("done", "Done", [this] { answer(Answer::Done); }),
                                     button("skip", "Skip", [this] { answer(Answer::Skip); })});
        asking->setStretchFactor(request_, 1);
        asking->setContentsMargins(0, 0, 0, 0);
        prompt_->setLayout(asking);
        prompt_->hide();
        report_->setEnabled(false);
        sign_->setEnabled(false);
        signer_->setMaximumWidth(240);
        progress_->setFormat("no procedure yet");
        progress_->setValue(0);

        auto* column = new QVBoxLayout(this);
        column->addLayout(rowOf({name_, button("procedure_file", "From a file…", [this] { chooseFile(); }),
                                 channels_, resume_, prompts_, start_, abort_}));
        column->addWidget(meaning_);
        column->addLayout(rowOf({progress_, report_, signer_, sign_}));
        column->addWidget(prompt_);
        column->addWidget(message_);
        column->addWidget(scan_, 2);
        column->addWidget(table_, 1);
        shipped_.ask(bench::ListProcedures{});
    }

    // Runs the procedure twice, so that the Records view has two sets to compare.
    bool prepare(const bench::Snapshot& now) override {
        if (now.procedureIsRunning() || demonstrated_++ == 2) {
            return !now.procedureIsRunning();
        }
        name_->setCurrentText("pedestal");
        session_.send(bench::StartProcedure{session_.request.setup, "pedestal"});
        return false;
    }

    void record(const bench::Snapshot& now) override {
        if (const bench::Reply* reply = shipped_.take(now)) {
            for (const bench::Table::Row& row : reply->table.rows) {
                name_->addItem(text(std::get<std::string>(reply->table.at(row, "name"))),
                               text(std::get<std::string>(reply->table.at(row, "description"))));
            }
        }
        if (const bench::Reply* reply = signing_.take(now); reply != nullptr && reply->error.empty()) {
            sign_->setEnabled(false);
        }
        // A prompt is shown even while the plots are frozen.
        abort_->setEnabled(now.procedureIsRunning());
        start_->setEnabled(!now.procedureIsRunning() && bench::nextState(now.state, bench::Transition::Start));
        if (now.procedure && std::exchange(shown_, now.procedure) != now.procedure) {
            display(*now.procedure);
        }
    }

    void draw(const bench::Snapshot& now) override {
        start_->setToolTip(start_->isEnabled() || now.procedureIsRunning() ? "" : "Stop the run first");
    }

private:
    void start() {
        session_.send(bench::StartProcedure{session_.request.setup, name_->currentText().toStdString(),
                                            channels_->text().toStdString(), resume_->isChecked(),
                                            prompts_->isChecked()});
    }

    void answer(Answer given) {
        prompt_->hide();
        session_.send(bench::AnswerProcedure{given});
    }

    void chooseFile() {
        if (const QString file = QFileDialog::getOpenFileName(this, "Procedure", {}, "*.toml"); !file.isEmpty()) {
            name_->addItem(file);
            name_->setCurrentText(file);
        }
    }

    void display(const bench::ProcedureStatus& status) {
        request_->setText(text(status.prompt));
        prompt_->setVisible(!status.prompt.empty());
        report_->setEnabled(!status.report.empty());
        sign_->setEnabled(!status.running && !status.verdict.empty());
        progress_->setRange(0, std::max(static_cast<int>(status.resultsInAll), 1));
        progress_->setValue(static_cast<int>(status.results));
        progress_->setFormat(status.running ? "%p %: " + text(status.step) : "%p %");
        table_->display(status.channels);
        table_->setVisible(!status.channels.rows.empty() || !status.scan);
        scan_->display(status);

        const std::string unreadable =
            whyUnreadable(status.channels, {columnOf<std::int64_t>("channel"), columnOf<std::string>("verdict")});
        const QStringList failed = unreadable.empty() ? failedChannelsIn(status.channels) : QStringList();
        QStringList parts;
        if (!status.verdict.empty()) {
            parts << QString("Run %1, %2: %3").arg(status.run).arg(text(status.name), text(status.verdict));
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

    Session& session_;
    QComboBox* name_ = named<QComboBox>("procedure");
    QLineEdit* channels_ = named<QLineEdit>("procedure_channels");
    QLineEdit* signer_ = named<QLineEdit>("signer");
    QCheckBox* resume_ = named<QCheckBox>("resume", "resume");
    QCheckBox* prompts_ = named<QCheckBox>("prompts", "prompts on the emulator");
    QPushButton* start_ = button("start_procedure", "Run it", [this] { start(); });
    QPushButton* abort_ = button("abort", "Abort", [this] { answer(Answer::Abort); });
    QPushButton* report_ = button("report", "Open the report", [this] {
        QDesktopServices::openUrl(QUrl::fromLocalFile(text(std::filesystem::absolute(shown_->report).string())));
    });
    QPushButton* sign_ = button("sign", "Sign off", [this] {
        signing_.ask(bench::SignProcedure{shown_->run, signer_->text().trimmed().toStdString()});
    });
    Message* meaning_ = new Message("procedure_meaning");
    QProgressBar* progress_ = named<QProgressBar>("progress");
    QWidget* prompt_ = new QWidget;
    QLabel* request_ = plain(named<QLabel>("prompt"));
    Message* message_ = new Message("procedure_message");
    ScanPanel* scan_ = new ScanPanel(session_);
    TableView* table_ = new TableView("verdicts");
    Inquiry shipped_;
    Inquiry signing_;
    std::shared_ptr<const bench::ProcedureStatus> shown_;
    int demonstrated_ = 0;
};

const bool proceduresIsRegistered = registerView<ProceduresView>(70, "Procedures");

}  // namespace
}  // namespace beambench::gui
