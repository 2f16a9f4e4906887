#include "bench/digitizers/utca/tracker_crate.hpp"

#include "bench/digitizers/utca/capture_source.hpp"
#include "bench/digitizers/utca/crate_source.hpp"
#include "bench/settings/derived.hpp"
#include "drivers/wire/fc7.hpp"

namespace beambench::bench {
namespace {

class TrackerCrate final : public Digitizer {
public:
    TrackerCrate(const Settings& settings, Use use, std::function<void()> whileWaiting)
        : use_(use),
          where_(settings),
          crate_(where_.address, retryPolicyOf(settings.crate)),
          detector_{.map = channelMapOf(settings.crate),
                    .emulated = crate_.isEmulated(),
                    .sampleNs = wire::fc7::kStepNs},
          capture_(crate_, where_.address.link, std::chrono::duration<double>(settings.procedure.patienceSeconds),
                   std::move(whileWaiting)) {
        const utca::CrateSetup setup = crateSetupOf(settings.crate, settings.trigger);
        requireRoomBetweenTriggers(setup, settings.trigger.pattern);
        crate_.requireBoards(setup);
    }

    [[nodiscard]] const Detector& detector() const override { return detector_; }
    [[nodiscard]] std::string address() const override { return where_.address.amc13.text(); }
    [[nodiscard]] std::vector<LabPlug> labPlugs() const override {
        return plugsOfCrate(where_, detector_.emulated, use_);
    }

    [[nodiscard]] std::unique_ptr<Source> open(const Settings& settings, const Acquisition& acquisition) override {
        SourceInfo info{detector_, detector_.emulated ? "emulator" : "crate", address()};
        if (acquisition.trigger == Acquisition::Trigger::Laser) {
            throw NotAvailable("a tracker has no laser");
        }
        if (acquisition.trigger == Acquisition::Trigger::AsSet) {
            return openCrateSource(settings, acquisition, where_, crate_, std::move(info));
        }
        return std::make_unique<CaptureSource>(capture_, crateSetupOf(settings.crate, settings.trigger),
                                               acquisition, std::move(info), nullptr);
    }

    void release() override {
        capture_.disconnect();
        crate_.forgetPacketIds();
    }

private:
    Use use_;
    CrateAtHand where_;
    utca::Crate crate_;
    Detector detector_;
    utca::Capture capture_;
};

}  // namespace

std::unique_ptr<Digitizer> openTrackerCrate(const Settings& settings, Digitizer::Use use,
                                            std::function<void()> whileWaiting) {
    return std::make_unique<TrackerCrate>(settings, use, std::move(whileWaiting));
}

}  // namespace beambench::bench
