#include "bench/digitizers/benchtop/benchtop_kind.hpp"

#include <fmt/core.h>

#include "bench/digitizers/benchtop/benchtop_settings.hpp"
#include "bench/digitizers/benchtop/benchtop_source.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench {
namespace {

/// Each source has a connection of its own, which is set up for its settings. So the device is free between them.
class BenchtopDigitizer final : public Digitizer {
public:
    BenchtopDigitizer(BenchtopAccess access, const Settings& settings, Use use, std::function<void()> whileWaiting)
        : access_(std::move(access)),
          first_(std::make_unique<BenchtopConnection>(access_, settings, whileWaiting)),
          detector_(static_cast<const Detector&>(first_->info())),
          // A run's source is read by another thread, and is ended by stop().
          whileWaiting_(use == Use::Test ? std::move(whileWaiting) : [] {}) {
        for (const std::string& warning : first_->warnings()) {
            logWarning(warning);
        }
        if (use == Use::Test) {
            first_.reset();
        }
    }

    [[nodiscard]] const Detector& detector() const override { return detector_; }
    [[nodiscard]] std::string address() const override { return access_.address; }
    [[nodiscard]] std::vector<LabPlug> labPlugs() const override { return access_.labPlugs; }

    [[nodiscard]] std::unique_ptr<Source> open(const Settings& settings, const Acquisition& acquisition) override {
        std::unique_ptr<BenchtopConnection> connection =
            first_ ? std::move(first_) : std::make_unique<BenchtopConnection>(access_, settings, whileWaiting_);
        if (connection->info().map != detector_.map) {
            throw InputError("the digitizer's inputs have changed since the procedure began");
        }
        return openBenchtopSource(std::move(connection), settings, acquisition, whileWaiting_);
    }

private:
    BenchtopAccess access_;
    std::unique_ptr<BenchtopConnection> first_;
    Detector detector_;
    std::function<void()> whileWaiting_;
};

Finding identify(const Settings& settings, const ReachBenchtop& reach) {
    std::ignore = wishesOf(settings.digitizer);
    if (wantsEmulator(settings)) {
        return {.found = "digitizer.address is empty, so a run starts an emulator"};
    }
    try {
        const std::vector<Claim> claims = claimCrates({&settings, 1}, {CrateRight::Control});
        return {.found = fmt::format("{}; chosen by --set digitizer.kind={} --set digitizer.address={}",
                                     reach(settings).connect(settings)->identity(), settings.digitizer.kind,
                                     settings.digitizer.address)};
    } catch (const DeviceBusy& busy) {
        return {.verdict = Finding::Verdict::Note, .found = busy.what()};
    } catch (const DeviceError& error) {
        return findingOf(false, Finding::Verdict::Problem,
                         fmt::format("{}: {}", settings.digitizer.address, error.what()),
                         "check its power, its cable, digitizer.kind and digitizer.address");
    }
}

}  // namespace

DigitizerKind asBenchtopKind(DigitizerKind kind, const ReachBenchtop& reach) {
    kind.open = [reach](const Settings& settings, Digitizer::Use use, std::function<void()> whileWaiting) {
        return std::make_unique<BenchtopDigitizer>(reach(settings), settings, use, std::move(whileWaiting));
    };
    kind.examine = [reach](const Settings& settings) {
        Finding finding = attemptCheck([&] { return identify(settings, reach); });
        finding.subject = "digitizer";
        return std::vector{finding};
    };
    return kind;
}

}  // namespace beambench::bench
