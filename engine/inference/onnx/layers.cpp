// Products of tensors, and the layers that normalise one.

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/operators.hpp"

namespace beambench::inference {
namespace {

Term scaled(const Term& term, double factor) {
    return factor == 1 ? term : term * factor;
}

/// A list counts as a matrix of one row.
Term asRows(const Term& term) {
    return term.rank() == 1 ? term.as({1, term.shape()[0]}) : term;
}

Values lowerMatMul(const Site& site) {
    const Term a = site.term(0, 1);
    const Term b = site.term(1, 1);
    Value out = asRows(a).times(asRows(b), b.rank() == 1);
    if (a.rank() == 1) {
        out.shape.erase(out.shape.end() - 2);
    }
    if (b.rank() == 1) {
        out.shape.pop_back();
    }
    return {out};
}

Values lowerGemm(const Site& site) {
    const Term a = site.term(0, 1);
    const Term b = site.term(1, 2);
    if (a.rank() > 2 || b.rank() > 2) {
        throw InputError(
            fmt::format("it takes matrices, but has {} and {}", describe(a.shape()), describe(b.shape())));
    }
    const Term out = scaled(asRows(a).times(b, site.flag("transB"), site.flag("transA")), site.number("alpha", 1));
    if (!site.hasInput(2)) {
        return {out};
    }
    std::ignore = site.input(2).stepsIn(out.shape());
    return {out + scaled(site.term(2), site.number("beta", 1))};
}

/// Gives each of the axes that "..." stands for a digit, counted from the last one.
std::string spelledOut(std::string letters, std::size_t count) {
    const std::string digits = "76543210";
    const std::size_t at = letters.find("...");
    return at == std::string::npos ? letters : letters.replace(at, 3, digits.substr(digits.size() - count));
}

/// The loop of each of Einsum's letters, and how often the letter occurs among the inputs.
struct Letter {
    Loop loop;
    std::size_t uses = 0;
};

void addLetters(std::map<char, Letter>& all, const std::string& given, const Value& value, std::size_t operand) {
    const std::size_t rank = value.shape.size();
    const std::string letters = spelledOut(given, std::min(rank, rank + 3 - std::min(given.size(), rank + 3)));
    if (letters.size() != rank) {
        throw InputError(fmt::format("its equation does not fit its input of {}", describe(value.shape)));
    }
    const Shape steps = value.stepsIn(value.shape);
    for (std::size_t d = 0; d < rank; ++d) {
        Letter& letter = all[letters[d]];
        letter.loop.count = broadcast({letter.loop.count}, {value.shape[d]}).front();
        letter.loop.steps.at(operand) += steps[d];
        ++letter.uses;
    }
}

Values lowerEinsum(const Site& site) {
    std::string equation = site.text("equation", "");
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    const std::string sources = equation.substr(0, arrow);
    const std::size_t comma = sources.find(',');
    std::map<char, Letter> letters;
    addLetters(letters, sources.substr(0, comma), site.input(0), 1);
    if (comma != std::string::npos) {
        addLetters(letters, sources.substr(comma + 1), site.input(1), 2);
    }
    std::string kept = "...";
    std::size_t dots = 0;
    for (const auto& [name, letter] : letters) {
        const bool isDigit = name >= '0' && name <= '7';
        dots += isDigit ? 1 : 0;
        kept.append(!isDigit && letter.uses == 1 ? 1 : 0, name);
    }
    Shape shape;
    std::vector<Loop> loops;
    for (const char name : spelledOut(arrow == std::string::npos ? kept : equation.substr(arrow + 2), dots)) {
        if (!letters.contains(name)) {
            throw InputError("its equation gives the result a letter twice, or one that no input has");
        }
        shape.push_back(loops.emplace_back(letters.extract(name).mapped().loop).count);
    }
    std::vector<Loop> inner;
    std::ranges::transform(std::views::values(letters), std::back_inserter(inner), &Letter::loop);
    if (comma == std::string::npos) {
        return {site.term(0).reduced(Function::Add, shape, loops, inner)};
    }
    return {site.build().product(shape, site.input(0), site.input(1), loops, inner)};
}

Term spreadOf(const Site& site, const Term& variance) {
    return (variance + site.number("epsilon", 1e-5)).map(Function::Sqrt);
}

Values lowerBatchNormalization(const Site& site) {
    const Term given = site.term(0, 1);
    const Term x = given.rank() == 1 ? given.as({given.shape()[0], 1}) : given;
    const auto parameter = [&](std::size_t index) {
        return site.flag("spatial", true) ? site.term(index).as({x.shape()[1]}).along(1, x.rank())
                                          : site.term(index).as({x.shape().begin() + 1, x.shape().end()});
    };
    Shape others = axesFrom(1, x.rank());
    others.front() = 0;
    const bool trains = site.flag("training_mode");
    const Term mean = trains ? x.mean(others) : parameter(3);
    const Term centred = x - mean;
    const Term variance = trains ? (centred * centred).mean(others) : parameter(4);
    Values out{((centred * (parameter(1) / spreadOf(site, variance))) + parameter(2)).as(given.shape())};
    if (trains) {
        const double kept = site.number("momentum", 0.9);
        for (const auto& [index, current] : {std::pair{3U, mean}, {4U, variance}}) {
            out.push_back(((parameter(index) * kept) + (current * (1 - kept))).as(site.input(index).shape));
        }
    }
    return out;
}

Values lowerLayerNormalization(const Site& site) {
    const Term x = site.term(0, 1);
    const Shape axes = axesFrom(site.axis(-1, x.rank(), x.rank()), x.rank());
    const Term mean = x.mean(axes);
    const Term centred = x - mean;
    const Term spread = spreadOf(site, (centred * centred).mean(axes));
    const Term out = centred / spread * site.term(1);
    return {site.hasInput(2) ? out + site.term(2) : out, mean, x.number(1) / spread};
}

Values lowerRmsNormalization(const Site& site) {
    const Term x = site.term(0, 1);
    return {x / spreadOf(site, (x * x).mean(axesFrom(site.axis(-1, x.rank(), x.rank()), x.rank()))) *
            site.term(1)};
}

Values lowerInstanceNormalization(const Site& site) {
    const Term x = site.term(0, 2);
    const Shape axes = axesFrom(2, x.rank());
    const Term centred = x - x.mean(axes);
    const Term normal = centred / spreadOf(site, (centred * centred).mean(axes));
    return {(normal * site.term(1).along(1, x.rank())) + site.term(2).along(1, x.rank())};
}

}  // namespace

Operators layerOperators() {
    return {
        {"BatchNormalization", lowerBatchNormalization, 5},
        {"Einsum", lowerEinsum, 2},
        {"Gemm", lowerGemm, 3},
        {"InstanceNormalization", lowerInstanceNormalization, 3},
        {"LayerNormalization", lowerLayerNormalization, 3},
        {"MatMul", lowerMatMul, 2},
        {"RMSNormalization", lowerRmsNormalization, 2},
    };
}

}  // namespace beambench::inference
