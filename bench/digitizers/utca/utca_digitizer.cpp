// A µTCA crate of WFD5s, as a kind of digitizer.

#include <fmt/format.h>

#include <thread>

#include "bench/digitizers/utca/capture_source.hpp"
#include "bench/digitizers/utca/crate_checks.hpp"
#include "bench/digitizers/utca/crate_group.hpp"
#include "bench/digitizers/utca/crate_source.hpp"
#include "bench/digitizers/utca/offsets.hpp"
#include "bench/digitizers/utca/registers.hpp"
#include "bench/digitizers/utca/tracker_crate.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::bench {
namespace {

/// An emulator that is started for a test fires its laser as fast as a commissioning run would.
Settings withQuickLaser(Settings settings) {
    settings.trigger.pattern = {.rateHz = 50, .trainLength = 1, .pedestalEvery = 0};
    return settings;
}

Detector detectorOf(const Settings::Crate& crate, const Settings::Trigger& trigger, bool emulated) {
    const auto [map, labels] = labelledMapOf(crate);
    return {.map = crateSetupOf(crate, trigger, map).map,
            .emulated = emulated,
            .sampleNs = wire::wfd5::kSampleNs,
            .channels = db::describeChannels(map.size(), {}, wire::wfd5::kSampleNs, labels)};
}

class UtcaDigitizer final : public Digitizer {
public:
    UtcaDigitizer(const Settings& settings, Use use, std::function<void()> whileWaiting)
        : settings_(settings),
          use_(use),
          where_(use == Use::Test ? withQuickLaser(settings) : settings),
          crate_(where_.address, retryPolicyOf(settings.crate)),
          detector_(detectorOf(settings.crate, settings.trigger, crate_.isEmulated())),
          usable_(use == Use::Test ? findBoards() : detector_.map),
          capture_(crate_, where_.address.link, std::chrono::duration<double>(settings.procedure.patienceSeconds),
                   std::move(whileWaiting)) {}

    [[nodiscard]] const Detector& detector() const override { return detector_; }
    [[nodiscard]] std::string address() const override { return where_.address.amc13.text(); }

    [[nodiscard]] std::vector<LabPlug> labPlugs() const override {
        return plugsOfCrate(where_, detector_.emulated, use_);
    }

    void configure(db::Database& database) override {
        utca::CrateSetup setup = setupOf(settings_);
        if (use_ == Use::Run) {
            requireRoomBetweenTriggers(setup, settings_.trigger.pattern);
            // This capture's connection must be closed again before the run opens its own.
            offsetSets_ = applyOffsets(crate_, usable_, settings_.calib, detector_.emulated, database, [&] {
                return utca::Capture(crate_, where_.address.link,
                                     std::chrono::duration<double>(settings_.crate.giveUpSeconds))
                    .boardSerials(setup);
            });
            return;
        }
        setup.trigger = utca::TriggerSource::Local;
        serials_ = capture_.boardSerials(setup);
        offsetSets_ =
            applyOffsets(crate_, usable_, settings_.calib, detector_.emulated, database, [&] { return serials_; });
        for (std::uint32_t c = 0; c < detector_.map.size(); ++c) {
            if (problemOf(c).empty()) {
                offsets_[c] = crate_.offset(detector_.map[c].slot, detector_.map[c].channel);
            }
        }
    }

    [[nodiscard]] std::unique_ptr<Source> open(const Settings& settings, const Acquisition& acquisition) override {
        SourceInfo info{detector_, detector_.emulated ? "emulator" : "crate", address()};
        info.offsetSets = offsetSets_;
        if (acquisition.trigger == Acquisition::Trigger::AsSet) {
            return openCrateSource(settings, acquisition, where_, crate_, std::move(info));
        }
        return std::make_unique<CaptureSource>(capture_, setupOf(settings), acquisition, std::move(info),
                                               [this](bool on) { switchLaser(on); });
    }

    void release() override {
        capture_.disconnect();
        crate_.forgetPacketIds();
    }

    [[nodiscard]] std::string problemOf(std::uint32_t channel) const override {
        const auto found = boardProblems_.find(detector_.map.at(channel).slot);
        return found != boardProblems_.end() ? found->second : "";
    }

    [[nodiscard]] std::string inputOf(std::uint32_t channel) const override {
        const wire::Cable& cable = detector_.map.at(channel);
        const auto serial = serials_.find(cable.slot);
        return serial == serials_.end() ? "" : inputName(serial->second, cable.channel);
    }

