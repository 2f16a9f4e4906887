// One screen that says from across the room whether the data are good.

#include <utility>

#include "gui/bias_gauge.hpp"
#include "gui/plot.hpp"

namespace beambench::gui {
namespace {

// Blue and vermilion, which colour-blind people can tell apart. Nothing is shown by its colour alone.
constexpr const char* kGoodStyle = "background: #0072B2; color: white";
constexpr const char* kBadStyle = "background: #C2410C; color: white";
constexpr const char* kWaryStyle = "background: #F0E442; color: black";
constexpr const char* kIdleStyle = "background: #5F6368; color: white";

constexpr const char* kChannelFault = "channel fault";

struct Verdict {
    QString words;
    const char* style;
};

Verdict verdictOf(const bench::Snapshot& now, double rate) {
    if (now.isStale) {
        return {"NOT KNOWN: NO LINK TO THE BENCH", kBadStyle};
    }
    if (const auto alarm = std::ranges::find(now.alarms, true, &bench::Alarm::active); alarm != now.alarms.end()) {
        return {"ALARM: " + text(alarm->name).replace('_', ' ').toUpper(), kBadStyle};
    }
    if (now.procedureIsRunning()) {
        return now.procedure->prompt.empty() ? Verdict{"A PROCEDURE IS RUNNING", kGoodStyle}
                                             : Verdict{"A PROCEDURE WAITS FOR YOU", kWaryStyle};
    }
    if (now.state == bench::State::Failed) {
        return {"THE RUN HAS FAILED", kBadStyle};
    }
    if (now.state != bench::State::Running || !now.run || now.run->header.source == "replay") {
        return {"NOT TAKING DATA", kIdleStyle};
    }
    if (rate <= 0) {
        return {"WAITING FOR TRIGGERS", kWaryStyle};
    }
    return {now.run->header.emulated ? "TAKING GOOD DATA (EMULATED)" : "TAKING GOOD DATA", kGoodStyle};
}

bool hasBadChannel(const bench::CrateStatus& crate) {
    return std::ranges::any_of(
        crate.channels, [](const bench::ChannelStatus& own) { return own.health > bench::ChannelHealth::Masked; });
}

/// Empty for a crate that is well.
QString faultOf(const bench::CrateStatus& crate) {
    if (!crate.problem.empty() || crate.built.silent) {
        return "out";
    }
    if (crate.source.stalled) {
        return "stalled";
    }
    return hasBadChannel(crate) ? kChannelFault : "";
}

QString hoursText(double hours) {
    if (hours < 2) {
        return QString("%1 min").arg(std::floor(60 * hours));
    }
    if (hours < 48) {
        return QString("%1 h").arg(std::floor(hours));
    }
    return hours < 24 * 999 ? QString("%1 days").arg(std::floor(hours / 24)) : "years";
}

QLabel* inLargeType(QLabel* label, int pixels) {
    QFont font = label->font();
    font.setPixelSize(pixels);
    label->setFont(font);
    label->setAlignment(Qt::AlignCenter);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    return label;
}

class NightShiftView final : public View {
public:
    explicit NightShiftView(Session& session)
        : session_(session),
          trend_(session, "trend", message_,
                 {columnOf<double>("unix_seconds"), columnOf<double>("events_per_s"),
                  columnOf<double>("dead_percent"), columnOf<std::int64_t>("run")}),
          readings_(session, "night_readings", message_, columnsOfReadings()) {
        auto* tiles = new QGridLayout(figures_);
        tiles->setContentsMargins(0, 0, 0, 0);
        tiles->setVerticalSpacing(0);
        for (int place = 0; const auto& [name, title] : {std::pair{"rate", "events a second"},
                                                         {"dead", "dead time"},
                                                         {"harmed", "lost or damaged"},
                                                         {"disk", "until the disk is full"},
                                                         {"bias", "bias"}}) {
            tiles->addWidget(tiles_[name] = inLargeType(bold(plain(named<QLabel>(QString("night_") + name))), 50),
                             0, place);
            tiles->addWidget(inLargeType(new QLabel(title), 19), 1, place++);
        }
        for (const int hours : {1, 4, 12}) {
            span_->addItem(hours == 1 ? "The last hour" : QString("The last %1 hours").arg(hours), hours);
        }
        connect(span_, &QComboBox::activated, this, [this] { trend_.hasten(); });
        auto* history = new QHBoxLayout;
        for (Plot* plot : {rates_, dead_, bias_}) {
            plot->addLine(0)->setScatterStyle({QCPScatterStyle::ssDisc, 4});
            plot->showTimesAs("HH:mm");
            plot->startAtZero(1.2);
            plot->setMinimumHeight(130);
            history->addWidget(plot, 1);
        }
        crates_->setSpacing(3);
        auto* column = new QVBoxLayout(this);
        column->addWidget(verdict_);
        column->addWidget(figures_);
        column->addLayout(crates_);
        alarms_->setContentsMargins(0, 8, 0, 4);
        column->addWidget(alarms_);
        column->addLayout(history, 1);
        QHBoxLayout* row = rowOf({message_, span_});
        row->setStretchFactor(message_, 1);
        column->addLayout(row);
    }

