// What a user can begin with: a device, an emulator, a file, a set-up or a server.

#include <QCoreApplication>
#include <QFileInfo>
#include <QListWidget>
#include <QMessageBox>
#include <QProcess>
#include <utility>

#include "bench/remote/bench_server.hpp"
#include "gui/inquiry.hpp"
#include "gui/recent.hpp"

namespace beambench::gui {
namespace {

QString withCapital(QString words) {
    return words.replace(0, 1, words.left(1).toUpper());
}

class StartView final : public View {
public:
    explicit StartView(Session& session)
        : session_(session),
          sources_(session, "sources", message_,
                   {columnOf<std::string>("kind"), columnOf<std::string>("address"),
                    columnOf<std::string>("summary")}) {
        auto* devices = new QVBoxLayout;
        devices->addLayout(
            rowOf({heading("Your devices"), nullptr,
                   button("find_devices", "Look again", "Look for digitizers on this computer's USB",
                          [this] { sources_.hasten(); })}));
        devices->addLayout(found_);
        devices->addWidget(noDevice_);
        devices->addSpacing(12);
        devices->addWidget(heading("Emulators, which need no hardware"));
        devices->addLayout(emulators_);
        devices->addStretch(1);
        choices_->setLayout(devices);
        devices->setContentsMargins(0, 0, 0, 0);

        auto* files = new QVBoxLayout;
        files->addLayout(
            rowOf({heading("Files"), nullptr,
                   button("open_file", "Open a file…",
                          "Open a recording or a run, to step through it and to make its spectra (Ctrl+O)",
                          session.chooseFile)}));
        files->addWidget(paragraph("drop_hint",
                                   "You can also drop a file on the window: waveforms from WaveDump, CoMPASS, a "
                                   "DRS4 or an oscilloscope, a run, a set-up, LHE events or an ONNX model."));
        files->addWidget(recentList(Recent::Files, "recent_files",
                                    "The files that you opened last. Click on one to open it again"),
                         1);

        auto* setUps = new QVBoxLayout;
        setUps->addLayout(
            rowOf({heading("Set-ups"), nullptr,
                   button("open_set_up", "Open a set-up…",
                          "Open a settings file, with the layout that was saved with it (Ctrl+Shift+O)",
                          session.chooseSetUp)}));
        setUps->addWidget(paragraph(
            "set_up_hint", "A set-up holds your settings, histograms and layout. Ctrl+S saves the present one."));
        setUps->addWidget(recentList(Recent::SetUps, "recent_set_ups",
                                     "The set-ups that you used last. Click on one to open it again"),
                          1);
        setUps->addSpacing(12);
        setUps->addWidget(heading("A bench that runs elsewhere"));
        server_->setText(
            recentOnes(session.memory, Recent::Servers).value(0, text(session.settings.values().network.address)));
        connect(server_, &QLineEdit::returnPressed, this, [this] { attach(); });
        setUps->addLayout(rowOf(
            {server_, button("attach", "Attach", "Open another window, which shows the bench at this address",
                             [this] { attach(); })}));
        setUps->addWidget(keys_);

        auto* grid = new QGridLayout(this);
        grid->setSpacing(18);
        grid->addWidget(choices_, 0, 0);
        grid->addLayout(files, 0, 1);
        grid->addLayout(setUps, 0, 2);
        grid->addWidget(message_, 1, 0, 1, 3);
        for (int column = 0; column < 3; ++column) {
            grid->setColumnStretch(column, 1);
        }
    }

    [[nodiscard]] bool goesStale() const override { return false; }

    void draw(const bench::Snapshot& now) override {
        for (const auto& [kind, list] : lists_) {
            if (const QStringList names = recentOnes(session_.memory, kind);
                std::exchange(listed_[kind], names) != names) {
                fill(*list, names);
            }
        }
        choices_->setEnabled(now.attachedTo.empty() && !now.procedureIsRunning());
        if (!now.attachedTo.empty()) {
            noDevice_->setText("This window is attached to another bench, whose host chooses the device.");
            return;
        }
        isBusy_ = !bench::nextState(now.state, bench::Transition::Start);
        // Looking for a board on USB opens it, so it is not done again and again.
        if (!isBusy_ && sources_.isDue(INT_MAX)) {
            sources_.ask(bench::ListSources{});
        }
        if (const bench::Reply* reply = sources_.take(now)) {
            offer(reply->table);
        }
    }

private:
    QListWidget* recentList(Recent kind, const QString& name, const QString& tip) {
        QListWidget* list = lists_[kind] = explained(named<QListWidget>(name), tip);
        list->setTextElideMode(Qt::ElideMiddle);
        list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        for (const auto signal : {&QListWidget::itemClicked, &QListWidget::itemActivated}) {
            connect(list, signal, this, [this](const QListWidgetItem* item) {
                session_.openFile(item->data(Qt::UserRole).toString());
            });
        }
        return list;
    }

