// The operators that apply one formula to each number.

#include <algorithm>
#include <numbers>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/operators.hpp"

namespace beambench::inference {
namespace {

template <Function Own>
Values lowerUnary(const Site& site) {
    const bool hasAlpha = Own == Function::LeakyRelu || Own == Function::Elu;
    const Term out = site.term(0).map(Own, hasAlpha ? site.number("alpha", Own == Function::Elu ? 1 : 0.01) : 0);
    return {Own == Function::IsNan ? out.typed(kBool) : out};
}

/// Before opset 7, the second input could begin at any axis of the first.
Term secondOf(const Site& site) {
    Value b = site.input(1);
    if (site.opset() < 7 && site.has("axis")) {
        const std::size_t rank = site.term(0).rank();
        b.shape.resize(std::max(rank - site.axis(0, rank, rank), b.shape.size()), 1);
    }
    return {site.build(), b};
}

template <Function Own>
Values lowerBinary(const Site& site) {
    const Term out = site.term(0).with(Own, secondOf(site));
    const bool truncates = (Own == Function::Div || Own == Function::Pow) && site.input(0).type.isInteger();
    return {truncates ? out.map(Function::Truncate) : out};
}

/// A square or a cube is much faster as a product.
Values lowerPow(const Site& site) {
    const Term x = site.term(0);
    const Value& power = site.input(1);
    const std::vector<double>& known = site.build().valuesOf(power);
    if (known.size() != 1 || power.shape.size() > x.rank() || (known[0] != 2 && known[0] != 3)) {
        return lowerBinary<Function::Pow>(site);
    }
    return {known[0] == 2 ? x * x : x * x * x};
}

template <Function Own, bool Reversed = false>
Values lowerComparison(const Site& site) {
    return {
        (Reversed ? secondOf(site).with(Own, site.term(0)) : site.term(0).with(Own, secondOf(site))).typed(kBool)};
}

template <Function Own>
Term ofAllInputs(const Site& site) {
    Term out = site.term(0);
    for (std::size_t i = 1; i < site.inputs(); ++i) {
        out = out.with(Own, site.term(i));
    }
    return out;
}

template <Function Own>
Values lowerVariadic(const Site& site) {
    return {ofAllInputs<Own>(site)};
}

Values lowerMean(const Site& site) {
    return {ofAllInputs<Function::Add>(site) / static_cast<double>(site.inputs())};
}

/// Without `fmod`, the remainder has the sign of the divisor.
Values lowerMod(const Site& site) {
    const Term rest = site.term(0).with(Function::Remainder, site.term(1));
    return {site.flag("fmod") ? rest : (rest + site.term(1)).with(Function::Remainder, site.term(1))};
}

Values lowerClip(const Site& site) {
    Term out = site.term(0);
    const auto limit = [&](Function function, const std::string& attribute, std::size_t index) {
        if (site.has(attribute) || site.hasInput(index)) {
            out =
                out.with(function, site.has(attribute) ? out.number(site.number(attribute, 0)) : site.term(index));
        }
    };
    limit(Function::Max, "min", 1);
    limit(Function::Min, "max", 2);
    return {out};
}

/// Before opset 7, a list of slopes has one for each channel.
Values lowerPRelu(const Site& site) {
    const Term x = site.term(0);
    const bool byChannel = site.opset() < 7 && site.term(1).rank() == 1 && x.rank() > 2;
    return {x.with(Function::PRelu, byChannel ? site.term(1).along(1, x.rank()) : site.term(1))};
}

Values lowerSelu(const Site& site) {
    return {site.term(0).map(Function::Elu, site.number("alpha", 1.6732631921768188)) *
            site.number("gamma", 1.0507010221481323)};
}

Values lowerCelu(const Site& site) {
    const double alpha = site.number("alpha", 1);
    const Term below = (site.term(0).with(Function::Min, 0) / alpha).map(Function::Exp) - 1;
    const Term above = site.term(0).map(Function::Relu);
    return {above + (below * alpha)};
}

Values lowerGelu(const Site& site) {
    const Term x = site.term(0);
    if (site.text("approximate", "none") != "tanh") {
        return {x.map(Function::Gelu)};
    }
    // (1 + tanh(u)) / 2 is the sigmoid of 2 u.
    return {x * (((x * x * 0.044715) + 1) * x * std::sqrt(8 / std::numbers::pi)).map(Function::Sigmoid)};
}

Values lowerHardSigmoid(const Site& site) {
    return {((site.term(0) * site.number("alpha", 0.2)) + site.number("beta", 0.5)).clipped(0, 1)};
}

Values lowerHardSwish(const Site& site) {
    return {site.term(0) * ((site.term(0) / 6) + 0.5).clipped(0, 1)};
}

Values lowerMish(const Site& site) {
    return {site.term(0) * site.term(0).map(Function::Softplus).map(Function::Tanh)};
}

Values lowerSoftsign(const Site& site) {
    return {site.term(0) / (site.term(0).map(Function::Abs) + 1)};
}

Values lowerThresholdedRelu(const Site& site) {
    const Term x = site.term(0);
    return {x.with(Function::Keep, x.number(site.number("alpha", 1)).with(Function::Less, x))};
}

/// ONNX has no such operator, but Keras writes it for GELU.
Values lowerErfc(const Site& site) {
    return {1 - site.term(0).map(Function::Erf)};
}

Values lowerNeg(const Site& site) {
    return {site.term(0) * -1};
}

Values lowerReciprocal(const Site& site) {
    return {site.term(0).number(1) / site.term(0)};
}

Values lowerNot(const Site& site) {
    return {1 - site.term(0)};
}

Values lowerXor(const Site& site) {
    return {(site.term(0) - secondOf(site)).map(Function::Abs)};
}

Values lowerIsInf(const Site& site) {
    const auto finds = [&](const std::string& attribute, double value) {
        return site.term(0).with(Function::Equal, value) * (site.flag(attribute, true) ? 1 : 0);
    };
    const Term below = finds("detect_negative", -HUGE_VAL);
    return {(below + finds("detect_positive", HUGE_VAL)).typed(kBool)};
}

Values lowerWhere(const Site& site) {
    return {site.term(0).choose(site.term(1), site.term(2)).typed(site.input(1).type)};
}

Values lowerDropout(const Site& site) {
    if (site.hasInput(2) && site.knownNumber(2) != 0 && (!site.hasInput(1) || site.knownNumber(1) != 0)) {
        throw InputError(
            "it drops numbers at random. Export the model in its mode for evaluation, not for training");
    }
    const Term x = site.term(0);
    return site.hasOutput(1) ? Values{x, x.number(1).expanded(x.shape()).typed(kBool)} : Values{x};
}

Values castTo(const Site& site, const ElementType& type) {
    const Function function =
        std::array{Function::Copy, Function::Narrow, Function::Truncate, Function::NonZero}.at(
            static_cast<std::size_t>(type.kind));
    const Term x = site.term(0);
    const bool keeps = function == Function::Copy || (function == Function::Truncate && x.type().isInteger());
    if (keeps && type.name == "FLOAT" && site.build().isConstant(x)) {
        const Term copied = x.map(Function::Copy);
        site.build().round(copied);
        return {copied.typed(type)};
    }
    return {(keeps ? x : x.map(function)).typed(type)};
}

Values lowerCast(const Site& site) {
    return castTo(site, elementTypeOf(site.integer("to", std::nullopt)));
}

Values lowerCastLike(const Site& site) {
    return castTo(site, site.input(1).type);
}

}  // namespace

Operators elementwiseOperators() {
    using enum Function;
    return {
        {"Abs", lowerUnary<Abs>},
        {"Acos", lowerUnary<Acos>},
        {"Acosh", lowerUnary<Acosh>},
        {"Add", lowerBinary<Add>, 2},
        {"And", lowerBinary<Min>, 2, Flow::Reads},
        {"Asin", lowerUnary<Asin>},
        {"Asinh", lowerUnary<Asinh>},
        {"Atan", lowerUnary<Atan>},
        {"Atanh", lowerUnary<Atanh>},
        {"Cast", lowerCast, 1, Flow::Casts},
        {"CastLike", lowerCastLike, 2, Flow::Casts},
        {"Ceil", lowerUnary<Ceil>},
        {"Celu", lowerCelu},
        {"Clip", lowerClip, 3, Flow::Reads},
        {"Cos", lowerUnary<Cos>},
        {"Cosh", lowerUnary<Cosh>},
        {"Div", lowerBinary<Div>, 2},
        {"Dropout", lowerDropout, 3, Flow::MovesFirst},
        {"Elu", lowerUnary<Elu>},
        {"Equal", lowerComparison<Equal>, 2, Flow::Reads},
        {"Erf", lowerUnary<Erf>},
        {"Erfc", lowerErfc},
        {"Exp", lowerUnary<Exp>},
        {"Floor", lowerUnary<Floor>},
        {"Gelu", lowerGelu},
        {"Greater", lowerComparison<Less, true>, 2, Flow::Reads},
        {"GreaterOrEqual", lowerComparison<LessOrEqual, true>, 2, Flow::Reads},
        {"HardSigmoid", lowerHardSigmoid},
        {"HardSwish", lowerHardSwish},
        {"IsInf", lowerIsInf, 1, Flow::Reads},
        {"IsNaN", lowerUnary<IsNan>, 1, Flow::Reads},
        {"LeakyRelu", lowerUnary<LeakyRelu>},
        {"Less", lowerComparison<Less>, 2, Flow::Reads},
        {"LessOrEqual", lowerComparison<LessOrEqual>, 2, Flow::Reads},
        {"Log", lowerUnary<Log>},
        {"Max", lowerVariadic<Max>, kMaxNodes, Flow::Reads},
        {"Mean", lowerMean, kMaxNodes},
        {"Min", lowerVariadic<Min>, kMaxNodes, Flow::Reads},
        {"Mish", lowerMish},
        {"Mod", lowerMod, 2},
        {"Mul", lowerBinary<Mul>, 2},
        {"Neg", lowerNeg},
        {"Not", lowerNot, 1, Flow::Reads},
        {"Or", lowerBinary<Max>, 2, Flow::Reads},
        {"PRelu", lowerPRelu, 2},
        {"Pow", lowerPow, 2},
        {"Reciprocal", lowerReciprocal},
        {"Relu", lowerUnary<Relu>},
        {"Round", lowerUnary<Round>},
        {"Selu", lowerSelu},
        {"Sigmoid", lowerUnary<Sigmoid>},
        {"Sign", lowerUnary<Sign>},
        {"Sin", lowerUnary<Sin>},
        {"Sinh", lowerUnary<Sinh>},
        {"Softplus", lowerUnary<Softplus>},
        {"Softsign", lowerSoftsign},
        {"Sqrt", lowerUnary<Sqrt>},
        {"Sub", lowerBinary<Sub>, 2},
        {"Sum", lowerVariadic<Add>, kMaxNodes},
        {"Tan", lowerUnary<Tan>},
        {"Tanh", lowerUnary<Tanh>},
        {"ThresholdedRelu", lowerThresholdedRelu},
        {"Where", lowerWhere, 3, Flow::Reads},
        {"Xor", lowerXor, 2, Flow::Reads},
    };
}

}  // namespace beambench::inference
