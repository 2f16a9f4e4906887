#include "gui/status_strip.hpp"

#include <QApplication>
#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <cmath>

namespace beambench::gui {

StatusStrip::StatusStrip(Session& session)
    : session_(session),
      start_(button("start", "&Start a run", "Start a run with the present settings (F5)", [this] { start(); })),
      stop_(button("stop", "S&top", "End the run. What was triggered is still written (Shift+F5)",
                   [this] { stop(); })),
      acknowledge_(button("acknowledge", "&Acknowledge",
                          "Silence the alarms. One whose cause is still there stays in view",
                          [this] { session_.send(bench::Acknowledge{}); })),
      state_(bold(plain(named<QLabel>("state")))),
      counts_(plain(named<QLabel>("counts"))),
      source_(plain(named<QLabel>("source"))),
      problem_(plain(named<QLabel>("problem"))),
      alarms_(plain(named<QLabel>("alarms"))),
      gauge_(new BiasGauge(session)),
      length_(
          explained(named<QSpinBox>("run_length"),
                    "The next run ends by itself after this many seconds. With 0 it goes on until you stop it")) {
    length_->setRange(0, 1'000'000);
    length_->setSingleStep(60);
    length_->setSpecialValueText("run until stopped");
    length_->setPrefix("run for ");
    length_->setSuffix(" s");
    length_->setKeyboardTracking(false);
    connect(length_, &QSpinBox::valueChanged, this, [this](int seconds) {
        session_.request.seconds = seconds > 0 ? std::optional<double>(seconds) : std::nullopt;
    });
    QFont large = state_->font();
    large.setPixelSize(18);
    state_->setFont(large);
    state_->setContentsMargins(12, 0, 12, 0);
    state_->setMinimumWidth(120);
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
    session_.start();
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
    if (!length_->hasFocus()) {
        const QSignalBlocker quiet(length_);
        const auto seconds = static_cast<int>(session_.request.seconds.value_or(0));
        if (length_->value() != seconds) {
            length_->setValue(seconds);
        }
    }
    for (QLabel* label : {state_, counts_, source_}) {
        fade(label, now.isStale);
    }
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
        QString(
            "run %1  |  %2 s  |  %3 %9/s  |  %4 %9 written, %5 lost, %6 damaged  |  dead time %7  |  disk %8 GB")
            .arg(run.header.run)
            .arg(run.seconds, 0, 'f', 0)
            .arg(recentRateOf("fills_written", run.fills.written, run, history), 0, 'f', 1)
            .arg(run.fills.written)
            .arg(run.fills.lost)
            .arg(run.fills.damaged)
            .arg(text(run.source.deadTimeText()))
            .arg(run.diskBytes ? QString::number(static_cast<double>(*run.diskBytes) / 1e9, 'f', 1) : "?")
            .arg(eventsWordOf(run)));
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
    // Many alarms must not push the plots out of the window. The night shift's screen lists them all.
    constexpr int kMostLines = 4;
    if (const qsizetype more = lines.size() - kMostLines; more > 0) {
        lines.resize(kMostLines);
        lines.back() += QString(" And %1 more.").arg(more);
    }
    alarms_->setText(lines.join('\n'));
    restyle(alarms_, unheard ? kLoudStyle : kNoticeStyle);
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
