#pragma once

#include <algorithm>
#include <cstdint>

#include "drivers/wire/wfd5.hpp"

namespace beambench::emulator {

/// The pattern of triggers: trains of muon fills, with a laser and a pedestal trigger in the pause after some.
struct TriggerPattern {
    double rateHz = 12;
    std::uint32_t trainLength = 8;
    double spacingMs = 10;
    std::uint32_t laserEvery = 1;  ///< a laser trigger follows every this many trains; 0 for never
    std::uint32_t pedestalEvery = 1;
    double readoutHz = 10;  ///< for boards in front-panel mode

    [[nodiscard]] double trainSeconds() const { return trainLength / rateHz; }
    /// The time between the fills of a train. It is shortened if trains would overlap.
    [[nodiscard]] double spacingSeconds() const { return std::min(spacingMs / 1000, 1 / rateHz); }
    /// A third of the pause between trains. The laser trigger comes after one, and the pedestal trigger after two.
    [[nodiscard]] double pauseStepSeconds() const {
        return (trainSeconds() - ((trainLength - 1) * spacingSeconds())) / 3;
    }
};

struct Beat {
    double seconds = 0;
    wire::wfd5::TriggerType type = wire::wfd5::TriggerType::Muon;
};

/// The outside timing system: when each trigger is due, counted from the start of a run.
class TtcSource {
public:
    TtcSource(const TriggerPattern& pattern, bool readouts) : pattern_(pattern), readouts_(readouts) {}

    [[nodiscard]] Beat next() const {
        using wire::wfd5::TriggerType;
        if (readouts_) {
            return {static_cast<double>(train_ + 1) / pattern_.readoutHz, TriggerType::Readout};
        }
        const double start = static_cast<double>(train_) * pattern_.trainSeconds();
        if (step_ < pattern_.trainLength) {
            return {start + (step_ * pattern_.spacingSeconds()), TriggerType::Muon};
        }
        const double length = (pattern_.trainLength - 1) * pattern_.spacingSeconds();
        const double third = pattern_.pauseStepSeconds();
        return step_ == pattern_.trainLength ? Beat{start + length + third, TriggerType::Laser}
                                             : Beat{start + length + (2 * third), TriggerType::Pedestal};
    }

    void advance() {
        const auto due = [&](std::uint32_t every) { return every != 0 && train_ % every == 0; };
        ++step_;
        step_ += step_ == pattern_.trainLength && !due(pattern_.laserEvery) ? 1U : 0U;
        step_ += step_ == pattern_.trainLength + 1 && !due(pattern_.pedestalEvery) ? 1U : 0U;
        if (readouts_ || step_ == pattern_.trainLength + 2) {
            step_ = 0;
            ++train_;
        }
    }

private:
    TriggerPattern pattern_;
    bool readouts_;
    std::uint64_t train_ = 0;
    std::uint32_t step_ = 0;
};

}  // namespace beambench::emulator
