#include "gui/main_window.hpp"

#include <QApplication>
#include <QBoxLayout>
#include <QCloseEvent>
#include <QDockWidget>
#include <QFileDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QSettings>
#include <QTimer>
#include <utility>

#include "gui/file_bar.hpp"
#include "gui/status_strip.hpp"

namespace beambench::gui {
namespace {

constexpr int kPollMs = 15;
constexpr int kLayoutVersion = 1;

void applyTheme(bool dark) {
    QPalette palette(QColor(dark ? 0x33363B : 0xEFEFEF));
    palette.setColor(QPalette::Base, QColor(dark ? 0x1C1E21 : 0xFFFFFF));
    palette.setColor(QPalette::PlaceholderText, Qt::gray);
    palette.setColor(QPalette::Highlight, QColor(0x0072B2));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    for (const QPalette::ColorRole role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
        palette.setColor(QPalette::Disabled, role, QColor(dark ? 0x9A9DA2 : 0x808080));
    }
    QApplication::setPalette(palette);
}

}  // namespace

MainWindow::MainWindow(bench::Bench& bench, bench::RunRequest request, QSettings* memory)
    : session_{bench, std::move(request)},
      memory_(memory),
      strip_(new StatusStrip(session_)),
      file_(new FileBar(session_)),
      docks_(new QMainWindow) {
    setWindowTitle("beambench");
    setAcceptDrops(true);
    resize(1280, 720);
    setCentralWidget(new QWidget);
    auto* page = new QVBoxLayout(centralWidget());
    page->setContentsMargins(6, 4, 6, 4);
    page->addWidget(strip_);
    page->addWidget(file_);
    page->addWidget(docks_, 1);
    session_.openFile = [this](const QString& file) { openFile(file); };
    addViews();
    addMenus();
    if (memory_ != nullptr) {
        restoreGeometry(memory_->value("geometry").toByteArray());
        docks_->restoreState(memory_->value("docks").toByteArray(), kLayoutVersion);
        dark_->setChecked(memory_->value("dark").toBool());
    }
    auto* timer = new QTimer(this);
    connect(timer, &QTimer::timeout, this, [this] { poll(); });
    timer->start(kPollMs);
    poll();
}

void MainWindow::addViews() {
    docks_->setWindowFlags(Qt::Widget);
    docks_->setDockNestingEnabled(true);
    docks_->setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    for (const auto& [place, kind] : allViews()) {
        auto* dock = named<QDockWidget>(kind.title, kind.title);
        View* view = kind.make(session_);
        view->layout()->setContentsMargins(0, 2, 0, 0);
        dock->setWidget(view);
        docks_->addDockWidget(Qt::TopDockWidgetArea, dock);
        if (!views_.empty()) {
            docks_->tabifyDockWidget(views_.back().first, dock);
        }
        views_.emplace_back(dock, view);
    }
    views_.front().first->raise();
}

void MainWindow::addMenus() {
    QMenu* run = menuBar()->addMenu("&Run");
    run->addAction("Start", Qt::Key_F5, [this] { strip_->start(); });
    run->addAction("Stop", Qt::SHIFT | Qt::Key_F5, [this] { strip_->stop(); });
    run->addAction("Open a file…", QKeySequence::Open,
                   [this] { openFile(QFileDialog::getOpenFileName(this, "Open")); });
    run->addAction("Quit", Qt::CTRL | Qt::Key_Q, [this] { close(); });

    QMenu* view = menuBar()->addMenu("&View");
    int place = 0;
    for (const QString& title : viewTitles()) {
        // After Ctrl+9, the shortcuts go on with Alt+1.
        const auto shortcut = (place < 9 ? Qt::CTRL : Qt::ALT) | static_cast<Qt::Key>(Qt::Key_1 + (place % 9));
        view->addAction(title, shortcut, [this, title] { showView(title); });
        ++place;
    }
    view->addSeparator();
    freeze_ = view->addAction("Freeze the plots", Qt::Key_F8);
    dark_ = view->addAction("Dark theme", Qt::CTRL | Qt::Key_D);
    freeze_->setObjectName("freeze");
    dark_->setObjectName("dark");
    freeze_->setCheckable(true);
    dark_->setCheckable(true);
    connect(freeze_, &QAction::toggled, this, [this](bool on) {
        for (const auto& [dock, own] : views_) {
            dock->setWindowTitle(dock->objectName() + (on ? " (frozen: F8)" : ""));
        }
    });
    connect(dark_, &QAction::toggled, this, applyTheme);
    view->addAction("Reset the layout", [this, first = docks_->saveState()] { docks_->restoreState(first); });
}

QStringList MainWindow::viewTitles() const {
    QStringList titles;
    for (const auto& [dock, view] : views_) {
        titles << dock->objectName();
    }
    return titles;
}

void MainWindow::showView(const QString& title) {
    auto* dock = docks_->findChild<QDockWidget*>(title);
    dock->show();
    dock->raise();
}

void MainWindow::demonstrate() {
    for (const auto& [dock, view] : views_) {
        while (!view->prepare(session_.bench.snapshot())) {
            QApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
    }
    strip_->start();
    for (const auto& [dock, view] : views_) {
        view->demonstrate();
    }
}

void MainWindow::openFile(const QString& file) {
    if (!file.isEmpty()) {
        file_->open(file);
        showView(viewTitles().front());
    }
}

void MainWindow::poll() {
    bench::Snapshot now = session_.bench.snapshot();
    strip_->draw(now);
    const bool prompted = now.procedure && !now.procedure->prompt.empty();
    if (!std::exchange(prompted_, prompted) && prompted) {
        showView("Procedures");
    }
    for (const auto& [dock, view] : views_) {
        view->record(now);
    }
    const auto drawViews = [&](bool ofFiles) {
        for (const auto& [dock, view] : views_) {
            // A dock behind another's tab counts as visible, but has no region.
            if (view->showsFiles() == ofFiles && !freeze_->isChecked() && !view->visibleRegion().isEmpty()) {
                view->draw(now);
            }
        }
    };
    drawViews(false);
    file_->draw(now, freeze_->isChecked());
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
    if (event->isAccepted() && memory_ != nullptr) {
        memory_->setValue("version", kLayoutVersion);
        memory_->setValue("geometry", saveGeometry());
        memory_->setValue("docks", docks_->saveState(kLayoutVersion));
        memory_->setValue("dark", dark_->isChecked());
    }
}

}  // namespace beambench::gui
