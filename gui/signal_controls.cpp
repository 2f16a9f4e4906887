#include "gui/signal_controls.hpp"

#include <fmt/core.h>

#include <QFormLayout>
#include <utility>

namespace beambench::gui {
namespace {

template <class Box>
Box* numberField(const QString& name, const QString& tip, int least, const std::function<void(double)>& changed) {
    auto* box = explained(named<Box>(name), tip);
    box->setRange(least, 1'000'000);
    box->setKeyboardTracking(false);
    QObject::connect(box, &Box::valueChanged, box, changed);
    return box;
}

/// The level in the settings, or else the one that the device has reported.
std::optional<double> triggerLevelOf(const bench::Settings& settings, const db::RunHeader& header) {
    if (settings.digitizer.triggerMv != 0) {
        return settings.digitizer.triggerMv;
    }
    const auto reported = std::ranges::find(header.panel, "trigger_mv", &db::SettingList::value_type::first);
    return reported != header.panel.end() ? std::optional(text(reported->second).toDouble()) : std::nullopt;
}

}  // namespace

SignalControls::SignalControls(Session& session)
    : session_(session),
      threshold_(
          numberField<QDoubleSpinBox>("threshold",
                                      "A pulse counts if it goes further than this from the baseline. Give a "
                                      "negative number for pulses that go down. You can also drag its line",
                                      -1'000'000, [this](double value) { setThreshold(value); })),
      trigger_(numberField<QDoubleSpinBox>("trigger_level",
                                           "The level at which the device triggers. With 0 the device keeps the "
                                           "level that it has. You can also drag its line",
                                           -1'000'000, [this](double value) { setTrigger(value); })),
      gate_(explained(named<QComboBox>("gate"),
                      "What the gate for a pulse's charge is fixed to: the stretch of samples beyond the "
                      "threshold, the pulse's time, or the same sample in every event")),
      before_(numberField<QSpinBox>(
          "gate_before",
          "The gate for a pulse's charge starts this many samples before what it follows: the stretch beyond the "
          "threshold, the pulse's time, or the trigger's sample. You can also drag its line",
          0, [this](double value) { setBefore(value); })),
      tail_(numberField<QSpinBox>("gate_tail",
                                  "The charge that comes at least this many samples after the pulse's time is its "
                                  "tail. You can also drag its line",
                                  0, [this](double value) { setTail(value); })),
      after_(numberField<QSpinBox>(
          "gate_after",
          "The gate for a pulse's charge ends this many samples after what it follows: the stretch beyond the "
          "threshold, the pulse's time, or the trigger's sample. You can also drag its line",
          0, [this](double value) { setAfter(value); })),
      tune_(button("tune", "Set from the s&ignal",
                   "Set the polarity, the threshold and the gates of all channels from their pulses and noise, as "
                   "`beambench tune` does. A run is stopped for that, and a new one is started",
                   [this] { tune(); })),
      tuning_(session, "tuning", message_, {columnOf<std::string>("assignment")}) {
    gate_->addItems({"stretch", "peak", "trigger"});
    connect(gate_, &QComboBox::textActivated, this, [this](const QString& name) { chooseGate(name); });
    trigger_->setSuffix(" mV");
    trigger_->setDecimals(1);
    auto* form = new QFormLayout(this);
    form->setContentsMargins(0, 0, 0, 0);
    form->addRow(tune_);
    form->addRow("threshold", threshold_);
    form->addRow(triggerLabel_, trigger_);
    form->addRow("gate follows", gate_);
    for (const auto& [label, box] :
         {std::pair{"gate starts", before_}, {"tail starts", tail_}, {"gate ends", after_}}) {
        box->setSuffix(" samples");
        form->addRow(label, box);
    }
    for (QWidget* field : std::initializer_list<QWidget*>{threshold_, trigger_, gate_, before_, tail_, after_}) {
        field->setFixedWidth(125);
    }
    form->addRow(message_);
    showRules();
}

void SignalControls::change(const std::vector<std::string>& assignments) {
    if (!section_.empty() && message_->attempt([&] { session_.settings.setForSource(assignments); })) {
        message_->tell({});
    }
    showRules();  // the field shows the new value once it is in force
}

void SignalControls::setThreshold(double fromPedestal) {
    change({fmt::format("{}threshold={:.4g}", section_, std::abs(fromPedestal)),
            fmt::format("{}polarity={}", section_, fromPedestal < 0 ? "negative" : "positive")});
}

void SignalControls::setTrigger(double millivolts) {
    change({fmt::format("digitizer.trigger_mv={:.1f}", millivolts)});
}

void SignalControls::setLength(const char* key, double samples, long least) {
    change({fmt::format("{}{}={}", section_, key, std::max(std::lround(samples), least))});
}

void SignalControls::setAfter(double samples) {
    const bool isStretch = rules_.gate == SignalRules::Gate::Stretch;
    setLength(isStretch ? "postsamples" : "long_samples", samples, isStretch ? 0 : 1);
}

void SignalControls::chooseGate(const QString& name) {
    std::vector assignments{section_ + "gate=" + name.toStdString()};
    if (name == "trigger" && rules_.triggerSample < 0) {
        assignments.push_back(fmt::format("{}trigger_sample={}", section_, pulseSample_));
    }
    change(assignments);
}

void SignalControls::tune() {
    if (tuning_.isWaiting()) {
        return;
    }
    message_->tell("looking at the signal…");
    if (!session_.file.empty()) {
        restarts_ = false;
        tuning_.ask(bench::TuneToSignal{session_.file});
        return;
    }
    restarts_ = isRunning_ || showsReplay_;
    session_.afterRun([this] { tuning_.ask(bench::TuneToSignal{showsReplay_ ? session_.replayed : ""}); });
}

void SignalControls::record(const bench::Snapshot& now) {
    isRunning_ = now.state == bench::State::Running;
    showsReplay_ = now.run && !session_.replayed.empty();
    tune_->setEnabled(!now.procedureIsRunning() && !now.watchOnly);
    const bench::Reply* reply = tuning_.take(now);
    if (reply == nullptr) {
        return;
    }
    const auto channels = session_.settings.values().sections.named<bench::ChannelSettings>();
    std::vector<std::string> assignments;
    for (const bench::Table::Row& row : reply->table.rows) {
        assignments.push_back(std::get<std::string>(reply->table.at(row, "assignment")));
        // A channel's own gate length wins over the one for all channels, so it is taken back.
        if (const QString key = text(assignments.back()).section('=', 0, 0).section('.', -1);
            key.endsWith("samples")) {
            for (const auto& section : channels) {
                assignments.push_back(fmt::format("channel.{}.{}=-1", section.first, key.toStdString()));
            }
        }
    }
    if (reply->error.empty()) {
        message_->attempt([&] { session_.settings.setForSource(assignments); });
    }
    if (restarts_) {
        session_.start(showsReplay_ ? session_.replayed : "");
    }
}

bool SignalControls::follow(const bench::RunStatus& run, const bench::LiveFill& fill) {
    const db::RunHeader& header = run.header;
    if (std::exchange(runIdentity_, header.identity) != header.identity) {
        ofRun_ = settingsFrom(header.settings);
    }
    const bench::Settings& settings =
        session_.settings.awaitsStart() || header.settings.empty() ? session_.settings.values() : ofRun_;
    const std::uint32_t channel = fill.picked.channel;
    section_ = "channel." + channelKeyOf(run, channel) + '.';
    bench::ChannelSettings own;
    message_->attempt([&] {
        own = bench::settingsOfChannels(settings.sections.named<bench::ChannelSettings>(),
                                        run.crates.empty() ? settings.crate.number : run.shownCrate, channel + 1)
                  .back();
    });
    bench::PeakChoices choices = settings.sections.get<bench::PeakSettings>().usual;
    choices.take(own.peaks);

    const auto& constants = header.constants.channels;
    const double ofIslands = std::abs(fill.picked.threshold * channelOf(run, channel).step);
    const double found =
        channel < constants.size() ? constants[channel].peakThreshold.value_or(ofIslands) : ofIslands;
    using enum bench::ChannelSettings::Polarity;
    const bool goesDown = own.polarity == Unset ? fill.picked.threshold < 0 : own.polarity == Negative;
    const auto samplesOr = [](std::int64_t given, std::int64_t usual) { return given >= 0 ? given : usual; };
    const bool hasTrigger = !header.panel.empty() && header.source != "replay" && session_.file.empty();
    const SignalRules rules{
        .threshold = (goesDown ? -1 : 1) * (choices.threshold >= 0 ? choices.threshold : found),
        .hasTrigger = hasTrigger,
        .triggerMv = hasTrigger ? triggerLevelOf(settings, header) : std::nullopt,
        .gate = choices.gate,
        .fraction = choices.fraction,
        .triggerSample = choices.triggerSample,
        .before = samplesOr(choices.presamples, settings.calo.engine.presamples),
        .tail = choices.shortSamples,
        .after = choices.gate == SignalRules::Gate::Stretch
                     ? samplesOr(choices.postsamples, settings.calo.engine.postsamples)
                     : choices.longSamples};
    const QString unit = " " + unitOf(run, channel).replace("ADC counts", "counts");
    if (std::exchange(rules_, rules) == rules && threshold_->suffix() == unit) {
        return false;
    }
    const QSignalBlocker quiet(threshold_);
    const double step = std::abs(channelOf(run, channel).step);
    threshold_->setSuffix(unit);
    threshold_->setDecimals(step > 0 && step < 1 ? std::min(static_cast<int>(std::ceil(-std::log10(step))), 9)
                                                 : 1);
    threshold_->setSingleStep(std::pow(10.0, 1 - threshold_->decimals()));
    showRules();
    return true;
}

void SignalControls::showRules() {
    const std::array<QSignalBlocker, 5> quiet{QSignalBlocker(threshold_), QSignalBlocker(trigger_),
                                              QSignalBlocker(before_), QSignalBlocker(tail_),
                                              QSignalBlocker(after_)};
    threshold_->setValue(rules_.threshold);
    trigger_->setValue(rules_.triggerMv.value_or(0));
    trigger_->setVisible(rules_.hasTrigger);
    triggerLabel_->setVisible(rules_.hasTrigger);
    gate_->setCurrentIndex(static_cast<int>(rules_.gate));
    before_->setValue(static_cast<int>(rules_.before));
    tail_->setValue(static_cast<int>(rules_.tail));
    after_->setValue(static_cast<int>(rules_.after));
    for (QWidget* field : std::initializer_list<QWidget*>{threshold_, gate_, before_, tail_, after_}) {
        field->setEnabled(!section_.empty());
    }
}

}  // namespace beambench::gui
