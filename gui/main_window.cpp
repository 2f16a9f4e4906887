#include "gui/main_window.hpp"

#include <QApplication>
#include <QCloseEvent>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <utility>

#include "bench/calibration/calibration.hpp"
#include "bench/support/user_files.hpp"
#include "db/io/output_file.hpp"
#include "gui/file_bar.hpp"
#include "gui/notice_bars.hpp"
#include "gui/recent.hpp"
#include "gui/status_strip.hpp"
#include "gui/theme.hpp"
#include "gui/workspaces.hpp"

namespace beambench::gui {
namespace {

constexpr int kPollMs = 15;

}  // namespace

MainWindow::MainWindow(bench::Bench& bench, bench::RunRequest request, QSettings* memory)
    : session_(bench, std::move(request), memory),
      strip_(new StatusStrip(session_)),
      file_(new FileBar(session_)),
      bars_(new NoticeBars(session_)) {
    setAcceptDrops(true);
    resize(1280, 720);
    provideNavigation();
    workspaces_ = new Workspaces(session_);
    notice_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    noticeEnd_.setSingleShot(true);
    connect(&noticeEnd_, &QTimer::timeout, this, [this] { notice_->tell({}); });
    QHBoxLayout* choices = rowOf({workspaces_->tabs(), notice_, link_, linkTrouble_, strip_->runLength()});
    choices->setStretchFactor(notice_, 1);
    linkTrouble_->hide();
    setCentralWidget(new QWidget);
    auto* page = new QVBoxLayout(centralWidget());
    page->setContentsMargins(6, 2, 6, 4);
    page->setSpacing(3);
    page->addWidget(strip_);
    page->addWidget(file_);
    page->addWidget(bars_);
    page->addLayout(choices);
    page->addWidget(workspaces_, 1);
    addMenus();
    if (memory != nullptr) {
        restoreLayout(*memory);
        workspaces_->bringToFront(Workspace::Start);
    }
    if (QFileInfo::exists(layoutFile())) {
        restoreLayout(QSettings(layoutFile(), QSettings::IniFormat));
    }
    auto* timer = new QTimer(this);
    connect(timer, &QTimer::timeout, this, [this] { poll(); });
    timer->start(kPollMs);
    poll();
}

// The views use the session, so they must go before it.
MainWindow::~MainWindow() {
    delete takeCentralWidget();
}

void MainWindow::provideNavigation() {
    const auto open = [this](const QString& file) { openFile(file); };
    session_.openFile = open;
    session_.showView = [this](const QString& title) { showView(title); };
    session_.chooseFile = [this, open] { chooseFileToOpen(this, "Open a run or a recording", {}, open); };
    session_.chooseSetUp = [this, open] { chooseFileToOpen(this, "Open a set-up", "*.toml", open); };
    session_.saveSetUp = [this] {
        std::filesystem::path file = session_.request.setup.settingsFile;
        if (file.empty()) {
            file = bench::usualSettingsFile();
            std::error_code leftToTheDialog;
            std::filesystem::create_directories(file.parent_path(), leftToTheDialog);
        }
        chooseFileToSave(this, "Save the set-up", text(file.replace_extension(".toml").string()),
                         [this](const QString& chosen) { saveSetUp(chosen); });
    };
}

void MainWindow::addMenus() {
    QMenu* file = menuBar()->addMenu("&File");
    file->addAction("Open a run or a recording…", QKeySequence::Open, session_.chooseFile);
    file->addAction("Open a set-up…", Qt::CTRL | Qt::SHIFT | Qt::Key_O, session_.chooseSetUp);
    file->addAction("Save the set-up…", QKeySequence::Save, session_.saveSetUp);
    file->addAction("Quit", Qt::CTRL | Qt::Key_Q, [this] { close(); });

    QMenu* run = menuBar()->addMenu("&Run");
    run->addAction("Start", Qt::Key_F5, [this] { strip_->start(); });
    run->addAction("Stop", Qt::SHIFT | Qt::Key_F5, [this] { strip_->stop(); });

    QMenu* view = menuBar()->addMenu("&View");
    for (int place = 0; place < workspaces_->count(); ++place) {
        view->addAction(workspaces_->tabs()->tabText(place), Qt::CTRL | static_cast<Qt::Key>(Qt::Key_1 + place),
                        [this, place] { workspaces_->bringToFront(static_cast<Workspace>(place)); });
    }
    QMenu* panels = view->addMenu("Any &panel");
    for (const QString& title : viewTitles()) {
        panels->addAction(title, [this, title] { showView(title); });
    }
    view->addSeparator();
    view->addAction("Next panel", Qt::CTRL | Qt::Key_Tab, [this] { workspaces_->showNextView(); });
    view->addAction("Float the panel, or dock it", Qt::Key_F9, [this] { workspaces_->floatView(); });
    view->addAction("Reset the layout", [this] { workspaces_->resetLayout(); });
    view->addSeparator();
    freeze_ = view->addAction("Freeze the plots", Qt::Key_F8);
    dark_ = view->addAction("Dark theme", Qt::CTRL | Qt::Key_D);
    freeze_->setObjectName("freeze");
    dark_->setObjectName("dark");
    freeze_->setCheckable(true);
    dark_->setCheckable(true);
    connect(freeze_, &QAction::toggled, this, [this](bool on) {
        for (const Workspaces::Panel& panel : workspaces_->panels()) {
            panel.dock->setWindowTitle(panel.dock->objectName() + (on ? " (frozen: F8)" : ""));
        }
    });
    connect(dark_, &QAction::toggled, this, applyTheme);
}

QStringList MainWindow::viewTitles() const {
    QStringList titles;
    for (const Workspaces::Panel& panel : workspaces_->panels()) {
        titles << panel.dock->objectName();
    }
    return titles;
}

void MainWindow::showView(const QString& title) {
    workspaces_->showView(title);
}

void MainWindow::demonstrate() {
    for (const Workspaces::Panel& panel : workspaces_->panels()) {
        while (!panel.view->prepare(session_.bench.snapshot())) {
            QApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
    }
    strip_->start();
    for (const Workspaces::Panel& panel : workspaces_->panels()) {
        panel.view->demonstrate();
    }
}

void MainWindow::openFile(const QString& file) {
    if (file.isEmpty()) {
        return;
    }
    if (file.endsWith(".toml", Qt::CaseInsensitive)) {
        return openSetUp(file);
    }
    if (QFileInfo::exists(file)) {
        remember(session_.memory, Recent::Files, QFileInfo(file).absoluteFilePath());
    }
    for (const Workspaces::Panel& panel : workspaces_->panels()) {
        if (panel.view->takeFile(file)) {
            return showView(panel.dock->objectName());
        }
    }
    file_->open(file);
    const auto showsIt = [](const Workspaces::Panel& own) {
        return own.view->showsFiles() && !own.view->visibleRegion().isEmpty();
    };
    if (std::ranges::none_of(workspaces_->panels(), showsIt)) {
        workspaces_->bringToFront(Workspace::Look);
    }
}

void MainWindow::openSetUp(const QString& file) {
    noticeEnd_.stop();
    if (!link_->text().isEmpty()) {
        return notice_->warn("An attached window has the server's set-up.");
    }
    if (notice_->attempt([&] { session_.settings.useFile(file.toStdString()); })) {
        remember(session_.memory, Recent::SetUps, QFileInfo(file).absoluteFilePath());
        workspaces_->bringToFront(Workspace::Look);
        if (QFileInfo::exists(layoutFile())) {
            restoreLayout(QSettings(layoutFile(), QSettings::IniFormat));
        }
        notice_->tell("The set-up is open. Start takes a run with it.");
    }
    noticeEnd_.start(std::chrono::seconds(20));
}

void MainWindow::saveSetUp(const QString& file) {
    notice_->attempt([&] {
        if (!session_.settings.error().empty()) {
            throw InputError(session_.settings.error());
        }
        bench::Settings saved = session_.settings.values();
        bench::resolvePaths(saved, {}, std::filesystem::current_path());
        db::writeText(file.toStdString(), db::Existing::Update, toToml(saved));
        QSettings layout(file + ".layout", QSettings::IniFormat);
        saveLayout(layout);
        remember(session_.memory, Recent::SetUps, QFileInfo(file).absoluteFilePath());
        notice_->tell("The set-up is saved.");
    });
    noticeEnd_.start(std::chrono::seconds(20));
}

QString MainWindow::layoutFile() const {
    const std::filesystem::path& setUp = session_.request.setup.settingsFile;
    return setUp.empty() ? QString() : text(setUp.string()) + ".layout";
}

void MainWindow::saveLayout(QSettings& layout) const {
    workspaces_->saveLayout(layout);
    layout.setValue("geometry", saveGeometry());
    layout.setValue("dark", dark_->isChecked());
    layout.setValue("workspace", workspaces_->currentIndex());
}

void MainWindow::restoreLayout(const QSettings& layout) {
    restoreGeometry(layout.value("geometry").toByteArray());
    workspaces_->restoreLayout(layout);
    dark_->setChecked(layout.value("dark").toBool());
    workspaces_->tabs()->setCurrentIndex(layout.value("workspace").toInt());
}

void MainWindow::keep(Plot& plot) {
    const QRegularExpressionMatch run = QRegularExpression("^run (\\d+)").match(plot.subject());
    const std::uint32_t number = run.captured(1).toUInt();
    logbook_.ask(bench::AddLogEntry{.text = plot.description().toStdString(),
                                    .author = bench::loginName(),
                                    .run = number != 0 ? std::optional(number) : std::nullopt,
                                    .pictureName = plot.objectName().toStdString() + ".png",
                                    .picture = plot.asPng().toStdString()});
    noticeEnd_.start(std::chrono::seconds(20));
}

void MainWindow::drawLink(const bench::Snapshot& now) {
    constexpr int kAskMs = 5000;
    const QString setUp = text(session_.request.setup.settingsFile.filename().string());
    const QString about = now.attachedTo.empty() ? setUp : text(now.attachedTo);
    setWindowTitle(about.isEmpty() ? "beambench" : about + " – beambench");
    if (now.attachedTo.empty()) {
        return;
    }
    const QString control =
        "In control: " + (now.controller.empty() ? "the bench's own host" : text(now.controller));
    link_->setText(now.isStale ? "No link to the bench" : control + (now.watchOnly ? ". You may only watch" : ""));
    restyle(link_, now.isStale ? kLoudStyle : "");
    workspaces_->greyOut(now.isStale);
    if (const bench::Reply* reply = serversSettings_.take(now); reply != nullptr && reply->error.empty()) {
        db::SettingList list;
        for (const bench::Table::Row& row : reply->table.rows) {
            list.emplace_back(std::get<std::string>(reply->table.at(row, "key")),
                              std::get<std::string>(reply->table.at(row, "value")));
        }
        session_.settings.useServers(list);
    }
    if (!now.isStale && serversSettings_.isDue(kAskMs)) {
        serversSettings_.ask(bench::ReadSettings{});
    }
}

void MainWindow::poll() {
    bench::Snapshot now = session_.bench.snapshot();
    session_.follow(now);
    strip_->draw(now);
    bars_->draw(now);
    drawLink(now);
    std::ignore = logbook_.take(now);
    const bool hasRun = now.state == bench::State::Running || (now.run && !now.attachedTo.empty());
    if (!std::exchange(hadRun_, hasRun) && hasRun && workspaces_->front() == Workspace::Start) {
        workspaces_->bringToFront(Workspace::Look);
    }
    for (const Workspaces::Panel& panel : workspaces_->panels()) {
        panel.view->record(now);
    }
    const auto drawViews = [&](bool ofFiles) {
        for (const Workspaces::Panel& panel : workspaces_->panels()) {
            // A dock behind another's tab counts as visible, but has no region.
            if (panel.view->showsFiles() == ofFiles && !freeze_->isChecked() &&
                !panel.view->visibleRegion().isEmpty()) {
                panel.view->draw(now);
            }
        }
    };
    drawViews(false);
    file_->draw(now, freeze_->isChecked());
    // While a run is being set up or a file is being opened, it is not yet known what its data are like.
    if (now.run || (now.state != bench::State::Configuring && session_.file.empty())) {
        workspaces_->suit(sourceOf(now, session_.settings.values()));
    }
    drawViews(true);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    const QList<QUrl> urls = event->mimeData()->urls();
    event->setAccepted(urls.size() == 1 && urls.front().isLocalFile());
}

void MainWindow::dropEvent(QDropEvent* event) {
    openFile(event->mimeData()->urls().value(0).toLocalFile());
}

void MainWindow::closeEvent(QCloseEvent* event) {
    const bench::Snapshot now = session_.bench.snapshot();
    const bool busy = now.attachedTo.empty() &&
                      (now.procedureIsRunning() || bench::nextState(now.state, bench::Transition::Stop));
    const char* question = now.procedureIsRunning() ? "Abort the procedure and close?" : "Stop the run and close?";
    event->setAccepted(!busy || QMessageBox::question(this, "beambench", question) == QMessageBox::Yes);
    if (event->isAccepted() && QFileInfo::exists(layoutFile())) {
        QSettings layout(layoutFile(), QSettings::IniFormat);
        saveLayout(layout);
    } else if (event->isAccepted() && session_.memory != nullptr) {
        saveLayout(*session_.memory);
    }
}

}  // namespace beambench::gui
