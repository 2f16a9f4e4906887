// A user's own digitizer, written in Python, as a kind of digitizer.

#include <fmt/core.h>

#include "bench/digitizers/benchtop/benchtop_settings.hpp"
#include "bench/digitizers/python/python_source.hpp"
#include "bench/settings/derived.hpp"
#include "boards/instruments/line_server.hpp"

namespace beambench::bench {
namespace {

const std::string& pythonAddressIn(const Settings& settings) {
    if (settings.digitizer.address.empty()) {
        throw InputError(
            "digitizer.kind is python, which has no emulator: give the digitizer.address that beambench.serve() "
            "prints, or pass the digitizer to beambench.Bench()");
    }
    return settings.digitizer.address;
}

std::string identityOfPythonDigitizer(const Settings& settings) {
    return instruments::PythonDevice(pythonAddressIn(settings),
                                     std::chrono::milliseconds(settings.digitizer.timeoutMs))
        .identity();
}

class PythonDigitizer final : public Digitizer {
public:
    PythonDigitizer(const Settings& settings, Use use, std::function<void()> whileWaiting)
        : address_(pythonAddressIn(settings)),
          whileWaiting_(std::move(whileWaiting)),
          first_(std::make_unique<PythonSource>(settings, whileWaiting_)),
          detector_(static_cast<const Detector&>(first_->info())) {
        if (use == Use::Test) {
            first_.reset();
        } else {
            whileWaiting_ = [] {};  // a run's source is read by another thread, and is ended by stop()
        }
    }

    [[nodiscard]] const Detector& detector() const override { return detector_; }
    [[nodiscard]] std::string address() const override { return address_; }

    [[nodiscard]] std::unique_ptr<Source> open(const Settings& settings, const Acquisition& acquisition) override {
        if (acquisition.trigger != Acquisition::Trigger::AsSet) {
            throw NotAvailable("the bench cannot trigger a digitizer that is written in Python");
        }
        std::unique_ptr<PythonSource> source =
            first_ ? std::move(first_) : std::make_unique<PythonSource>(settings, whileWaiting_);
        if (source->info().map != detector_.map) {
            throw InputError("the digitizer's channels have changed since the procedure began");
        }
        source->aimAt(acquisition, whileWaiting_);
        return source;
    }

private:
    std::string address_;
    std::function<void()> whileWaiting_;
    std::unique_ptr<PythonSource> first_;
    Detector detector_;
};

DigitizerKind pythonKind() {
    DigitizerKind kind{.name = "python", .summary = "your own digitizer, written in Python", .hasEmulator = false};
    // Only its events show its records, so these are typical ones.
    kind.shapeOf = [](const Settings& settings) {
        constexpr std::uint32_t kSamples = 1024;
        const bool hasMap = !settings.crate.channelMap.empty();
        return RecordShape{hasMap ? channelMapOf(settings.crate) : wire::mapWithoutSlots(1), kSamples, 1,
                           settings.digitizer.kind, !hasMap};
    };
    kind.open = [](const Settings& settings, Digitizer::Use use, std::function<void()> whileWaiting) {
        return std::make_unique<PythonDigitizer>(settings, use, std::move(whileWaiting));
    };
    kind.deviceOf = [](const Settings& settings) -> std::optional<DeviceName> {
        const std::string& address = pythonAddressIn(settings);
        return DeviceName{"python " + instruments::canonicalName(instruments::parseAddress(address)),
                          "the digitizer at " + address};
    };
    kind.inspect = [](const Settings& settings, const std::string& /*address*/) {
        return inspectorThatSays(identityOfPythonDigitizer(settings).find(emulator::kEmulatedSerial) !=
                                 std::string::npos);
    };
    kind.examine = [](const Settings& settings) {
        Finding finding = attemptCheck([&] { return Finding{.found = identityOfPythonDigitizer(settings)}; });
        finding.subject = "digitizer";
        return std::vector{finding};
    };
    return kind;
}

const bool pythonIsRegistered = registerDigitizer(pythonKind());

}  // namespace
}  // namespace beambench::bench
