#include "gui/status_strip.hpp"

#include <QApplication>
#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <cmath>

namespace beambench::gui {
namespace {

/// The rate over the last few seconds, up to the present. `history` may be null.
double recentFillsPerSecond(const bench::RunStatus& run, const bench::RunHistory* history) {
    auto fills = static_cast<double>(run.fills.written);
    double seconds = run.seconds;
    if (history != nullptr && !history->seconds.empty()) {
        const std::size_t last = history->seconds.size() - 1;
        fills += history->growth("fills_written", last) - history->at("fills_written", last);
        seconds += history->growth("seconds", last) - history->at("seconds", last);
    }
    const double rate = fills / seconds;
    return std::isfinite(rate) ? rate : 0;
}

}  // namespace

StatusStrip::StatusStrip(Session& session)
    : session_(session),
      start_(named<QPushButton>("start", "&Start")),
      stop_(named<QPushButton>("stop", "S&top")),
      acknowledge_(named<QPushButton>("acknowledge", "&Acknowledge")),
      state_(bold(plain(named<QLabel>("state")))),
      counts_(plain(named<QLabel>("counts"))),
      source_(plain(named<QLabel>("source"))),
      problem_(plain(named<QLabel>("problem"))),
      alarms_(plain(named<QLabel>("alarms"))),
      gauge_(new BiasGauge(session)) {
    connect(start_, &QPushButton::clicked, this, [this] { start(); });
    connect(stop_, &QPushButton::clicked, this, [this] { stop(); });
    connect(acknowledge_, &QPushButton::clicked, this, [this] { session_.send(bench::Acknowledge{}); });
    QFont large = state_->font();
    large.setPixelSize(18);
    state_->setFont(large);
    state_->setContentsMargins(12, 0, 12, 0);
    state_->setMinimumWidth(140);
    problem_->setStyleSheet(kLoudStyle);
    problem_->setWordWrap(true);
    alarms_->setWordWrap(true);

    auto* figures = new QVBoxLayout;
    figures->setSpacing(0);
    for (QLabel* label : {counts_, source_}) {
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        figures->addWidget(label);
    }
    auto* controls = new QHBoxLayout;
    controls->addWidget(start_);
    controls->addWidget(stop_);
    controls->addWidget(state_);
    controls->addLayout(figures, 1);
    controls->addWidget(gauge_);
    auto* warnings = new QHBoxLayout;
    warnings->addWidget(alarms_, 1);
    warnings->addWidget(acknowledge_);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addLayout(controls);
    column->addWidget(problem_);
    column->addLayout(warnings);
}

void StatusStrip::start() {
    session_.send(session_.request);
    draw(session_.bench.snapshot());
}

void StatusStrip::stop() {
    session_.send(bench::StopRun{});
    draw(session_.bench.snapshot());
}

void StatusStrip::draw(const bench::Snapshot& now) {
    start_->setEnabled(bench::nextState(now.state, bench::Transition::Start) && !now.procedureIsRunning() &&
                       !now.watchOnly);
    stop_->setEnabled(bench::nextState(now.state, bench::Transition::Stop) && !now.watchOnly);
    state_->setText(now.procedureIsRunning() ? "procedure" : text(bench::stateName(now.state)));
    // Every other failure is an alarm.
    problem_->setText(now.state == bench::State::Failed && now.badInput && !now.run ? text(now.error) : QString());
    if (!session_.refusal.empty()) {
        problem_->setText(text(session_.refusal));
    }
    problem_->setVisible(!problem_->text().isEmpty());
    drawAlarms(now.alarms);
    gauge_->draw(now);
    if (now.run) {
        drawRun(*now.run, now.history.get());
    } else {
        counts_->clear();
        source_->setText(now.attachedTo.empty() ? "Runs are saved in " + text(session_.request.setup.out.string())
                                                : "Attached to the bench at " + text(now.attachedTo));
    }
}

void StatusStrip::drawRun(const bench::RunStatus& run, const bench::RunHistory* history) {
    counts_->setText(
        QString("run %1  |  %2 s  |  %3 fills/s  |  %4 fills written, %5 lost, %6 damaged  |  dead time %7  |  "
                "disk %8 GB")
            .arg(run.header.run)
            .arg(run.seconds, 0, 'f', 0)
            .arg(recentFillsPerSecond(run, history), 0, 'f', 1)
            .arg(run.fills.written)
            .arg(run.fills.lost)
            .arg(run.fills.damaged)
            .arg(text(run.source.deadTimeText()))
            .arg(run.diskBytes ? QString::number(static_cast<double>(*run.diskBytes) / 1e9, 'f', 1) : "?"));
    const QString device = !run.header.map.empty() && run.header.map.front().slot == 0 ? "digitizer" : "crate";
    QStringList parts{run.header.source == "replay"
                          ? "replay of " + text(std::filesystem::path(run.header.origin).filename().string())
                          : QString(run.header.emulated ? "EMULATED " + device
                                                        : "REAL " + device + " at " + text(run.header.origin))};
    if (!run.crates.empty()) {
        parts.front() = QString("%1 %2 crates, showing %3")
                            .arg(run.crates.size())
                            .arg(run.header.emulated ? "EMULATED" : "REAL")
                            .arg(run.shownCrate);
    }

    parts << QString("backend %1 (%2)").arg(text(run.header.backend), text(run.header.device));
    if (!run.files.empty()) {
        parts << text(run.files.back().filename().string());
    }
    source_->setText(parts.join("  |  "));
}

void StatusStrip::drawAlarms(const std::vector<bench::Alarm>& alarms) {
    constexpr int kSoundMs = 5000;
    QStringList lines;
    bool unheard = false;
    for (const bench::Alarm& alarm : alarms) {
        lines << QString("%1 UTC%2  %3: %4. %5.")
                     .arg(text(alarm.time).mid(11, 8), alarm.active ? "" : ", now over", text(alarm.name),
                          text(alarm.message).left(300), text(alarm.remedy));
        unheard = unheard || !alarm.acknowledged;
    }
    alarms_->setText(lines.join('\n'));
    if (const char* style = unheard ? kLoudStyle : kNoticeStyle; alarms_->styleSheet() != style) {
        alarms_->setStyleSheet(style);
    }
    alarms_->setVisible(!alarms.empty());
    acknowledge_->setVisible(unheard);
    if (!unheard) {
        sinceSound_.invalidate();
    } else if (!sinceSound_.isValid() || sinceSound_.hasExpired(kSoundMs)) {
        siren_.sound();
        QApplication::alert(window());
        sinceSound_.start();
    }
}

}  // namespace beambench::gui