    unsigned countRegisterErrors(std::uint32_t channel) override {
        using wire::wfd5::channel_register::kTag;
        const unsigned chip = detector_.map.at(channel).channel;
        utca::Board& board = crate_.board(detector_.map[channel].slot);
        const std::uint32_t delay = board.read("trigger_delay");
        const std::uint32_t tag = board.readChannel(chip, kTag);
        unsigned errors = 0;
        for (const std::uint32_t pattern : {0x555U, 0xAAAU, 0xFFFU, 0U}) {
            board.write("trigger_delay", pattern);
            board.writeChannel(chip, kTag, pattern);
            errors += (board.read("trigger_delay") != pattern ? 1U : 0U) +
                      (board.readChannel(chip, kTag) != pattern ? 1U : 0U);
        }
        board.write("trigger_delay", delay);
        board.writeChannel(chip, kTag, tag);
        return errors;
    }

    [[nodiscard]] OffsetCodes offsets() const override { return offsets_; }

    void setOffsets(const OffsetCodes& codes) override {
        std::map<unsigned, std::map<unsigned, std::uint16_t>> changed;
        for (const auto& [c, code] : codes) {
            if (const auto own = offsets_.find(c);
                own != offsets_.end() && std::exchange(own->second, code) != code) {
                changed[detector_.map[c].slot][detector_.map[c].channel] = code;
            }
        }
        for (const auto& [slot, board] : changed) {
            crate_.setOffsets(slot, board);
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(changed.empty() ? 0 : 5));  // for the DACs to settle
    }

private:
    /// Notes the boards that cannot be used, and returns the cables of the others.
    wire::ChannelMap findBoards() {
        wire::ChannelMap usable;
        for (const wire::Cable& cable : detector_.map) {
            const auto [entry, isNew] = boardProblems_.try_emplace(cable.slot);
            try {
                if (isNew) {
                    crate_.requireFirmware(cable.slot);
                }
            } catch (const DeviceError& error) {
                entry->second = error.what();
            }
            if (entry->second.empty()) {
                usable.push_back(cable);
            }
        }
        if (usable.empty()) {
            throw DeviceError(boardProblems_.at(detector_.map.front().slot));
        }
        return usable;
    }

    [[nodiscard]] utca::CrateSetup setupOf(const Settings& settings) const {
        return crateSetupOf(settings.crate, settings.trigger, usable_);
    }

    /// Emulated crates that share a timing system get laser triggers only while they ask for them. Other crates do
    /// not answer this request.
    void switchLaser(bool on) {
        if (sharesTiming_.value_or(detector_.emulated && !where_.ownEmulator)) {
            const bool answered = plugInto(where_.address.amc13)(fmt::format("triggers {}", on ? UINT64_MAX : 0));
            sharesTiming_ = answered || !on;
        }
    }

    Settings settings_;
    Use use_;
    CrateAtHand where_;
    utca::Crate crate_;
    Detector detector_;
    std::map<unsigned, std::string> boardProblems_;  ///< by slot
    wire::ChannelMap usable_;
    utca::Capture capture_;
    std::map<unsigned, std::uint32_t> serials_;  ///< by slot
    OffsetCodes offsets_;
    std::vector<std::int64_t> offsetSets_;
    std::optional<bool> sharesTiming_;
};

RecordShape utcaShapeOf(const Settings& settings) {
    const bool frontPanel = settings.trigger.source == utca::TriggerSource::FrontPanel;
    const utca::CrateSetup setup = crateSetupOf(settings.crate, settings.trigger);
    if (settings.crate.isTracker()) {
        return {.map = channelMapOf(settings.crate)};
    }
    return {setup.map, frontPanel ? settings.crate.frontPanelSamples : settings.crate.samples,
            wire::wfd5::kSampleNs};
}

std::unique_ptr<Digitizer> openUtca(const Settings& settings, Digitizer::Use use,
                                    std::function<void()> whileWaiting) {
    if (settings.crate.isTracker()) {
        return openTrackerCrate(settings, use, std::move(whileWaiting));
    }
    return std::make_unique<UtcaDigitizer>(settings, use, std::move(whileWaiting));
}

std::optional<DeviceName> utcaDeviceOf(const Settings& settings) {
    if (settings.crate.amc13.empty()) {
        return std::nullopt;
    }
    const ip::Endpoint address = ip::Endpoint::parse(settings.crate.amc13, wire::ipbus::kPort);
    return DeviceName{"crate " + address.resolved().text(), "the crate at " + address.text()};
}

const bool utcaIsRegistered =
    registerDigitizer({.name = "utca",
                       .shapeOf = utcaShapeOf,
                       .open = openUtca,
                       .deviceOf = utcaDeviceOf,
                       .inspect = inspectCrate,
                       .openGroup = openCrateGroup,
                       .examine = examineCrates,
                       .summary = "a µTCA crate with a calorimeter in a muon storage ring",
                       .clockBits = wire::wfd5::kClockBits});

}  // namespace
}  // namespace beambench::bench
