#pragma once

// The emulator, wired up from the settings, which must have their seed.

#include <filesystem>
#include <memory>

#include "bench/calibration/calibration.hpp"
#include "bench/settings/settings.hpp"
#include "boards/utca/event_encoder.hpp"
#include "db/io/output_file.hpp"

namespace beambench::bench {

/// The emulated detector of the settings.
[[nodiscard]] Detector emulatedDetector(const Settings::Crate& crate);

/// Throws InputError if the crate is a tracker's.
[[nodiscard]] emulator::CrateDetector makeDetector(const Settings& settings);
/// Null unless the crate is a tracker's.
[[nodiscard]] std::shared_ptr<const emulator::StrawTracker> makeTracker(const Settings& settings);

[[nodiscard]] std::unique_ptr<emulator::CrateEmulator> startEmulator(const Settings& settings,
                                                                     emulator::ServerSettings server);
/// Starts a crate emulator on the address and ports of the settings.
[[nodiscard]] std::unique_ptr<emulator::CrateEmulator> serveEmulator(const Settings& settings);

/// The crate that the settings name or, if they name none, an emulator of our own on free loopback ports.
struct CrateAtHand {
    /// The settings are one crate's, as eachCrate() gives them.
    explicit CrateAtHand(const Settings& settings);

    std::unique_ptr<emulator::CrateEmulator> ownEmulator;
    utca::CrateAddress address;
};

/// The emulator's muon fills without its sockets: the same samples as in a run with that seed.
class Simulation {
public:
    explicit Simulation(const Settings& settings);

    /// Throws InputError if the crate is a tracker's.
    [[nodiscard]] const emulator::CrateDetector& detector() const;
    [[nodiscard]] emulator::Trigger trigger(std::uint64_t fill) const;
    void encode(const emulator::Trigger& trigger, const emulator::EventEncoder::Sink& sink) {
        encoder_.encode(trigger, sink);
    }

    /// Writes fills as .amc13 or .npy, or their hits as a .csv histogram, by the name's ending. Returns the file's
    /// size.
    std::uint64_t write(const std::filesystem::path& path, std::uint64_t fills, db::Existing existing);

private:
    void writeLinkBytes(db::OutputFile& file, std::uint64_t fills);
    void writeNpy(db::OutputFile& file, std::uint64_t fills) const;

    Settings settings_;
    utca::CrateSetup setup_;
    emulator::CrateSettings crate_;
    std::optional<emulator::CrateDetector> detector_;
    emulator::EventEncoder encoder_;
};

}  // namespace beambench::bench
