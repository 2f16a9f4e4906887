#include "gui/main_window.hpp"

#include <utility>

#include "drivers/wire/crate_event.hpp"
#include "gui/fill_plots.hpp"
#include "gui/throughput_plot.hpp"

namespace beambench::gui {
namespace {

using bench::State;

constexpr int kPollMs = 100;

QLabel* makeLabel(const char* name) {
    auto* label = new QLabel;
    label->setObjectName(name);
    label->setTextFormat(Qt::PlainText);  // file names and messages are not markup
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

QPushButton* makeButton(const char* name, const char* text) {
    auto* button = new QPushButton(text);
    button->setObjectName(name);
    return button;
}

QString text(std::string_view utf8) {
    return QString::fromUtf8(utf8.data(), std::ssize(utf8));
}

QString problemOf(const bench::Snapshot& now) {
    if (now.state == State::Failed) {
        return text(now.error);
    }
    if (now.run && now.run->source.stalled) {
        return "The crate holds triggers and sends nothing: check its data link.";
    }
    if (now.run && now.run->lostData()) {
        const QString kinds = text(wire::damage::describe(now.run->damage));
        return QString("This run has lost or damaged data%1.").arg(kinds.isEmpty() ? "" : " (" + kinds + ")");
    }
    return {};
}

}  // namespace

MainWindow::MainWindow(bench::Bench& bench, bench::StartRun request)
    : bench_(bench),
      request_(std::move(request)),
      start_(makeButton("start", "&Start")),
      stop_(makeButton("stop", "S&top")),
      state_(makeLabel("state")),
      counts_(makeLabel("counts")),
      problem_(makeLabel("problem")),
      source_(makeLabel("source")),
      fillPlots_{new IslandsPlot, new TracesPlot, new QSumPlot},
      throughput_(new ThroughputPlot) {
    setWindowTitle("beambench");
    resize(1280, 720);
    problem_->setWordWrap(true);
    problem_->setStyleSheet("background: #B3261E; color: white; padding: 6px");
    source_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    source_->setText("Runs go to " + text(request_.out.string()));
    statusBar()->addWidget(source_, 1);

    setCentralWidget(new QWidget);
    auto* page = new QVBoxLayout(centralWidget());
    page->addLayout(makeControls());
    page->addWidget(problem_);
    page->addLayout(makePlots(), 1);

    auto* timer = new QTimer(this);
    connect(timer, &QTimer::timeout, this, [this] { poll(); });
    timer->start(kPollMs);
    poll();
}

QLayout* MainWindow::makeControls() {
    const auto sender = [this](const bench::Command& command) {
        return [this, command] {
            bench_.send(command);
            poll();
        };
    };
    connect(start_, &QPushButton::clicked, this, sender(request_));
    connect(stop_, &QPushButton::clicked, this, sender(bench::StopRun{}));
    state_->setStyleSheet("font-weight: bold; padding: 0 12px");
    auto* row = new QHBoxLayout;
    row->addWidget(start_);
    row->addWidget(stop_);
    row->addWidget(state_);
    row->addWidget(counts_, 1);
    return row;
}

QLayout* MainWindow::makePlots() {
    auto* grid = new QGridLayout;
    int place = 0;
    for (FillPlot* plot : fillPlots_) {
        grid->addWidget(plot, place / 2, place % 2);
        ++place;
    }
    grid->addWidget(throughput_, place / 2, place % 2);
    grid->setColumnStretch(0, 3);
    grid->setColumnStretch(1, 2);
    return grid;
}

void MainWindow::poll() {
    const bench::Snapshot now = bench_.snapshot();
    start_->setEnabled(bench::nextState(now.state, bench::Transition::Start).has_value());
    stop_->setEnabled(bench::nextState(now.state, bench::Transition::Stop).has_value());
    state_->setText(text(bench::stateName(now.state)));
    problem_->setText(problemOf(now));
    problem_->setVisible(!problem_->text().isEmpty());
    if (!now.run) {
        counts_->clear();
        return;
    }
    showRun(*now.run);
    if (now.live && now.live != shown_) {
        shown_ = now.live;
        for (FillPlot* plot : fillPlots_) {
            plot->showFill(*shown_, now.run->header.sampleNs.value_or(wire::wfd5::kSampleNs));
        }
    }
}

void MainWindow::showRun(const bench::RunStatus& run) {
    counts_->setText(QString("run %1  |  %2 s  |  %3 fills written, %4 lost, %5 damaged  |  dead time %6 %")
                         .arg(run.header.run)
                         .arg(run.seconds, 0, 'f', 0)
                         .arg(run.fills.written)
                         .arg(run.fills.lost)
                         .arg(run.fills.damaged)
                         .arg(100 * run.source.deadFraction, 0, 'f', 1));
    source_->setText(QString("%1 at %2  |  backend %3 (%4)  |  %5, %6 MB")
                         .arg(text(run.header.source), text(run.header.origin), text(run.header.backend),
                              text(run.header.device), text(run.files.back().string()),
                              QString::number(run.storedBytes / 1'000'000)));
    throughput_->showStatus(run);
}

void MainWindow::closeEvent(QCloseEvent* event) {
    const bool running = bench_.snapshot().state == State::Running;
    event->setAccepted(!running ||
                       QMessageBox::question(this, "beambench", "Stop the run and close?") == QMessageBox::Yes);
}

}  // namespace beambench::gui
