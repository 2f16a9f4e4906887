#pragma once

// What is plugged into an emulated bench-top digitizer: a calorimeter of 2 x 2 crystals on its four inputs. The
// external trigger input gets a counter's signal while there is beam, and the laser's while there is none.

#include <array>
#include <chrono>
#include <mutex>
#include <optional>

#include "boards/detector/detector.hpp"
#include "boards/detector/random.hpp"

namespace beambench::emulator {

/// What goes wrong with a device when a record is asked for.
struct Mishap {
    enum class Kind : std::uint8_t { None, Unplug, Silent, ShortReply };
    /// How long a device stays unplugged.
    static constexpr double kUnpluggedSeconds = 0.5;

    Kind kind = Kind::None;
    std::uint64_t readout = 0;  ///< counts from 0, and only those whose trigger was not forced

    /// Reads KIND@READOUT. Throws InputError.
    [[nodiscard]] static Mishap parse(std::string_view text);
};

struct InputsSettings {
    BeamSettings beam;
    DetectorSettings detector;  ///< its counts are Inputs::kMvPerCount, and its pedestal is not used
    std::uint64_t seed = 0;
    bool hasDelays = true;
    std::vector<Mishap> mishaps;
};

class Inputs {
public:
    static constexpr std::size_t kCount = 4;
    static constexpr double kMvPerCount = 0.1;
    /// In a trigger's masks, the bits below this one are the inputs'.
    static constexpr unsigned kExternalBit = 1U << kCount;

    struct Timebase {
        std::uint32_t samples = 0;
        double sampleNs = 0;
        double triggerNs = 0;   ///< from the record's first sample
        double ownNoiseMv = 0;  ///< what the device adds to the detector's noise
    };

    /// It fires if any input of the first mask passes its level, or if all of the second do.
    struct Trigger {
        unsigned anyOf = 0;
        unsigned allOf = 0;
        std::array<double, kCount> levelsMv{};
        bool isFalling = false;
    };

    struct Capture {
        Shot shot;
        double seconds = 0;  ///< the trigger's time, as seconds() gives it
        bool wasForced = false;
    };

    /// Throws InputError for a detector that cannot be emulated.
    explicit Inputs(InputsSettings settings);

    /// Obeys a line for Conditions::apply(). Any thread may call this, and only one all the other functions.
    bool tell(std::string_view line);

    [[nodiscard]] bool hasDelays() const { return settings_.hasDelays; }
    [[nodiscard]] bool hasFallingPulses() const { return settings_.detector.gain < 0; }
    [[nodiscard]] std::uint64_t detectorSeed() const { return settings_.detector.seed; }
    /// The time since this object was made.
    [[nodiscard]] double seconds() const;

    /// Begins to wait for triggers, after that many seconds.
    void arm(const Timebase& timebase, double afterSeconds = 0);
    /// The next trigger since arm(), if it has come yet.
    [[nodiscard]] std::optional<Capture> poll(const Trigger& trigger);
    /// A record of a moment without a particle.
    [[nodiscard]] Capture force();

    /// An input's signal in counts, from sample `first` on.
    void sample(const Capture& capture, std::size_t input, std::size_t first, std::span<std::int16_t> to) const;
    /// The same for samples that are unevenly spaced, at these times from the record's start.
    void sampleAt(Capture& capture, std::size_t input, std::span<const float> timesNs,
                  std::span<std::int16_t> to) const;

    /// Call it once for each readout of a trigger that was not forced.
    [[nodiscard]] Mishap::Kind nextMishap();
    [[nodiscard]] bool isUnplugged() const { return seconds() < pluggedInAt_; }

private:
    [[nodiscard]] Detector makeDetector() const;
    [[nodiscard]] Conditions conditionsAt(double seconds) const;
    [[nodiscard]] Capture shoot(ShotKind kind, const Conditions& conditions);
    [[nodiscard]] unsigned inputsBeyondLevel(const Shot& shot, const Trigger& trigger) const;
    void drawArrival();

    InputsSettings settings_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    mutable std::mutex mutex_;
    Conditions conditions_;
    Timebase timebase_{.samples = 1, .sampleNs = 1};
    Detector detector_ = makeDetector();
    Random arrivals_;
    double nextArrival_ = 0;
    std::array<std::uint64_t, 5> shots_{};  ///< how many there were of each kind
    std::uint64_t readouts_ = 0;
    double pluggedInAt_ = 0;
};

}  // namespace beambench::emulator
