#pragma once

#include <QComboBox>
#include <QSpinBox>
#include <cmath>

#include "gui/inquiry.hpp"

namespace beambench::gui {

/// How the picked channel's pulses are found and measured. Lengths are in samples.
struct SignalRules {
    using Gate = bench::PeakChoices::Gate;

    double threshold = 0;             ///< from the pedestal, in the channel's unit, with the polarity's sign
    bool hasTrigger = false;          ///< the source has a trigger level that can be set
    std::optional<double> triggerMv;  ///< nothing if the device keeps a level of its own
    Gate gate = Gate::Stretch;
    double fraction = 0.5;
    std::int64_t triggerSample = 0;
    std::int64_t before = 0;  ///< how early the gate starts
    std::int64_t tail = 0;    ///< how late its tail starts
    std::int64_t after = 0;   ///< how late it ends

    bool operator==(const SignalRules&) const = default;
};

/// The numbers behind the lines that can be dragged on the waveforms, and the button that sets them from the
/// signal.
class SignalControls final : public QWidget {
public:
    explicit SignalControls(Session& session);

    /// Those of the run that is shown or, once the user has changed any setting, those of the next.
    [[nodiscard]] const SignalRules& rules() const { return rules_; }
    /// Call it for every snapshot.
    void record(const bench::Snapshot& now);
    /// Returns whether the rules have changed.
    bool follow(const bench::RunStatus& run, const bench::LiveFill& fill);
    /// The gate "trigger" begins at the pulse that was last seen.
    void notePulseAt(double sample) { pulseSample_ = std::lround(sample); }

    void setThreshold(double fromPedestal);
    void setTrigger(double millivolts);
    void setBefore(double samples) { setLength("presamples", samples, 0); }
    void setTail(double samples) { setLength("short_samples", samples, 0); }
    void setAfter(double samples);

private:
    void change(const std::vector<std::string>& assignments);
    void setLength(const char* key, double samples, long least);
    void chooseGate(const QString& name);
    void tune();
    void showRules();

    Session& session_;
    Message* message_ = new Message("signal_message");
    QDoubleSpinBox* threshold_;
    QDoubleSpinBox* trigger_;
    QLabel* triggerLabel_ = new QLabel("trigger level");
    QComboBox* gate_;
    QSpinBox* before_;
    QSpinBox* tail_;
    QSpinBox* after_;
    QPushButton* tune_;
    Inquiry tuning_;
    bool restarts_ = false;  ///< a run was stopped or replayed for the tuning
    bool isRunning_ = false;
    bool showsReplay_ = false;
    std::string section_;  ///< of the picked channel, such as "channel.3."
    std::string runIdentity_;
    bench::Settings ofRun_;
    SignalRules rules_;
    long pulseSample_ = 0;
};

}  // namespace beambench::gui
