#include "drivers/instruments/python_device.hpp"

#include <fmt/core.h>

#include <cmath>

#include "beambench/calo.hpp"
#include "beambench/errors.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::instruments {
namespace {

constexpr std::string_view kDone = "OK";

std::string greetPythonDevice(Transport& transport) {
    transport.write("*IDN?\n");
    std::string identity = readLine(transport);
    if (!identity.starts_with("beambench,Python device,")) {
        throw DeviceError(fmt::format(
            "the instrument there is '{:.80}', and not a device of beambench's Python package", identity));
    }
    return identity;
}

/// What follows the first word.
std::string_view afterWord(std::string_view text) {
    const std::size_t space = text.find(' ');
    return space == std::string_view::npos ? "" : text.substr(space + 1);
}

}  // namespace

std::map<std::string, double> parseNamedNumbers(std::string_view text) {
    constexpr std::size_t kMost = 1000;
    constexpr std::size_t kLongestName = 64;
    std::map<std::string, double> values;
    while (!text.empty()) {
        const std::string_view pair = text.substr(0, text.find(','));
        const std::string_view name = pair.substr(0, pair.find('='));
        const double value =
            wire::parseNumber<double>(pair.substr(std::min(name.size() + 1, pair.size()))).value_or(NAN);
        if (!std::isfinite(value) || name.size() > kLongestName ||
            name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string_view::npos) {
            throw DeviceError(
                fmt::format("it sends '{:.100}', and not a finite number with a name of up to {} small letters, "
                            "digits and '_'",
                            pair, kLongestName));
        }
        if (values.size() == kMost) {
            throw DeviceError(fmt::format("it sends more than {} values", kMost));
        }
        values[std::string(name)] = value;
        text.remove_prefix(std::min(pair.size() + 1, text.size()));
    }
    return values;
}

PythonDevice::Format parseEventFormat(std::string_view text) {
    constexpr std::size_t kLongestUnit = 32;
    constexpr double kMostSamples = 1 << 26;
    const std::map<std::string, double> values = parseNamedNumbers(text.substr(0, text.find(' ')));
    const auto within = [&](const char* name, double least, double most) {
        const auto found = values.find(name);
        if (found == values.end() || found->second < least || found->second > most) {
            throw DeviceError(fmt::format("an event's {} must be from {} to {}", name, least, most));
        }
        return found->second;
    };
    PythonDevice::Format format;
    format.channels = static_cast<std::uint32_t>(within("channels", 1, calo::kMaxChannels));
    format.samples = static_cast<std::uint32_t>(within("samples", 1, std::floor(kMostSamples / format.channels)));
    format.sampleNs = within("sample_ns", 1e-6, 1e12);
    format.bits = static_cast<std::uint32_t>(within("bits", 1, 16));
    format.isUnsigned = within("unsigned", 0, 1) != 0;
    format.step = within("step", 1e-30, 1e30);
    format.zero = within("zero", -1e30, 1e30);
    format.unit = afterWord(text).substr(0, kLongestUnit);
    return format;
}

PythonDevice::PythonDevice(std::string address, std::chrono::milliseconds timeout)
    : timeout_(timeout), link_(std::move(address), {}, timeout, greetPythonDevice) {}

void PythonDevice::check(const std::string& reply) const {
    if (reply.starts_with("ERROR")) {
        throw DeviceError(fmt::format("{:.500}", afterWord(reply)));
    }
    const std::string_view word = std::string_view(reply).substr(0, reply.find(' '));
    if (word != kDone && word != "BUSY" && word != "QUIET" && word != "END") {
        throw DeviceError(fmt::format("{} answers '{:.80}', which is not understood", link_.address(), reply));
    }
}

std::string PythonDevice::ask(const std::string& request) {
    std::string reply;
    link_.talk(request, [&](Transport& transport) {
        transport.write(request + '\n');
        reply = readLine(transport);
    });
    check(reply);
    return reply;
}

std::map<std::string, double> PythonDevice::read() {
    // The server gives up a little sooner than we do, so that it can say why.
    return parseNamedNumbers(afterWord(ask(fmt::format("READ? {}", timeout_.count() * 4 / 5))));
}

void PythonDevice::beginSetting(double value) {
    std::ignore = ask(fmt::format("SET {}", value));
}

bool PythonDevice::isSet() {
    return ask("SET?") == kDone;
}

void PythonDevice::startEvents() {
    std::ignore = ask("START");
}

PythonDevice::Event PythonDevice::nextEvent() {
    using enum Event::Kind;
    Event event;
    std::string reply;
    link_.talk("the next event", [&](Transport& transport) {
        transport.write("EVENT?\n");
        reply = readLine(transport);
        if (reply.starts_with(kDone)) {
            lostEvent_ = true;
            event.samples = transport.readBlock();
        }
    });
    check(reply);
    if (!reply.starts_with(kDone)) {
        const Event::Kind unlessEnded = reply == "QUIET" ? Quiet : Busy;
        return {reply == "END" ? End : unlessEnded};
    }
    event.format = parseEventFormat(afterWord(reply));
    if (event.samples.size() != sizeof(std::int16_t) * event.format.channels * event.format.samples) {
        throw DeviceError("an event has another number of samples than it states");
    }
    lostEvent_ = false;
    return event;
}

}  // namespace beambench::instruments
