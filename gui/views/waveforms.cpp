// The chosen channels as on an oscilloscope, with the threshold, the trigger level and the gates as lines to drag.

#include <QListWidget>
#include <utility>

#include "gui/persistence_plot.hpp"
#include "gui/plot_gestures.hpp"
#include "gui/signal_controls.hpp"

namespace beambench::gui {
namespace {

/// Where a pulse lies, in samples from the start of its record.
struct PulsePlace {
    double time = 0;   ///< where its leading edge crosses the fraction of its height
    double first = 0;  ///< the gate starts a number of samples before this
    double last = 0;   ///< and ends a number of samples after this
};

/// The record's highest pulse, if that passes the threshold, which is in counts and has the polarity's sign.
std::optional<PulsePlace> highestPulseOf(const bench::LiveFill::Picked& own, double threshold,
                                         const SignalRules& rules) {
    if (rules.gate == SignalRules::Gate::Trigger) {
        const auto sample = static_cast<double>(rules.triggerSample);
        return PulsePlace{sample, sample, sample};
    }
    const std::span samples(own.samples);
    const auto top = static_cast<std::size_t>(
        (threshold < 0 ? std::ranges::min_element(samples) : std::ranges::max_element(samples)) - samples.begin());
    const auto signalAt = [&](std::size_t at) { return (samples[at] - own.pedestal) * (threshold < 0 ? -1 : 1); };
    if (samples.empty() || signalAt(top) <= std::abs(threshold)) {
        return std::nullopt;
    }
    const auto firstAbove = [&](double level) {
        std::size_t at = top;
        while (at > 0 && signalAt(at - 1) > level) {
            --at;
        }
        return at;
    };
    const double level = rules.fraction * signalAt(top);
    const std::size_t edge = firstAbove(level);
    const double rise = edge > 0 ? signalAt(edge) - signalAt(edge - 1) : 0;
    const double time = static_cast<double>(edge) - (rise > 0 ? (signalAt(edge) - level) / rise : 0);
    if (rules.gate == SignalRules::Gate::Peak) {
        return PulsePlace{time, time, time};
    }
    std::size_t last = top;
    while (last + 1 < samples.size() && signalAt(last + 1) > std::abs(threshold)) {
        ++last;
    }
    return PulsePlace{time, static_cast<double>(firstAbove(std::abs(threshold))), static_cast<double>(last)};
}

class WaveformsView final : public View {
public:
    explicit WaveformsView(Session& session) : session_(session), controls_(new SignalControls(session)) {
        for (std::size_t line = 0; line <= bench::LiveFill::kMostOthers; ++line) {
            record_->addLine(colourOfLine(line));
        }
        record_->axisRect()->insetLayout()->setInsetAlignment(0, Qt::AlignTop | Qt::AlignLeft);
        record_->xAxis->setNumberPrecision(8);
        connect(record_->xAxis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this,
                [this] { drawSamples(); });
        pulse_->addLine(0);
        connect(channels_, &QListWidget::currentRowChanged, this, [this] { pick(); });
        connect(channels_, &QListWidget::itemChanged, this, [this] { pick(); });
        channels_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);

        auto* side = new QWidget;
        auto* left = new QVBoxLayout(side);
        left->setContentsMargins(0, 0, 0, 0);
        left->addWidget(channels_, 1);
        left->addWidget(controls_);
        side->setFixedWidth(220);
        auto* grid = new QGridLayout(this);
        grid->addWidget(side, 0, 0, 2, 1);
        grid->addWidget(record_, 0, 1, 1, 2);
        grid->addWidget(pulse_, 1, 1);
        grid->addWidget(persistence_, 1, 2);
        for (int i = 0; i < 2; ++i) {
            grid->setColumnStretch(i + 1, 1);
            grid->setRowStretch(i, 1);
        }
    }

    [[nodiscard]] bool showsFiles() const override { return true; }
    [[nodiscard]] bool appliesTo(const Source& source) const override { return source.hasWaveforms; }
    void record(const bench::Snapshot& now) override { controls_->record(now); }

    void draw(const bench::Snapshot& now) override {
        const bool isNew = std::exchange(fill_, now.live) != now.live;
        if (!now.run || !now.live) {
            if (isNew) {
                clear();
            }
            return;
        }
        if ((isNew || revision_ != session_.settings.revision()) &&
            (controls_->follow(*now.run, *fill_) || isNew)) {
            drawEvent(*now.run);
        }
        revision_ = session_.settings.revision();
    }

private:
    /// The colours 1 and 2 are those of the threshold's and the trigger's lines.
    static std::size_t colourOfLine(std::size_t line) { return line == 0 ? 0 : 3 + ((line - 1) % 5); }

    void clear() {
        for (DragLine* line : {threshold_, trigger_, start_, tail_, end_}) {
            line->place(std::nullopt, {});
        }
        for (Plot* plot : std::initializer_list<Plot*>{record_, pulse_, persistence_}) {
            plot->clear();
        }
        shown_.clear();
    }

