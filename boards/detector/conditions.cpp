#include "boards/detector/conditions.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "drivers/wire/number.hpp"

namespace beambench::emulator {

bool Conditions::apply(std::string_view line) {
    const std::string_view name = line.substr(0, line.find(' '));
    std::vector<double> values;
    for (std::size_t at = name.size(); at < line.size(); at = line.find(' ', at + 1)) {
        const std::string_view rest = line.substr(at + 1);
        values.push_back(wire::parseNumber<double>(rest.substr(0, rest.find(' '))).value_or(NAN));
    }
    if (!std::ranges::all_of(values, [](double value) { return std::abs(value) < 1e15; })) {
        return false;
    }
    const auto only = values.empty() ? std::nullopt : std::optional(values.front());
    if (name == "pulser" && values.size() == 3 && values[2] >= 1) {
        pulserVolts = values[0];
        pulserWidthNs = values[1];
        pulserPeriodNs = values[2];
    } else if ((name == "bias" || name == "celsius") && values.size() <= 1) {
        (name == "bias" ? biasVolts : celsius) = only;
    } else if (name == "beam" && values.size() == 1) {
        beam = values[0] != 0;
    } else if (name == "energy" && values.size() <= 1 && only.value_or(0) >= 0) {
        testBeamMev = only;
    } else if ((name == "stage_x" || name == "stage_y") && values.size() == 1) {
        (name == "stage_x" ? stageXMm : stageYMm) = values[0];
    } else if (name == "cable" && values.size() <= 1 && only.value_or(0) >= 0) {
        pulserCable = only ? std::optional(static_cast<std::size_t>(*only)) : std::nullopt;
    } else {
        return false;
    }
    return true;
}

}  // namespace beambench::emulator