    [[nodiscard]] bool goesStale() const override { return false; }

    void draw(const bench::Snapshot& /*now*/) override {}

    /// It is drawn here, since a frozen window must not go on saying that the data are good.
    void record(const bench::Snapshot& now) override {
        constexpr int kPeriodMs = 250;
        if (visibleRegion().isEmpty()) {
            return;
        }
        drawHistory(now);
        if (drawn_.isValid() && !drawn_.hasExpired(kPeriodMs)) {
            return;
        }
        drawn_.start();
        const bool isGoing = now.run && (now.state == bench::State::Running || now.procedureIsRunning());
        const double rate =
            isGoing ? recentRateOf("fills_written", now.run->fills.written, *now.run, now.history.get()) : 0;
        const Verdict verdict = verdictOf(now, rate);
        verdict_->setText(verdict.words);
        restyle(verdict_, verdict.style);
        for (const char* name : {"rate", "dead", "harmed", "disk"}) {
            tiles_.at(name)->setText("–");
        }
        if (isGoing) {
            drawFigures(*now.run, rate, now.history.get());
        }
        const db::Reading bias = session_.readings.of("bias_volts", benchTimeOf(now));
        tiles_.at("bias")->setText(
            isPresent(bias, benchTimeOf(now))
                ? QString("%1 V").arg(std::abs(bias.value) < 0.05 ? 0 : bias.value, 0, 'f', 1)
                : "unknown");
        fade(figures_, now.isStale);
        drawCrates(isGoing && !now.isStale ? now.run->crates : std::vector<bench::CrateStatus>());
        drawAlarms(now.alarms);
    }

private:
    void drawFigures(const bench::RunStatus& run, double rate, const bench::RunHistory* history) {
        tiles_.at("rate")->setText(QString::number(rate, 'f', rate < 100 ? 1 : 0));
        tiles_.at("dead")->setText(text(run.source.deadTimeText()));
        tiles_.at("harmed")->setText(QString::number(run.fills.lost + run.fills.damaged));
        // The rate of the last minutes is steadier than that of the last seconds.
        const bool hasPast = history != nullptr && !history->seconds.empty() &&
                             history->seconds.front() > bench::RunHistory::kStepSeconds;
        const double bytes = static_cast<double>(run.storedBytes) - (hasPast ? history->at("stored_bytes", 0) : 0);
        const double bytesPerSecond = bytes / (run.seconds - (hasPast ? history->seconds.front() : 0));
        if (run.diskBytes && bytesPerSecond > 0) {
            tiles_.at("disk")->setText(hoursText(static_cast<double>(*run.diskBytes) / bytesPerSecond / 3600));
        }
    }

    void drawCrates(const std::vector<bench::CrateStatus>& crates) {
        constexpr int kCratesInRow = 12;
        shownCrates_ = crates;
        while (std::ssize(buttons_) < std::ssize(crates)) {
            const auto place = static_cast<int>(buttons_.size());
            QPushButton* made = buttons_.emplace_back(button(
                QString("night_crate_%1").arg(place + 1), {}, "Show this crate in the other views", [this, place] {
                    const bench::CrateStatus& crate = shownCrates_.at(static_cast<std::size_t>(place));
                    session_.send(bench::PickCrate{crate.number});
                    session_.showView(faultOf(crate) == kChannelFault ? "Calorimeter" : "Experiment");
                }));
            made->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
            crates_->addWidget(made, place / kCratesInRow, place % kCratesInRow);
        }
        for (std::size_t place = 0; QPushButton * each : buttons_) {
            each->setVisible(place < crates.size());
            if (place < crates.size()) {
                const QString fault = faultOf(crates[place]);
                each->setText(
                    QString("crate %1\n%2").arg(crates[place].number).arg(fault.isEmpty() ? "ok" : fault));
                restyle(each, QString("QPushButton { font: bold 14px; padding: 2px 0; border: 2px solid "
                                      "transparent; %1 } QPushButton:focus { border-color: #F0E442 }")
                                  .arg(fault.isEmpty() ? kGoodStyle : kBadStyle));
            }
            ++place;
        }
    }

