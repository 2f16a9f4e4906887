// The operators of quantised models: ONNX's own two, and those of QONNX, which Brevitas and QKeras are exported
// to. Each does its steps in the order of its own runtime, since a different rounding could change a whole level.

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/operators.hpp"

namespace beambench::inference {
namespace {

/// The scale or the zero point of a quantised tensor: one number, or one for each place along an axis.
Term quantumOf(const Site& site, std::size_t index) {
    const Term own = site.term(index);
    const std::size_t rank = site.term(0).rank();
    if (site.integer("block_size", 0) != 0) {
        throw InputError("it has a scale for each block, which is not supported");
    }
    return sizeOf(own.shape()) == 1 ? own.as({}) : own.along(site.axis(1, rank, rank), rank);
}

Values lowerQuantizeLinear(const Site& site) {
    constexpr std::int64_t kUint8 = 2;
    const std::int64_t code = site.integer("output_dtype", 0);
    const ElementType type = site.hasInput(2) ? site.input(2).type : elementTypeOf(code != 0 ? code : kUint8);
    if (type.kind != NumberType::Integer || type.most > kExactInFloat) {
        throw InputError("it must give integers of 8 or 16 bits");
    }
    const Term steps = (site.term(0) / quantumOf(site, 1)).map(Function::Round);
    return {(site.hasInput(2) ? steps + quantumOf(site, 2) : steps).clipped(type.least, type.most).typed(type)};
}

Values lowerDequantizeLinear(const Site& site) {
    const Term steps = site.hasInput(2) ? site.term(0) - quantumOf(site, 2) : site.term(0);
    return {(steps * quantumOf(site, 1)).typed(site.input(1).type)};
}

/// 1 from 0 on, and -1 below.
Term bipolar(const Term& x) {
    // Adding 0 x keeps NaN.
    return (x.number(0).with(Function::LessOrEqual, x) * 2) - 1 + (x.clipped(-1, 1) * 0);
}

Term roundedAsAsked(const Site& site, const Term& x, const std::string& usual) {
    std::string mode = site.text("rounding_mode", usual);
    std::ranges::transform(mode, mode.begin(), [](unsigned char c) { return std::toupper(c); });
    for (const auto& [name, function] : {std::pair{"ROUND", Function::Round},
                                         {"HALF_EVEN", Function::Round},
                                         {"CEIL", Function::Ceil},
                                         {"FLOOR", Function::Floor},
                                         {"DOWN", Function::Truncate}}) {
        if (mode == name) {
            return x.map(function);
        }
    }
    if (mode != "UP" && mode != "HALF_UP" && mode != "HALF_DOWN") {
        throw InputError(
            "its rounding_mode must be ROUND, HALF_EVEN, CEIL, FLOOR, UP, DOWN, HALF_UP or HALF_DOWN");
    }
    const Term size = x.map(Function::Abs);
    const Term whole = mode == "HALF_UP" ? (size + 0.5).map(Function::Floor)
                                         : (size - (mode == "UP" ? 0 : 0.5)).map(Function::Ceil);
    return whole * x.map(Function::Sign);
}

/// Clips to the integers of that many bits. A narrow range leaves one of them out.
Term withinBits(const Site& site, const Term& x, double bits, bool narrowUsually) {
    const double fewer = site.flag("narrow", narrowUsually) ? 1 : 0;
    const double half = std::exp2(bits - 1);
    return site.flag("signed", true) ? x.clipped(fewer - half, half - 1) : x.clipped(0, (2 * half) - 1 - fewer);
}

/// A zero point of 0 needs no step.
Term plusZeroPoint(const Site& site, const Term& x, const Term& zero, double sign) {
    const std::vector<double>& known = site.build().valuesOf(zero);
    return known == std::vector{0.0} && zero.rank() <= x.rank() ? x : x + (zero * sign);
}

/// Dividing by a power of two is the same as multiplying by its inverse, which is much faster.
Term inLevels(const Site& site) {
    const auto isPowerOfTwo = [](double scale) {
        int exponent = 0;
        return std::frexp(scale, &exponent) == 0.5 && std::abs(exponent) < 100;
    };
    const Term x = site.term(0);
    const Term scale = site.term(1);
    const bool inverts = site.build().isConstant(scale) && std::ranges::all_of(site.known(1), isPowerOfTwo);
    return plusZeroPoint(site, inverts ? x * (x.number(1) / scale) : x / scale, site.term(2), 1);
}

Values lowerQuant(const Site& site) {
    const Term levels = inLevels(site);
    const double bits = site.knownNumber(3);
    const Term whole = bits == 1 && site.flag("signed", true)
                           ? bipolar(levels)
                           : roundedAsAsked(site, withinBits(site, levels, bits, true), "ROUND");
    return {plusZeroPoint(site, whole, site.term(2), -1) * site.term(1)};
}

Values lowerBipolarQuant(const Site& site) {
    return {bipolar(site.term(0)) * site.term(1)};
}

/// The first version is told how many bits to drop. The second has a sixth input, and is told the new scale.
Values lowerTrunc(const Site& site) {
    const Term whole = inLevels(site).map(Function::Round);
    if (!site.hasInput(5)) {
        const Term kept =
            roundedAsAsked(site, whole / std::exp2(site.knownNumber(3) - site.knownNumber(4)), "FLOOR");
        return {plusZeroPoint(site, kept, site.term(2), -1) * site.term(1)};
    }
    const Term dropped = ((site.term(4) / site.term(1)).map(Function::Log) / std::log(2.0)).map(Function::Round);
    const Term factor = whole.number(2).with(Function::Pow, dropped);
    const Term kept = roundedAsAsked(site, withinBits(site, whole / factor, site.knownNumber(5), false), "FLOOR");
    return {plusZeroPoint(site, kept, site.term(2) / factor, -1) * site.term(4)};
}

}  // namespace

Operators quantisedOperators() {
    return {
        {"DequantizeLinear", lowerDequantizeLinear, 3, Flow::Reads},
        {"QuantizeLinear", lowerQuantizeLinear, 3},
        {"qonnx.BipolarQuant", lowerBipolarQuant, 2},
        {"qonnx.IntQuant", lowerQuant, 4},
        {"qonnx.Quant", lowerQuant, 4},
        {"qonnx.Trunc", lowerTrunc, 6},
    };
}

}  // namespace beambench::inference
