#pragma once

#include "bench/readout/digitizer.hpp"
#include "drivers/instruments/pulser.hpp"

namespace beambench::bench {

using Channels = std::vector<std::uint32_t>;
/// For each channel of the map, the waveforms of one event end to end. Empty if it sent none that can be trusted.
using Samples = std::vector<std::span<const std::int16_t>>;

/// The shape of the records that the digitizer triggers itself, whatever trigger.source says. Throws InputError.
[[nodiscard]] RecordShape selfTriggeredShape(Settings settings);

/// The pulses that the settings ask for. Throws InputError if they do not suit the digitizer's records.
[[nodiscard]] instruments::PulseTrain pulseTrainFor(const Settings& settings);

class TestStand;

/// One crate or other digitizer of a test stand, as a procedure's measurements use it.
class CrateUnderTest {
public:
    CrateUnderTest(const Settings& settings, TestStand& stand);

    [[nodiscard]] const Settings& settings() const { return settings_; }
    [[nodiscard]] TestStand& stand() { return stand_; }
    [[nodiscard]] Digitizer& digitizer() const { return *digitizer_; }
    [[nodiscard]] const Detector& detector() const { return digitizer_->detector(); }
    [[nodiscard]] const wire::ChannelMap& map() const { return detector().map; }

    /// Remembers the present offsets as those that restoreOffsets() goes back to.
    void keepOffsets() { keptOffsets_ = digitizer_->offsets(); }
    void restoreOffsets() const { digitizer_->setOffsets(keptOffsets_); }

    /// Calls `visit` for each of `triggers` events. Throws NotAvailable for a laser that the bench does not have.
    void acquire(const Settings& settings, std::uint32_t triggers, Acquisition::Trigger trigger,
                 const std::function<void(const Samples&)>& visit);
    /// The same for each fill by itself. Its samples are valid during the call.
    void acquireFills(const Settings& settings, std::uint32_t triggers, Acquisition::Trigger trigger,
                      const std::function<void(const SourceInfo&, const RawEvent&, const calo::Fill&)>& visit);
    /// The same for the events as the digitizer sends them.
    void acquireEvents(const Settings& settings, std::uint32_t triggers, Acquisition::Trigger trigger,
                       const std::function<void(const SourceInfo&, const RawEvent&)>& visit);

private:
    void joinWaveforms(const SourceInfo& source, const RawEvent& event);

    Settings settings_;
    TestStand& stand_;
    std::unique_ptr<Digitizer> digitizer_;
    OffsetCodes keptOffsets_;
    bool laserIsAbsent_ = false;
    std::vector<std::vector<std::int16_t>> joined_;
};

}  // namespace beambench::bench
