#include "bench/emulation/emulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "beambench/errors.hpp"
#include "bench/emulation/hits.hpp"
#include "bench/settings/derived.hpp"
#include "boards/utca/fc7_model.hpp"
#include "db/histogram_file.hpp"
#include "db/io/npy_layout.hpp"

namespace beambench::bench {
namespace {

[[noreturn]] void refuseTracker(const Settings::Crate& crate) {
    throw InputError(fmt::format("this needs a calorimeter, but tracker.crates has crate {}", crate.number));
}

std::optional<emulator::CrateDetector> calorimeterOf(const Settings& settings) {
    return settings.crate.isTracker() ? std::nullopt : std::optional(makeDetector(settings));
}

emulator::CrateSettings crateSettingsOf(const Settings& settings) {
    const wire::ChannelMap map = channelMapOf(settings.crate);
    emulator::CrateSettings crate{.pattern = settings.trigger.pattern,
                                  .frontPanelHz = settings.beam.frontPanelHz,
                                  .spills = settings.beam.spills,
                                  .seed = static_cast<std::uint64_t>(settings.seed),
                                  .firstTrigger = settings.emulator.firstTrigger,
                                  .firstClock = settings.emulator.firstClock,
                                  .faultShare = settings.emulator.faultShare,
                                  .number = settings.crate.number,
                                  .tracker = makeTracker(settings)};
    for (unsigned slot = 1; slot <= wire::amc13::kSlots; ++slot) {
        if (std::ranges::count(map, slot, &wire::Cable::slot) != 0) {
            crate.slots.push_back(slot);
        }
    }
    for (const std::string& text : settings.emulator.faults) {
        const emulator::Fault& fault = crate.faults.emplace_back(emulator::Fault::parse(text));
        if (fault.hitsBoard() && std::ranges::count(crate.slots, fault.argument) == 0) {
            throw InputError(
                fmt::format("emulator.faults: '{}' is for slot {}, which has no board", text, fault.argument));
        }
    }
    return crate;
}

}  // namespace

std::unique_ptr<emulator::CrateEmulator> startEmulator(const Settings& settings, emulator::ServerSettings server) {
    std::optional<emulator::CrateDetector> detector = calorimeterOf(settings);
    emulator::CrateSettings crate = crateSettingsOf(settings);
    crate.sharedTiming = static_cast<bool>(server.sendTriggers);
    server.udpLoss = settings.emulator.udpLoss;
    return std::make_unique<emulator::CrateEmulator>(std::move(detector), crate, server);
}

Detector emulatedDetector(const Settings::Crate& crate) {
    return {.map = channelMapOf(crate), .emulated = true, .sampleNs = wire::wfd5::kSampleNs};
}

emulator::CrateDetector makeDetector(const Settings& settings) {
    if (settings.crate.isTracker()) {
        refuseTracker(settings.crate);
    }
    emulator::DetectorSettings detector = settings.emulator.detector;
    detector.defects = defectsOf(settings.emulator, settings.crate);
    // Each crate has sensors of its own.
    detector.seed = detector.seed + settings.crate.number - 1;
    if (settings.calo.usualPolarity() == calo::Polarity::Negative) {
        detector.pedestal = -detector.pedestal;
        detector.gain = -detector.gain;
    }
    return {channelMapOf(settings.crate), settings.beam, detector, static_cast<std::uint64_t>(settings.seed)};
}

std::shared_ptr<const emulator::StrawTracker> makeTracker(const Settings& settings) {
    const Settings::Crate& crate = settings.crate;
    if (!crate.isTracker()) {
        return nullptr;
    }
    return std::make_shared<const emulator::StrawTracker>(
        emulator::trackerShape(crate.tracker.stations, crate.tracker.logicBoards), settings.emulator.straws,
        defectsOf(settings.emulator, crate), settings.beam, wire::wfd5::kSampleNs,
        emulator::StrawTracker::Seeds{settings.emulator.detector.seed + crate.number - 1,
                                      static_cast<std::uint64_t>(settings.seed)});
}

std::unique_ptr<emulator::CrateEmulator> serveEmulator(const Settings& settings) {
    const Settings::Emulator& where = settings.emulator;
    return startEmulator(settings, {where.host, static_cast<std::uint16_t>(where.ipbusPort),
                                    static_cast<std::uint16_t>(where.dataPort)});
}

CrateAtHand::CrateAtHand(const Settings& settings)
    : ownEmulator(settings.namesDigitizer() ? nullptr : startEmulator(settings, {})),
      address(ownEmulator
                  ? utca::CrateAddress::parse(ownEmulator->amc13Address(), ownEmulator->linkAddress(), "")
                  : utca::CrateAddress::parse(settings.crate.amc13, settings.crate.link, settings.crate.wfd5)) {}

Simulation::Simulation(const Settings& settings)
    : settings_(settings),
      setup_(crateSetupOf(settings.crate, settings.trigger)),
      crate_(crateSettingsOf(settings)),
      detector_(calorimeterOf(settings)),
      encoder_(detector_ ? &*detector_ : nullptr) {}

const emulator::CrateDetector& Simulation::detector() const {
    if (!detector_) {
        refuseTracker(settings_.crate);
    }
    return *detector_;
}

emulator::Trigger Simulation::trigger(std::uint64_t fill) const {
    const emulator::TriggerPattern& pattern = crate_.pattern;
    const std::uint64_t train = fill / pattern.trainLength;
    const double seconds = (static_cast<double>(train) * pattern.trainSeconds()) +
                           (static_cast<double>(fill % pattern.trainLength) * pattern.spacingSeconds());
    emulator::Trigger trigger{
        .number = crate_.firstTrigger + fill,
        .clock =
            crate_.firstClock + static_cast<std::uint64_t>(std::llround(seconds * 1e9 / wire::wfd5::kClockTickNs)),
        .sourceId = setup_.sourceId,
        .firstShot = fill,
        .tracker = crate_.tracker};
    for (const unsigned slot : crate_.slots) {
        emulator::BoardRecord& board = trigger.boards.at(slot - 1);
        board = {.present = true,
                 .serial = emulator::boardSerial(crate_.number, slot),
                 .enabled = wire::channelsInSlot(setup_.map, slot)};
        board.channels.fill(setup_.muon);
    }
    std::ranges::copy_if(crate_.faults, std::back_inserter(trigger.faults),
                         [&](const emulator::Fault& fault) { return fault.fill == fill; });
    return trigger;
}

std::uint64_t Simulation::write(const std::filesystem::path& path, std::uint64_t fills, db::Existing existing) {
    const bool npy = path.extension() == ".npy";
    const bool csv = path.extension() == ".csv";
    if (!npy && !csv && path.extension() != ".amc13") {
        throw InputError(path.string() + ": the name must end in .amc13, .npy or .csv");
    }
    if (std::ranges::any_of(crate_.faults,
                            [&](const emulator::Fault& f) { return npy || csv || !f.showsInData(); })) {
        throw InputError(
            "emulator.faults: only an .amc13 file can show faults, and then no stall, drop_link or lasting fault");
    }
    if (!detector_ && (npy || csv)) {
        throw InputError(path.string() + ": a tracker's fills can only be written as .amc13");
    }
    if (csv) {
        db::writeHistogram(path, existing, simulateHits(settings_, fills).bins(settings_.tMethod.pileup));
        return std::filesystem::file_size(path);
    }
    db::OutputFile file(path, existing);
    if (npy) {
        writeNpy(file, fills);
    } else {
        writeLinkBytes(file, fills);
    }
    file.commit();
    return file.size();
}

void Simulation::writeLinkBytes(db::OutputFile& file, std::uint64_t fills) {
    db::Progress progress("writing " + file.path().filename().string());
    for (std::uint64_t fill = 0; fill < fills; ++fill) {
        progress.set(fill, fills);
        encode(trigger(fill), [&](std::span<const std::byte> bytes) {
            file.write(bytes);
            return true;
        });
    }
}

void Simulation::writeNpy(db::OutputFile& file, std::uint64_t fills) const {
    std::vector<std::int16_t> samples(std::size_t{setup_.muon.bursts} * wire::wfd5::kBurstSamples);
    const std::string header =
        db::npyHeader("i2", std::array<std::uint64_t, 3>{fills, setup_.map.size(), samples.size()});
    file.write(std::as_bytes(std::span(header)));
    emulator::Shot shot;
    db::Progress progress("writing " + file.path().filename().string());
    for (std::uint64_t fill = 0; fill < fills; ++fill) {
        progress.set(fill, fills);
        detector().shoot(emulator::ShotKind::Fill, fill, {static_cast<std::uint32_t>(samples.size())}, shot);
        for (std::size_t c = 0; c < setup_.map.size(); ++c) {
            detector().digitize(shot, c, 0, samples);
            file.write(std::as_bytes(std::span(samples)));
        }
    }
}

}  // namespace beambench::bench
