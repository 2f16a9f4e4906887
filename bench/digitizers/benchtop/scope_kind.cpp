#include "bench/digitizers/benchtop/scope_kind.hpp"

#include <algorithm>

#include "bench/digitizers/benchtop/benchtop_kind.hpp"
#include "bench/digitizers/benchtop/benchtop_settings.hpp"

namespace beambench::bench {
namespace {

struct ScopeSettings : benchtop::Knobs {
    static constexpr std::string_view kName = "scope";

    std::vector<Field> fields() {
        return {
            {"mv_per_division", &mvPerDivision,
             "An oscilloscope's vertical scale in mV for each division of its screen: one value, or one for each "
             "input that is read. If the list is empty, it keeps its own",
             1e-3, 1e6},
            {"centre_mv", &centreMv,
             "The voltage in mV at the middle of an oscilloscope's screen: one value, or one for each input that "
             "is read. If the list is empty, it keeps its own",
             -1e6, 1e6},
            {"ns_per_division", &nsPerDivision,
             "An oscilloscope's time scale in ns for each division of its screen. With 0 it keeps its own", 0,
             1e9},
        };
    }
};

const bool scopeSettingsAreRegistered = registerSection<ScopeSettings>();

struct EmulatedScope {
    EmulatedScope(const ScopeMaker& maker, const Settings& settings, const std::string& host, std::uint16_t port)
        : inputs(emulatedInputsFor(settings)), server(host, port, maker.emulate(*inputs)) {}

    std::shared_ptr<emulator::Inputs> inputs;
    emulator::LineServer server;
};

instruments::Address addressOf(const ScopeMaker& maker, const std::string& text) {
    return instruments::parseAddress(text, {.tcp = maker.port});
}

BenchtopAccess reachScope(const ScopeMaker& maker, const Settings& settings) {
    const auto emulated =
        wantsEmulator(settings) ? std::make_shared<EmulatedScope>(maker, settings, "127.0.0.1", 0) : nullptr;
    const std::string address = emulated ? emulated->server.address() : settings.digitizer.address;
    return {address,
            [maker, emulated, parsed = addressOf(maker, address)](const Settings& now) {
                const ScopeSettings own = now.sections.get<ScopeSettings>();
                return maker.connect({parsed, std::chrono::milliseconds(now.digitizer.timeoutMs),
                                      static_cast<const benchtop::Knobs&>(own)},
                                     now);
            },
            plugsInto(emulated ? emulated->inputs : nullptr)};
}

/// Only the oscilloscope knows its records, so these are typical ones.
RecordShape typicalShapeOf(const Settings& settings) {
    constexpr std::uint32_t kSamples = 2500;
    const double set = settings.sections.get<ScopeSettings>().nsPerDivision;
    RecordShape shape = benchtopShapeOf(settings, kSamples, 10 * (set > 0 ? set : 100) / kSamples);
    shape.isGuessed = settings.digitizer.inputs.empty() && settings.crate.channelMap.empty() &&
                      !settings.digitizer.address.empty();
    return shape;
}

/// Asking a real oscilloscope could disturb a run, so only one on this computer is asked.
bool isEmulatedScope(const ScopeMaker& maker, const Settings& settings) {
    return wantsEmulator(settings) ||
           (instruments::canonicalName(addressOf(maker, settings.digitizer.address)).starts_with("tcp:127.") &&
            reachScope(maker, settings).connect(settings)->isEmulated());
}

std::vector<PluggedDigitizer> pluggedScopes(const ScopeMaker& maker) {
    std::vector<PluggedDigitizer> all;
    for (const instruments::UsbInstrument& found : instruments::findUsbInstruments()) {
        if (maker.isOnUsb(found)) {
            all.push_back({found.address, found.accessible
                                              ? ""
                                              : "install the udev rule 70-beambench.rules, and plug it in again"});
        }
    }
    return all;
}

}  // namespace

bool registerScope(const ScopeMaker& maker) {
    DigitizerKind kind{.name = maker.name,
                       .shapeOf = typicalShapeOf,
                       .summary = maker.summary,
                       .speedSettings = maker.speedSettings};
    kind.deviceOf = [maker](const Settings& settings) -> std::optional<DeviceName> {
        if (wantsEmulator(settings)) {
            return std::nullopt;
        }
        return DeviceName{instruments::canonicalName(addressOf(maker, settings.digitizer.address)),
                          "the oscilloscope at " + settings.digitizer.address};
    };
    kind.inspect = [maker](const Settings& settings, const std::string& /*address*/) {
        return inspectorThatSays(isEmulatedScope(maker, settings));
    };
    kind.findPlugged = [maker] { return pluggedScopes(maker); };
    kind.serve = [maker](const Settings& settings, std::optional<std::uint16_t> port, const auto& meanwhile) {
        const EmulatedScope scope(maker, settings, settings.emulator.host, port.value_or(maker.port));
        meanwhile(scope.server.address());
    };
    return registerDigitizer(asBenchtopKind(std::move(kind), std::bind_front(reachScope, maker)));
}

}  // namespace beambench::bench