    static void fill(QListWidget& list, const QStringList& files) {
        list.clear();
        for (const QString& file : files) {
            auto* item = new QListWidgetItem(
                QString("%1  (in %2)").arg(QFileInfo(file).fileName(), QFileInfo(file).path()), &list);
            item->setData(Qt::UserRole, file);
        }
    }

    void addChoice(QVBoxLayout* place, const QString& name, const QString& label, const QString& tip,
                   const std::function<void()>& action) {
        QPushButton* choice = buttons_.emplace_back(button(name, QString(label).replace('&', "&&"), tip, action));
        choice->setMinimumHeight(40);
        place->addWidget(choice);
    }

    void offer(const bench::Table& table) {
        qDeleteAll(std::exchange(buttons_, {}));
        if (const bench::Settings& own = session_.settings.values(); own.namesDigitizer()) {
            addChoice(found_, "own_source", QString("The %1 of your settings").arg(text(own.digitizer.kind)),
                      "Start a run with the device that your settings name",
                      [this] { begin({}, session_.request.seconds); });
        }
        for (const bench::Table::Row& row : table.rows) {
            const QString kind = textAt(table, row, "kind");
            const QString address = textAt(table, row, "address");
            const QString problem = textAt(table, row, "problem");
            const QString label = withCapital(textAt(table, row, "summary"));
            const std::vector<std::string> assignments{"digitizer.kind=" + kind.toStdString(),
                                                       "digitizer.address=" + address.toStdString()};
            if (address.isEmpty()) {
                // An emulator that is forgotten must not fill the disk.
                constexpr double kEmulatedSeconds = 600;
                addChoice(emulators_, "source_" + kind, label,
                          "Start a run of ten minutes from this emulator, and show its waveforms",
                          [=, this] { begin(assignments, kEmulatedSeconds); });
            } else {
                addChoice(found_, "found_" + kind,
                          QString("%1, at %2%3").arg(label, address, problem.isEmpty() ? "" : ":\n" + problem),
                          "Start a run from this device, and show its waveforms",
                          [=, this] { begin(assignments, std::nullopt); });
            }
        }
        noDevice_->setText(found_->isEmpty() ? "No digitizer was found on USB. For one on the network, give "
                                               "digitizer.kind and digitizer.address in Take data, Settings."
                                             : "");
    }

    void begin(std::vector<std::string> assignments, std::optional<double> seconds) {
        if (isBusy_ && QMessageBox::question(this, "beambench", "Stop the present run?") != QMessageBox::Yes) {
            return;
        }
        if (!assignments.empty() && session_.settings.values().namesDigitizer()) {
            assignments.insert(assignments.end(),
                               {"crate.amc13=", "crate.link=", "crate.wfd5=", "experiment.amc13=[]",
                                "experiment.link=[]", "experiment.front_ends=[]", "experiment.crates=1"});
        }
        if (message_->attempt([&] { session_.settings.set(assignments); })) {
            session_.request.seconds = seconds;
            session_.turnToDigitizer();
            session_.afterRun([this] { session_.start(); });
            session_.showView("Waveforms");
        }
    }

    void attach() {
        QStringList arguments{"--attach=" + server_->text().trimmed()};
        if (!keys_->text().isEmpty()) {
            arguments << "--keys=" + keys_->text();
        }
        // The other window would show these mistakes only on a terminal.
        const bool isUsable = message_->attempt([&] {
            bench::Settings::Network network = session_.settings.values().network;
            network.address = server_->text().trimmed().toStdString();
            network.keys = keys_->text().isEmpty() ? network.keys : keys_->text().toStdString();
            std::ignore = bench::attachToBench(network);
        });
        if (const std::filesystem::path& setUp = session_.request.setup.settingsFile; !setUp.empty()) {
            arguments << "--settings=" + text(setUp.string());
        }
        if (isUsable && QProcess::startDetached(QCoreApplication::applicationFilePath(), arguments)) {
            remember(session_.memory, Recent::Servers, server_->text().trimmed());
            message_->tell("Another window opens for that bench.");
        }
    }

    Session& session_;
    Message* message_ = new Message("start_message");
    QWidget* choices_ = new QWidget;
    QVBoxLayout* found_ = new QVBoxLayout;
    QVBoxLayout* emulators_ = new QVBoxLayout;
    QLabel* noDevice_ = paragraph("no_device");
    QList<QPushButton*> buttons_;
    QLineEdit* server_ = textField("server", "HOST:PORT",
                                   "The address of a bench that runs with `beambench serve` or `run --serve`");
    QLineEdit* keys_ = textField("keys", "the folder with its keys, if it has any",
                                 "A folder with that bench's control.key or watch.key");
    std::map<Recent, QListWidget*> lists_;
    std::map<Recent, QStringList> listed_;
    Inquiry sources_;
    bool isBusy_ = false;
};

const bool startIsRegistered = registerView<StartView>(Workspace::Start, 10, "Start");

}  // namespace
}  // namespace beambench::gui
