#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "boards/detector/beam.hpp"
#include "boards/detector/random.hpp"
#include "boards/utca/timing_system.hpp"
#include "boards/utca/trigger.hpp"
#include "boards/utca/wfd5_model.hpp"

namespace beambench::emulator {

struct CrateSettings {
    std::vector<unsigned> slots;
    TriggerPattern pattern;
    double frontPanelHz = 500;
    Spills spills;
    std::uint64_t seed = 1;
    std::vector<Fault> faults;
    /// What the counters start from, so that their wrap-around can be seen without waiting for days.
    std::uint64_t firstTrigger = 1;
    std::uint64_t firstClock = 0;
    double faultShare = 0;      ///< the share of the fills that get a random fault
    bool sharedTiming = false;  ///< if set, the crate's triggers come through receive()
    unsigned number = 1;        ///< the crate's number, from which its boards get their serial numbers
    /// If set, the slots hold this tracker's FC7s in place of WFD5s. They have no registers.
    std::shared_ptr<const StrawTracker> tracker;
};

/// The state of a crate: the AMC13's registers, its boards, the trigger sources and the triggers not yet sent. It
/// has no clock and no thread of its own: the caller says what time it is.
class CrateModel {
public:
    /// The slot that stands for the AMC13 itself.
    static constexpr unsigned kAmc13 = 0;

    explicit CrateModel(CrateSettings settings);

    /// Lets every trigger happen that is due by `seconds`.
    void advanceTo(double seconds);
    /// When the next trigger is due, if one is.
    [[nodiscard]] std::optional<Beat> nextBeat() const;

    std::optional<std::uint32_t> read(unsigned slot, std::uint32_t address);
    bool write(unsigned slot, std::uint32_t address, std::uint32_t value);
    /// Call it before each access. Returns true if the access gets a bus time-out.
    bool timesOut(unsigned slot, std::uint32_t address) {
        return slot != kAmc13 && boards_.at(slot).timesOut(address);
    }
    [[nodiscard]] bool answers(unsigned slot) const { return slot == kAmc13 || boards_.at(slot).answers(); }
    /// A number that changes whenever the board's IPbus core restarts.
    [[nodiscard]] std::uint64_t restarts(unsigned slot) const;

    /// Obeys a line from the lab port: one for Conditions, which hold for all later triggers, "fault
    /// KIND[:ARGUMENT]", or "mend", which ends the lasting faults. Returns false, and changes nothing, for any
    /// other line.
    bool hear(std::string_view line);

    /// Whether it takes the triggers of the timing system.
    [[nodiscard]] bool isRunning() const { return ttc_.has_value(); }
    [[nodiscard]] bool isReady() const { return tts() == wire::amc13::tts::kReady; }
    /// Whether it has an error that only a new set-up can clear.
    [[nodiscard]] bool hasError() const { return tts() == wire::amc13::tts::kError; }
    /// Takes a trigger from a shared timing system. A crate that is not ready only counts it.
    void receive(const Broadcast& trigger);
    /// Resets the crate as a power cut would. Only the clock and the conditions in the lab are kept.
    void forget();

    /// The oldest waiting trigger, or null if the link may send none. It occupies the boards' memory until pop().
    [[nodiscard]] const Trigger* front() const;
    void pop();
    /// The number of resets so far. A reset drops all waiting triggers.
    [[nodiscard]] std::uint64_t resets() const { return resets_; }
    /// The number of muon triggers and readouts that their source held back because the crate was busy.
    [[nodiscard]] std::uint64_t throttled() const { return throttled_; }

private:
    [[nodiscard]] bool isEnabled(unsigned slot) const;
    [[nodiscard]] bool has(Fault::Kind kind) const { return findFault(lasting_, kind).has_value(); }
    [[nodiscard]] bool hasTtcSignal() const;
    [[nodiscard]] bool isLinkUp() const;
    [[nodiscard]] bool takesLocalTriggers() const;
    [[nodiscard]] std::uint32_t tts() const;
    [[nodiscard]] std::uint32_t boardStates() const;
    /// Passes a change of the time, the registers or the faults on to the boards and the timing system.
    void settle();
    void resetTimeStamps(std::uint64_t tick);
    [[nodiscard]] std::uint64_t clockAt(double seconds) const;
    [[nodiscard]] std::optional<std::uint32_t> readAmc13(std::uint32_t address) const;
    void act(std::uint32_t actions);

    void passTimeTo(double seconds);
    void stepLocalGenerator();
    void accept(wire::wfd5::TriggerType type, std::uint64_t clock);
    void recordInTracker(Trigger& trigger) const;
    void addFaults(Trigger& trigger);
    std::vector<std::uint64_t> takeFrontPanelPulses();

    CrateSettings settings_;
    std::map<unsigned, Wfd5Model> boards_;
    std::map<std::uint32_t, std::uint32_t> registers_;
    std::deque<Trigger> queue_;
    Conditions conditions_;
    std::optional<Fault> nextFault_;
    std::vector<Fault> lasting_;
    Random random_;

    double now_ = 0;
    double runStart_ = 0;
    std::optional<TtcSource> ttc_;
    std::uint64_t localLeft_ = 0;
    double localNext_ = 0;
    double nextPulse_ = 0;

    std::uint64_t nextTrigger_;
    std::uint64_t trackerZeroTick_ = 0;     ///< the last time-stamp reset
    std::array<std::uint64_t, 5> shots_{};  ///< waveforms so far, by trigger type
    std::uint64_t fills_ = 0;
    std::uint64_t accepted_ = 0;
    std::uint64_t throttled_ = 0;
    std::uint64_t resets_ = 0;
    std::uint64_t powerCuts_ = 0;
    bool linkNeedsReset_ = true;
    bool waitsForBoard_ = false;  ///< a board sent nothing for a trigger, so no later event can be built
    double runSeconds_ = 0;
    double busySeconds_ = 0;
};

}  // namespace beambench::emulator
