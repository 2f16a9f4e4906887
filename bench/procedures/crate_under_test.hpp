#pragma once

#include <functional>
#include <map>
#include <optional>

#include "bench/emulation/emulation.hpp"
#include "bench/instruments/emulated.hpp"
#include "bench/readout/utca/offsets.hpp"
#include "drivers/utca/capture.hpp"

namespace beambench::bench {

/// What a step needs is not on this bench. Its channels are then not tested.
class NotAvailable : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

using Channels = std::vector<std::uint32_t>;
/// For each channel of the map, its waveforms end to end. Empty if it sent none that can be trusted.
using Samples = std::vector<std::span<const std::int16_t>>;
using OffsetCodes = std::map<std::uint32_t, std::uint16_t>;

class TestStand;

/// One crate of a test stand, as a procedure's measurements use it.
class CrateUnderTest {
public:
    CrateUnderTest(const Settings& settings, TestStand& stand);

    [[nodiscard]] const Settings& settings() const { return settings_; }
    [[nodiscard]] TestStand& stand() { return stand_; }
    [[nodiscard]] const wire::ChannelMap& map() const { return map_; }
    [[nodiscard]] const Detector& detector() const { return detector_; }
    [[nodiscard]] const utca::Endpoint& address() const { return where_.address.amc13; }
    [[nodiscard]] utca::Crate& crate() { return crate_; }
    /// Why a channel's board cannot be used; empty if it can.
    [[nodiscard]] std::string boardProblem(std::uint32_t channel) const;
    /// Empty if its board's serial is not known.
    [[nodiscard]] std::string input(std::uint32_t channel) const;
    /// Moves the pulser of an emulated crate to a sensor's cable, or takes it off.
    void moveEmulatedCable(std::optional<std::uint32_t> channel);

    [[nodiscard]] const OffsetCodes& offsets() const { return offsets_; }
    void setOffsets(const OffsetCodes& codes);
    /// The offsets as they are now become those that restoreOffsets() goes back to.
    void keepOffsets() { keptOffsets_ = offsets_; }
    void restoreOffsets() { setOffsets(keptOffsets_); }

    /// `triggers` events, each of crate.samples from the local generator, or of the laser's waveforms.
    void acquire(const Settings& settings, std::uint32_t triggers, bool laser,
                 const std::function<void(const Samples&)>& visit);

private:
    void findBoards();
    /// Emulated crates that share a timing system get laser triggers only while they are asked for.
    bool takeLaserEvents(const utca::CrateSetup& setup, std::uint32_t triggers, const utca::Capture::Visit& visit);

    Settings settings_;
    TestStand& stand_;
    wire::ChannelMap map_;
    CrateAtHand where_;
    utca::Crate crate_;
    Detector detector_;
    std::unique_ptr<LabWire> wire_;  ///< null for a real crate
    utca::Capture capture_;

    std::map<unsigned, std::string> boardProblems_;
    wire::ChannelMap usable_;
    std::map<unsigned, std::uint32_t> serials_;
    OffsetCodes offsets_;
    OffsetCodes keptOffsets_;
    std::optional<bool> sharesTiming_;
    bool laserIsAbsent_ = false;
    std::vector<std::vector<std::int16_t>> room_;
};

}  // namespace beambench::bench
