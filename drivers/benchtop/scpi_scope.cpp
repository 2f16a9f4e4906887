#include "drivers/benchtop/scpi_scope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "beambench/calo.hpp"
#include "beambench/errors.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::benchtop {

ScpiScope::ScpiScope(const ScopeRequest& request, const std::vector<std::string_view>& makers,
                     bool offsetRaisesTrace)
    : Scope(plainConnection(request), request.knobs, makers), offsetRaisesTrace_(offsetRaisesTrace) {}

void ScpiScope::prepare() {
    send(":STOP");
}

std::string ScpiScope::commandFor(const Change& change) {
    using enum Change::What;
    switch (change.what) {
        case On:
            return fmt::format(":CHAN{}:DISP ON", change.input);
        case VoltsPerDivision:
            return fmt::format(":CHAN{}:SCAL {:.6g}", change.input, change.value);
        case CentreVolts:
            return fmt::format(":CHAN{}:OFFS {:.6g}", change.input,
                               offsetRaisesTrace_ ? -change.value : change.value);
        case SecondsPerDivision:
            return fmt::format(":TIM:SCAL {:.6g}", change.value);
        case Source:
            return fmt::format(":TRIG:MODE EDGE;:TRIG:EDGE:SOUR {}",
                               change.input == kExternal ? "EXT" : fmt::format("CHAN{}", change.input));
        case LevelVolts:
            return fmt::format(":TRIG:EDGE:LEV {:.6g}", change.value);
        default:
            return fmt::format(":TRIG:EDGE:SLOP {}", change.value != 0 ? "NEG" : "POS");
    }
}

std::string ScpiScope::refusal() {
    std::string entry = ask(":SYST:ERR?");
    if (wire::parseSigned<int>(std::string_view(entry).substr(0, entry.find(','))) == 0) {
        return "";
    }
    send("*CLS");
    return entry;
}

std::string ScpiScope::queryIsOn(unsigned input) const {
    return fmt::format(":CHAN{}:DISP?", input);
}

std::vector<std::string> ScpiScope::commandsForPresentTrigger() {
    return {":TRIG:EDGE:SOUR " + ask(":TRIG:EDGE:SOUR?"), ":TRIG:MODE " + ask(":TRIG:MODE?")};
}

std::vector<std::string> ScpiScope::panelQueries() {
    std::vector<std::string> all{":TIM:SCAL", ":TRIG:EDGE:SOUR", ":TRIG:EDGE:SLOP", ":TRIG:EDGE:LEV"};
    for (const unsigned input : inputs()) {
        for (const char* name : {"SCAL", "OFFS", "COUP", "PROB"}) {
            all.push_back(fmt::format(":CHAN{}:{}", input, name));
        }
    }
    all.insert(all.end(), {":TRIG:MODE", ":ACQ:TYPE"});
    return all;
}

bool ScpiScope::disarm() {
    send(":STOP");
    return false;
}

ScpiScope::Preamble ScpiScope::readPreamble() {
    const std::string reply = ask(":WAV:PRE?");
    std::array<double, 10> numbers{};
    std::string_view rest = reply;
    for (double& number : numbers) {
        const std::string_view part = rest.substr(0, rest.find(','));
        number = wire::parseSigned<double>(part).value_or(NAN);
        rest.remove_prefix(std::min(part.size() + 1, rest.size()));
    }
    const auto [format, type, points, averages, xStep, xOrigin, xReference, yStep, yOrigin, yReference] = numbers;
    if (!std::ranges::all_of(numbers, [](double own) { return std::isfinite(own); }) || points < 1 || xStep <= 0 ||
        yStep <= 0) {
        throw DeviceError(fmt::format("it describes its waveform as '{:.120}', which makes no sense", reply));
    }
    if (points * static_cast<double>(inputs().size()) > calo::kMaxFillSamples) {
        throw InputError(fmt::format(
            "the oscilloscope's records have {} samples for each input, and an event may have {} in all", points,
            calo::kMaxFillSamples));
    }
    return {static_cast<std::uint32_t>(points), xStep, xOrigin, xReference, yStep, yOrigin, yReference};
}

void ScpiScope::fetch(Records& into) {
    constexpr int kMiddleCode = 128;
    into.format = {.bits = 8};
    into.samples.clear();
    for (const unsigned input : inputs()) {
        send(fmt::format(":WAV:SOUR CHAN{}", input));
        chooseWholeRecord();
        send(":WAV:FORM BYTE");
        const Preamble preamble = readPreamble();
        const std::string codes = readCodes(preamble.points);
        if (codes.size() != preamble.points ||
            (input != inputs().front() && preamble.points != into.format.samples)) {
            throw DeviceError(fmt::format("it sent {} samples of input {}, and not {}", codes.size(), input,
                                          input != inputs().front() ? into.format.samples : preamble.points));
        }
        into.format.samples = preamble.points;
        into.format.sampleNs = 1e9 * preamble.xIncrement;
        into.format.triggerNs = 1e9 * ((preamble.xReference * preamble.xIncrement) - preamble.xOrigin);
        into.format.inputs.push_back(
            {input, 1000 * preamble.yIncrement, 1000 * voltsOfCode(preamble, kMiddleCode)});
        into.samples.resize(into.samples.size() + codes.size());
        std::ranges::transform(codes, into.samples.end() - std::ssize(codes),
                               [](unsigned char code) { return static_cast<std::int16_t>(code - kMiddleCode); });
    }
}

}  // namespace beambench::benchtop
