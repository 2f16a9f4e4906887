// PSI's DRS4 evaluation board, as a kind of digitizer.

#include <fmt/core.h>

#include "bench/digitizers/benchtop/benchtop_kind.hpp"
#include "bench/digitizers/benchtop/benchtop_settings.hpp"
#include "boards/benchtop/drs4/drs4_model.hpp"
#include "drivers/benchtop/drs4/board.hpp"
#include "drivers/benchtop/drs4/usb_port.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::bench {
namespace {

struct Drs4Settings {
    static constexpr std::string_view kName = "drs4";

    double rate = 0;
    double centreMv = -1;
    double delayNs = -1;

    std::vector<Field> fields() {
        return {
            {"rate_gs", &rate,
             "The DRS4 board's sampling rate, from 0.7 to 5.12 thousand million samples a second (GS/s). It takes "
             "the nearest that it has. With 0 it is the rate at which the board was calibrated",
             0, 5.12},
            {"centre_mv", &centreMv,
             "The middle of the DRS4 board's input range, which is 1 V wide, from 0 to 500 mV. With -1 it is the "
             "range in which the board was calibrated",
             -1, 500},
            {"delay_ns", &delayNs,
             "How long the DRS4 board goes on sampling after a trigger, in ns. With -1 the trigger is in the "
             "middle of the record",
             -1, 1700},
        };
    }
};

benchtop::Drs4Request requestOf(const Settings& settings) {
    constexpr double kLowestRate = 0.7;
    const Drs4Settings own = settings.sections.get<Drs4Settings>();
    if (own.rate > 0 && own.rate < kLowestRate) {
        throw InputError(
            fmt::format("drs4.rate_gs is {}, but the board's lowest rate is {}", own.rate, kLowestRate));
    }
    const auto given = [](double value, bool isGiven) { return isGiven ? std::optional(value) : std::nullopt; };
    return {std::chrono::milliseconds(settings.digitizer.timeoutMs), given(own.rate, own.rate > 0),
            given(own.centreMv, own.centreMv >= 0), given(own.delayNs, own.delayNs >= 0),
            expectsFallingPulses(settings)};
}

/// The serial number in an address, which is "usb" or "usb:SERIAL". The board's USB numbers may follow "usb", as
/// for other devices.
std::optional<unsigned> serialIn(const std::string& address) {
    constexpr std::string_view kWithNumbers = "usb:04b4:1175";
    const std::string_view rest = std::string_view(address).substr(
        std::min(address.starts_with(kWithNumbers) ? kWithNumbers.size() : 3, address.size()));
    const std::optional<unsigned> serial =
        rest.starts_with(':') ? wire::parseNumber<unsigned>(rest.substr(1)) : std::nullopt;
    if (!address.starts_with("usb") || (!rest.empty() && !serial)) {
        throw InputError(fmt::format(
            "'{}' is not a DRS4 board's address: write usb, or usb:SERIAL if there are several", address));
    }
    return serial;
}

BenchtopAccess reachDrs4(const Settings& settings) {
    if (!wantsEmulator(settings)) {
        return {settings.digitizer.address, [serial = serialIn(settings.digitizer.address)](const Settings& now) {
                    const benchtop::Drs4Request request = requestOf(now);
                    return benchtop::connectToDrs4(benchtop::openDrs4OnUsb(serial, request.timeout), request);
                }};
    }
    const std::shared_ptr<emulator::Inputs> inputs = emulatedInputsFor(settings);
    const auto board = std::make_shared<emulator::Drs4Model>(*inputs);
    return {"usb", [inputs, board](const Settings& now) { return benchtop::connectToDrs4(board, requestOf(now)); },
            plugsInto(inputs)};
}

DigitizerKind drs4Kind() {
    DigitizerKind kind{
        .name = "drs4", .summary = "a DRS4 evaluation board", .speedSettings = {"drs4.rate_gs=5.12"}};
    kind.shapeOf = [](const Settings& settings) {
        return benchtopShapeOf(settings, wire::drs4::kCells, 1 / requestOf(settings).rate.value_or(5.12));
    };
    // USB itself keeps a second program away from a board, however its address is written.
    kind.deviceOf = [](const Settings& settings) -> std::optional<DeviceName> {
        if (wantsEmulator(settings)) {
            return std::nullopt;
        }
        return DeviceName{fmt::format("drs4 {}", serialIn(settings.digitizer.address).value_or(0)),
                          "the DRS4 board at " + settings.digitizer.address};
    };
    kind.inspect = [](const Settings& settings, const std::string& /*address*/) {
        return inspectorThatSays(wantsEmulator(settings));
    };
    kind.findPlugged = [] {
        std::vector<PluggedDigitizer> all;
        for (const benchtop::PluggedDrs4& own : benchtop::findDrs4Boards(std::chrono::seconds(1))) {
            all.push_back({own.serial ? fmt::format("usb:{}", *own.serial) : "usb", own.problem});
        }
        return all;
    };
    return asBenchtopKind(std::move(kind), reachDrs4);
}

const bool drs4IsRegistered = registerSection<Drs4Settings>() && registerDigitizer(drs4Kind());

}  // namespace
}  // namespace beambench::bench