    void pick() {
        std::vector<std::uint32_t> others;
        for (int row = 0; row < channels_->count(); ++row) {
            if (channels_->item(row)->checkState() == Qt::Checked) {
                others.push_back(static_cast<std::uint32_t>(row));
            }
        }
        session_.pick(static_cast<std::uint32_t>(std::max(channels_->currentRow(), 0)), others);
    }

    void listChannels(const bench::RunStatus& run) {
        QStringList names;
        for (std::uint32_t c = 0; c < run.header.map.size(); ++c) {
            names << "channel " + channelNameOf(run, c);
        }
        const QSignalBlocker quiet(channels_);
        if (std::exchange(listed_, names) != names) {
            channels_->clear();
            for (std::uint32_t c = 0; const QString& name : names) {
                const bool isOther = std::ranges::count(session_.others, c++) > 0;
                (new QListWidgetItem(name, channels_))->setCheckState(isOther ? Qt::Checked : Qt::Unchecked);
            }
        }
        // Another view or another window may pick a channel too. This window's own choice shows one event later.
        if (std::exchange(pickedBefore_, fill_->picked.channel) != fill_->picked.channel ||
            channels_->currentRow() < 0) {
            channels_->setCurrentRow(static_cast<int>(fill_->picked.channel));
        }
    }

    void drawEvent(const bench::RunStatus& run) {
        const std::uint32_t channel = fill_->picked.channel;
        listChannels(run);
        scales_.clear();
        QStringList units;
        record_->legend->clearItems();
        for (std::size_t line = 0; line <= fill_->others.size() && line <= bench::LiveFill::kMostOthers; ++line) {
            const std::uint32_t own = waveformAt(line).channel;
            scales_.push_back(channelOf(run, own).scaleWithin(run.header.scale));
            units << unitOf(run, own);
            record_->graph(static_cast<int>(line))->setName("channel " + channelNameOf(run, own));
            record_->graph(static_cast<int>(line))->addToLegend();
        }
        units.removeDuplicates();
        record_->legend->setVisible(scales_.size() > 1);
        record_->yAxis->setLabel(units.join(" or "));
        pulse_->yAxis->setLabel(units.front());

        constexpr double kLongRecordNs = 20000;
        const bool hasPeriod = channelOf(run, channel).sampleNs.has_value();
        const bool isLong = hasPeriod && run.header.samples * fill_->sampleNs > kLongRecordNs;
        pulsePeriod_ = hasPeriod ? fill_->sampleNs : 1;
        period_ = pulsePeriod_ / (isLong ? 1000 : 1);
        record_->xAxis->setLabel(hasPeriod ? QString("time (%1)").arg(isLong ? "µs" : "ns") : "sample");
        pulse_->xAxis->setLabel(hasPeriod ? "time from the pulse (ns)" : "samples from the pulse");

        const QString title =
            QString(fill_->picked.islandsOnly ? "Channel %1, %2 %3: only its islands were stored"
                                              : "Channel %1, %2 %3")
                .arg(channelNameOf(run, channel), eventsWordOf(run).chopped(1), QString::number(fill_->fill));
        record_->setTitle(fill_->picked.samples.empty() ? title + ": it is absent" : title);
        const QString shown = QString("%1 %2 %3").arg(run.header.startedUnixNs).arg(run.shownCrate).arg(channel);
        const bool isOther = std::exchange(shown_, shown) != shown;
        for (Plot* plot : {record_, pulse_}) {
            plot->setSubject(shownCrateOf(run));
        }
        record_->setWholeRange({0, run.header.samples * period_});
        if (isOther) {
            pulse_->clear();
            record_->xAxis->setRange(0, run.header.samples * period_);
        }
        drawSamples();
        drawLevels();
        if (isOther) {
            record_->follow();
        }
        record_->refresh();
        drawPulse(run);
        persistence_->display(run, *fill_);
    }

    [[nodiscard]] const bench::LiveFill::Picked& waveformAt(std::size_t line) const {
        return line == 0 ? fill_->picked : fill_->others.at(line - 1);
    }

    void drawSamples() {
        for (std::size_t line = 0; fill_ && line <= bench::LiveFill::kMostOthers; ++line) {
            const bool isShown = line < scales_.size() && line <= fill_->others.size();
            record_->graph(static_cast<int>(line))
                ->data()
                ->set(isShown ? visibleSamples(*record_, waveformAt(line).samples, period_,
                                               scales_[line].ofEngine(0), scales_[line].step)
                              : Plot::Points(),
                      true);
        }
    }

    void drawLevels() {
        if (threshold_->isHeld() || trigger_->isHeld()) {
            return;
        }
        const SignalRules& rules = controls_->rules();
        baseline_ = scales_.front().ofEngine(fill_->picked.pedestal);
        QVector<double> levels{baseline_ + rules.threshold};
        threshold_->place(levels.front(), "threshold");
        if (rules.hasTrigger) {
            levels << rules.triggerMv.value_or(baseline_);
        }
        trigger_->place(rules.hasTrigger ? std::optional(levels.back()) : std::nullopt,
                        rules.triggerMv ? "trigger" : "drag to set the trigger");
        record_->holdSteady(levels);
    }

