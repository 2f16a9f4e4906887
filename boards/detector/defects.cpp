#include "boards/detector/defects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "beambench/errors.hpp"
#include "beambench/names.hpp"
#include "boards/detector/random.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::emulator {
namespace {

using Kind = Defect::Kind;

constexpr std::array<std::string_view, 8> kNames{"dead",     "noisy", "stuck_bit", "swapped",
                                                 "low_gain", "hot",   "crosstalk", "nonlinear"};

bool hasArgument(Kind kind) {
    return kind == Kind::StuckBit || kind == Kind::Swapped;
}

}  // namespace

Defect Defect::parse(std::string_view text, std::size_t channels, unsigned adcBits) {
    std::string_view rest = text;
    const auto next = [&] {
        const std::string_view part = rest.substr(0, rest.find(':'));
        rest.remove_prefix(std::min(part.size() + 1, rest.size()));
        return part;
    };
    const auto* name = findNamed("defect", next(), kNames);
    Defect defect{static_cast<Kind>(name - kNames.begin()),
                  wire::parseNumber<std::size_t>(next()).value_or(SIZE_MAX)};
    defect.argument = hasArgument(defect.kind) ? wire::parseNumber<std::size_t>(next()).value_or(SIZE_MAX) : 0;
    if (!rest.empty() || defect.channel >= channels ||
        defect.argument >= (defect.kind == Kind::StuckBit ? adcBits : channels)) {
        throw InputError(fmt::format(
            "emulator.defects: '{}' is not a defect. Write KIND:CHANNEL (KIND is dead, noisy, low_gain, "
            "hot, crosstalk or nonlinear), stuck_bit:CHANNEL:BIT or swapped:CHANNEL:CHANNEL, for channels 0 to {} "
            "and bits 0 to {}",
            text, channels - 1, adcBits - 1));
    }
    return defect;
}

std::string Defect::text() const {
    return fmt::format("{}:{}{}", kNames.at(static_cast<std::size_t>(kind)), channel,
                       hasArgument(kind) ? fmt::format(":{}", argument) : "");
}

std::vector<Defect> plantDefects(std::uint64_t seed, std::size_t channels, unsigned adcBits) {
    if (channels < 6) {
        throw InputError("emulator.defect_seed needs six channels or more");
    }
    Random random(seed, Purpose::Faults);
    std::vector<std::size_t> order(channels);
    std::iota(order.begin(), order.end(), std::size_t{0});
    for (std::size_t i = channels - 1; i > 0; --i) {
        std::swap(order[i], order[random.bits() % (i + 1)]);
    }
    return {{Kind::Dead, order[0]},
            {Kind::Noisy, order[1]},
            {Kind::StuckBit, order[2], random.bits() % adcBits},
            {Kind::Swapped, order[3], order[4]},
            {Kind::LowGain, order[5]}};
}

}  // namespace beambench::emulator
