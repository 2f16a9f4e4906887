#include "bench/procedures/crate_under_test.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "bench/procedures/test_stand.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::bench {
namespace {

using Seconds = std::chrono::duration<double>;

/// An emulator of our own fires its laser as fast as a commissioning run would.
Settings withQuickLaser(Settings settings) {
    settings.trigger.pattern = {.rateHz = 50, .trainLength = 1, .pedestalEvery = 0};
    return settings;
}

}  // namespace

CrateUnderTest::CrateUnderTest(const Settings& settings, TestStand& stand)
    : settings_(settings),
      stand_(stand),
      map_(channelMapOf(settings)),
      where_(withQuickLaser(settings)),
      crate_(where_.address, retryPolicyOf(settings)),
      detector_{.map = map_, .emulated = crate_.isEmulated(), .sampleNs = wire::wfd5::kSampleNs},
      wire_(detector_.emulated ? std::make_unique<LabWire>(std::vector{address()}) : nullptr),
      capture_(crate_, where_.address.link, Seconds(settings.procedure.patienceSeconds),
               [this] { stand_.watch(); }),
      room_(map_.size()) {
    findBoards();
    utca::CrateSetup setup = crateSetupOf(settings);
    setup.map = usable_;
    serials_ = capture_.boardSerials(setup);
    applyOffsets(crate_, usable_, settings, detector_.emulated, stand.database(), [&] { return serials_; });
    for (std::uint32_t c = 0; c < map_.size(); ++c) {
        if (boardProblem(c).empty()) {
            offsets_[c] = crate_.offset(map_[c].slot, map_[c].channel);
        }
    }
    keepOffsets();
}

void CrateUnderTest::findBoards() {
    for (const wire::Cable& cable : map_) {
        const auto [entry, isNew] = boardProblems_.try_emplace(cable.slot);
        try {
            if (isNew) {
                crate_.requireFirmware(cable.slot);
            }
        } catch (const DeviceError& error) {
            entry->second = error.what();
        }
        if (entry->second.empty()) {
            usable_.push_back(cable);
        }
    }
    if (usable_.empty()) {
        throw DeviceError(boardProblem(0));
    }
}

std::string CrateUnderTest::boardProblem(std::uint32_t channel) const {
    return boardProblems_.at(map_.at(channel).slot);
}

std::string CrateUnderTest::input(std::uint32_t channel) const {
    const auto serial = serials_.find(map_.at(channel).slot);
    return serial == serials_.end() ? "" : inputName(serial->second, map_[channel].channel);
}

void CrateUnderTest::moveEmulatedCable(std::optional<std::uint32_t> channel) {
    if (wire_ && !wire_->send(channel ? fmt::format("cable {}", *channel) : "cable")) {
        throw DeviceError(fmt::format("the emulated crate at {} does not answer", address().text()));
    }
}

bool CrateUnderTest::takeLaserEvents(const utca::CrateSetup& setup, std::uint32_t triggers,
                                     const utca::Capture::Visit& visit) {
    if (sharesTiming_.value_or(wire_ && !where_.ownEmulator)) {
        sharesTiming_ = wire_->send(fmt::format("triggers {}", UINT64_MAX));
    }
    const auto stopTiming = [&] { return sharesTiming_ == true && wire_->send("triggers 0"); };
    try {
        const bool came = capture_.take(setup, triggers, visit);
        stopTiming();
        return came;
    } catch (const std::exception&) {
        stopTiming();
        throw;
    }
}

void CrateUnderTest::setOffsets(const OffsetCodes& codes) {
    std::map<unsigned, std::map<unsigned, std::uint16_t>> changed;
    for (const auto& [c, code] : codes) {
        if (const auto own = offsets_.find(c); own != offsets_.end() && std::exchange(own->second, code) != code) {
            changed[map_[c].slot][map_[c].channel] = code;
        }
    }
    for (const auto& [slot, board] : changed) {
        crate_.setOffsets(slot, board);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(changed.empty() ? 0 : 5));  // for them to settle
}

void CrateUnderTest::acquire(const Settings& settings, std::uint32_t triggers, bool laser,
                             const std::function<void(const Samples&)>& visit) {
    utca::CrateSetup setup = crateSetupOf(settings);
    setup.map = usable_;
    setup.trigger = laser ? utca::TriggerSource::Ttc : utca::TriggerSource::Local;
    if (laser) {
        setup.muon = setup.pedestal = {.bursts = 1};
    }
    const wire::wfd5::Acquisition shape = laser ? setup.laser : setup.muon;
    const auto unpack = [&](const wire::CrateEvent& event) {
        for (std::size_t c = 0; c < map_.size(); ++c) {
            room_[c].clear();
            const wire::ChannelIndex* channel = event.channel(map_[c].slot, map_[c].channel);
            const bool whole = channel != nullptr && channel->waveforms == shape.waveforms &&
                               channel->samples == shape.bursts * wire::wfd5::kBurstSamples;
            for (std::uint32_t w = 0; whole && w < shape.waveforms; ++w) {
                const auto samples = event.samples(*channel, w);
                room_[c].insert(room_[c].end(), samples.begin(), samples.end());
            }
        }
        visit(Samples(room_.begin(), room_.end()));
    };
    if (laser && (laserIsAbsent_ || settings.procedure.laser == Switch::Off)) {
        throw NotAvailable("no laser");
    }
    if (!(laser ? takeLaserEvents(setup, triggers, unpack) : capture_.take(setup, triggers, unpack))) {
        laserIsAbsent_ = true;
        throw NotAvailable("no laser trigger came");
    }
    stand_.watch(true);
}

}  // namespace beambench::bench