    /// An event without a pulse leaves the last one in view.
    void drawPulse(const bench::RunStatus& run) {
        const SignalRules& rules = controls_->rules();
        const bench::LiveFill::Picked& own = fill_->picked;
        const db::SampleScale& scale = scales_.front();
        const std::optional<PulsePlace> found = highestPulseOf(own, rules.threshold / scale.step, rules);
        if (start_->isHeld() || tail_->isHeld() || end_->isHeld()) {
            return;
        }
        if (!found) {
            if (pulse_->graph(0)->data()->isEmpty()) {
                pulse_->setTitle("No pulse has passed the threshold");
                std::ranges::for_each(std::array{start_, tail_, end_},
                                      [](DragLine* line) { line->place(std::nullopt, {}); });
                pulse_->refresh();
            }
            return;
        }
        place_ = *found;
        controls_->notePulseAt(place_.time);
        const double start = place_.first - static_cast<double>(rules.before) - place_.time;
        const double end = place_.last + static_cast<double>(rules.after) - place_.time;
        const auto tail = static_cast<double>(rules.tail);
        // The axis has round ends, so that it does not change with every pulse.
        const double margin = std::exp2(std::ceil(std::log2(std::max(std::max(end, tail) - start, 8.0) / 4)));
        const QCPRange shown(margin * (std::floor(start / margin) - 1),
                             margin * (std::ceil(std::max(end, tail) / margin) + 1));
        Plot::Points points;
        const auto last = std::min(std::lround(place_.time + shown.upper), std::ssize(own.samples) - 1);
        for (auto at = std::max(std::lround(place_.time + shown.lower), 0L); at <= last; ++at) {
            points.append({(static_cast<double>(at) - place_.time) * pulsePeriod_,
                           scale.ofEngine(own.samples[static_cast<std::size_t>(at)])});
        }
        pulse_->graph(0)->data()->set(points, true);
        pulse_->graph(0)->setScatterStyle(
            {points.size() < 100 ? QCPScatterStyle::ssDisc : QCPScatterStyle::ssNone, 4});
        start_->place(start * pulsePeriod_, "gate starts");
        tail_->place(tail * pulsePeriod_, "tail starts");
        end_->place(end * pulsePeriod_, "gate ends");
        pulse_->setTitle(QString("The highest pulse of %1 %2").arg(eventsWordOf(run).chopped(1)).arg(fill_->fill));
        pulse_->setSubject(shownCrateOf(run));
        pulse_->setWholeRange(shown * pulsePeriod_);
        pulse_->refresh();
    }

    [[nodiscard]] double sampleAt(double time) const { return place_.time + (time / pulsePeriod_); }

    Session& session_;
    SignalControls* controls_;
    QListWidget* channels_ = explained(
        named<QListWidget>("channels"),
        "Click on a channel to show it, and to set its threshold and gates. Tick others to draw them too");
    Plot* record_ = new Plot("waveforms", "The latest event", "time", "ADC counts");
    Plot* pulse_ =
        new Plot("pulse", "The highest pulse, with its gates", "time from the pulse (ns)", "ADC counts");
    PersistencePlot* persistence_ = new PersistencePlot;
    DragLine* threshold_ = new DragLine(record_, Qt::Horizontal, 1, 1,
                                        [this](double level) { controls_->setThreshold(level - baseline_); });
    DragLine* trigger_ =
        new DragLine(record_, Qt::Horizontal, 2, 0.88, [this](double level) { controls_->setTrigger(level); });
    DragLine* start_ = new DragLine(pulse_, Qt::Vertical, 2, 0.06,
                                    [this](double time) { controls_->setBefore(place_.first - sampleAt(time)); });
    DragLine* tail_ = new DragLine(pulse_, Qt::Vertical, 3, 0.2,
                                   [this](double time) { controls_->setTail(time / pulsePeriod_); });
    DragLine* end_ = new DragLine(pulse_, Qt::Vertical, 2, 0.06,
                                  [this](double time) { controls_->setAfter(sampleAt(time) - place_.last); });

    std::shared_ptr<const bench::LiveFill> fill_;
    std::vector<db::SampleScale> scales_;  ///< of the waveforms that are drawn
    double period_ = 1;                    ///< between two samples, on the axis of the whole record
    double pulsePeriod_ = 1;               ///< the same on the pulse's axis
    double baseline_ = 0;
    PulsePlace place_;
    QStringList listed_;
    QString shown_;  ///< tells runs, crates and channels apart
    std::uint32_t pickedBefore_ = 0;
    std::uint64_t revision_ = 0;
};

const bool waveformsAreRegistered = registerView<WaveformsView>(Workspace::Look, 10, "Waveforms");

}  // namespace
}  // namespace beambench::gui