    void drawAlarms(const std::vector<bench::Alarm>& alarms) {
        QStringList names;
        for (const bench::Alarm& alarm : alarms) {
            names << text(alarm.name).replace('_', ' ') + (alarm.active ? "" : " (now over)");
        }
        alarms_->setText(names.isEmpty() ? "No alarms" : "Alarms: " + names.join(", "));
    }

    void drawHistory(const bench::Snapshot& now) {
        constexpr int kHistoryMs = 5000;
        const double hours = span_->currentData().toDouble();
        const auto end = static_cast<double>(benchTimeOf(now).toSecsSinceEpoch());
        const auto finish = [&](Plot* plot, const Plot::Points& points) {
            plot->graph(0)->data()->set(points, true);
            plot->setWholeRange({end - (3600 * hours), end + (60 * hours)});
            plot->refresh();
        };
        if (const bench::Reply* reply = trend_.take(now); reply != nullptr && reply->error.empty()) {
            finish(rates_, lineOf(reply->table, "events_per_s"));
            finish(dead_, lineOf(reply->table, "dead_percent"));
        }
        if (const bench::Reply* reply = readings_.take(now); reply != nullptr && !reply->table.rows.empty()) {
            finish(bias_,
                   biasLineOf(reply->table, session_.readings.of("bias_volts", benchTimeOf(now)).emulated, hours));
        }
        if (trend_.isDue(kHistoryMs) && !readings_.isWaiting() && !now.isStale) {
            trend_.ask(bench::ReadTrend{hours});
            readings_.ask(bench::ReadInstruments{hours});
        }
    }

    /// No line is drawn from one run to the next.
    static Plot::Points lineOf(const bench::Table& trend, const char* column) {
        Plot::Points points;
        bench::Cell run;
        for (const bench::Table::Row& row : trend.rows) {
            const double time = numberOf(trend.at(row, "unix_seconds"));
            if (std::exchange(run, trend.at(row, "run")) != trend.at(row, "run") && !points.isEmpty()) {
                points.append({time, NAN});
            }
            points.append({time, numberOf(trend.at(row, column))});
        }
        if (std::ranges::all_of(points, [](const QCPGraphData& own) { return std::isnan(own.value); })) {
            points.clear();  // the plot then says that it has no data
        }
        return points;
    }

    static Plot::Points biasLineOf(const bench::Table& readings, bool emulated, double hours) {
        Plot::Points points;
        for (const bench::Table::Row& row : readings.rows) {
            if (readings.at(row, "name") == bench::Cell("bias_volts") &&
                readings.at(row, "emulated") == bench::Cell(emulated)) {
                const auto time = static_cast<double>(
                    QDateTime::fromString(textAt(readings, row, "time"), Qt::ISODateWithMs).toSecsSinceEpoch());
                if (!points.isEmpty() && time - points.back().key > 60 * hours) {
                    points.append({time, NAN});
                }
                points.append({time, numberOf(readings.at(row, "value"))});
            }
        }
        return points;
    }

    Session& session_;
    Message* message_ = new Message("night_message");
    QLabel* verdict_ = inLargeType(bold(plain(named<QLabel>("night_verdict"))), 56);
    QWidget* figures_ = new QWidget;
    std::map<std::string, QLabel*> tiles_;
    QGridLayout* crates_ = new QGridLayout;
    QList<QPushButton*> buttons_;
    std::vector<bench::CrateStatus> shownCrates_;
    QLabel* alarms_ = inLargeType(paragraph("night_alarms"), 19);
    QComboBox* span_ = explained(named<QComboBox>("night_span"), "How far back the plots go");
    Plot* rates_ = new Plot("night_rates", "Rate", "time (UTC)", "events a second");
    Plot* dead_ = new Plot("night_dead_times", "Dead time", "time (UTC)", "%");
    Plot* bias_ = new Plot("night_biases", "Bias", "time (UTC)", "V");
    Inquiry trend_;
    Inquiry readings_;
    QElapsedTimer drawn_;
};

const bool nightShiftIsRegistered = registerView<NightShiftView>(Workspace::NightShift, 10, "Night shift");

}  // namespace
}  // namespace beambench::gui
