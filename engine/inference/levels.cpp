#include "engine/inference/levels.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace beambench::inference {
namespace {

constexpr double kMostLevel = 2048;  ///< FP16 holds every integer up to this

/// Whether a number is a multiple of the unit, within the rounding of FP32.
bool isMultiple(double number, double unit) {
    const double level = number / unit;
    return std::abs(level - std::round(level)) <= 3e-7 * std::abs(level);
}

/// What is known of a tensor's numbers, apart from NaN.
struct Range {
    double least = -HUGE_VAL;
    double most = HUGE_VAL;
    double unit = 0;  ///< all are multiples of this, unless it is 0

    [[nodiscard]] bool isOneNumber() const { return least == most; }

    /// The unit that also serves the other numbers.
    [[nodiscard]] double unitWith(const Range& other) const {
        if (isOneNumber() != other.isOneNumber()) {
            const Range& many = isOneNumber() ? other : *this;
            return many.unit > 0 && isMultiple((isOneNumber() ? *this : other).least, many.unit) ? many.unit : 0;
        }
        return unit == other.unit ? unit : 0;
    }
};

Range rangeOfMap(Function function, const Range& a, const Range& b) {
    switch (function) {
        case Function::Copy:
            return a;
        case Function::Relu:
            return {std::max(a.least, 0.0), std::max(a.most, 0.0), a.unit};
        case Function::Truncate:
        case Function::Floor:
        case Function::Ceil:
        case Function::Round:
            return {std::floor(a.least), std::ceil(a.most), 1};
        case Function::LessOrEqual:
            return {0, 1, 1};
        case Function::Max:
            return {std::max(a.least, b.least), std::max(a.most, b.most), a.unitWith(b)};
        case Function::Min:
            return {std::min(a.least, b.least), std::min(a.most, b.most), a.unitWith(b)};
        case Function::Add:
            return {a.least + b.least, a.most + b.most, a.unitWith(b)};
        case Function::Sub:
            // Twice a truth value, less 1, is how a binary network gets its -1 and 1.
            return {a.least - b.most, a.most - b.least,
                    a.unit == 2 && b.isOneNumber() && b.least == 1 ? 1 : a.unitWith(b)};
        case Function::Mul:
            if (b.isOneNumber() && b.least >= 0 && std::isfinite(a.most - a.least)) {
                return {a.least * b.least, a.most * b.least, a.unit * b.least};
            }
            return {};
        default:
            return {};
    }
}

std::vector<std::optional<Range>> rangesIn(const Program& program) {
    std::vector<std::optional<Range>> ranges(program.tensors.size());
    for (std::size_t t = 0; t < ranges.size(); ++t) {
        if (const std::vector<double>& values = program.tensors[t].values; !values.empty()) {
            ranges[t] = Range{std::ranges::min(values), std::ranges::max(values)};
        }
    }
    for (const Operation& own : program.operations) {
        const Range a = ranges[own.tensors[1]].value_or(Range());
        const bool picks = own.kind == Operation::Kind::Gather ||
                           (own.kind == Operation::Kind::Reduce && own.function == Function::Max);
        Range made = picks ? a : Range();
        if (own.kind == Operation::Kind::Map) {
            made = rangeOfMap(own.function, a, ranges[own.tensors[2]].value_or(Range()));
        }
        const Range before = ranges[own.tensors[0]].value_or(made);
        ranges[own.tensors[0]] =
            Range{std::min(made.least, before.least), std::max(made.most, before.most), made.unitWith(before)};
    }
    return ranges;
}

/// The largest unit of which all the weights are small multiples.
std::optional<double> unitOfColumn(std::span<const double> weights) {
    constexpr int kMostForSmallest = 255;
    double smallest = HUGE_VAL;
    for (const double weight : weights) {
        smallest = weight != 0 ? std::min(smallest, std::abs(weight)) : smallest;
    }
    for (int level = 1; level <= kMostForSmallest; ++level) {
        const double unit = std::isinf(smallest) ? 1 : smallest / level;
        if (std::ranges::all_of(
                weights, [&](double w) { return std::abs(w) <= kMostLevel * unit && isMultiple(w, unit); })) {
            return unit;
        }
    }
    return std::nullopt;
}

class Leveller {
public:
    explicit Leveller(Program& program) : program_(program), ranges_(rangesIn(program)) {
        for (Operation& operation : std::exchange(program.operations, {})) {
            if (operation.kind != Operation::Kind::Product || isWide(operation, program.tensors) ||
                !add(operation)) {
                program.operations.push_back(std::move(operation));
            }
        }
    }

private:
    std::size_t tensorOf(Tensor tensor) {
        program_.tensors.push_back(std::move(tensor));
        return program_.tensors.size() - 1;
    }
    std::size_t constantOf(std::vector<double> values) {
        const std::size_t size = values.size();
        return tensorOf({Role::Constant, size, std::move(values)});
    }
    /// Applies a function to a whole tensor, with one constant if it takes two arguments.
    std::size_t mapped(Function function, std::size_t from, double constant = 0) {
        const std::size_t size = program_.tensors[from].size;
        const std::size_t to = tensorOf({Role::Scratch, size});
        program_.operations.push_back(
            {.function = function, .tensors = {to, from, constantOf({constant})}, .loops = {{size, {1, 1}}}});
        return to;
    }

    /// Turns the weights into integers, and gives the unit of each column. It gives none if a column has no unit.
    static std::vector<double> level(std::vector<double>& weights, std::size_t side,
                                     const std::vector<Loop>& columns, const std::vector<Loop>& inner) {
        const std::vector<double> given = weights;
        std::vector<double> units;
        bool fits = true;
        walk(columns, {}, [&](const Operands& first) {
            std::vector<double> column;
            walk(fits ? std::span(inner) : std::span<const Loop>(), first,
                 [&](const Operands& at) { column.push_back(given[at[side]]); });
            const double unit = units.emplace_back(unitOfColumn(column).value_or(0));
            if ((fits = fits && unit > 0)) {
                walk(inner, first,
                     [&](const Operands& at) { weights[at[side]] = std::round(given[at[side]] / unit); });
            }
        });
        return fits ? units : std::vector<double>();
    }

    bool add(Operation product) {
        const std::size_t side = program_.tensors[product.tensors[1]].role == Role::Constant ? 1 : 2;
        const Range in = ranges_[product.tensors[3 - side]].value_or(Range());
        if (!(in.unit > 0 && std::max(-in.least, in.most) <= kMostLevel * in.unit)) {
            return false;
        }
        std::vector<double> weights = program_.tensors[product.tensors[side]].values;
        Operation scaling{.function = Function::Mul, .loops = product.loops};
        std::vector<Loop> columns;
        for (Loop& loop : std::views::reverse(scaling.loops)) {
            const std::size_t step = loop.steps[side] != 0 ? countOf(columns) : 0;
            columns.insert(columns.begin(), step != 0 ? 1 : 0, loop);
            loop.steps = {loop.steps[0], loop.steps[0], step};
        }
        std::vector<double> units = weights.empty() ? weights : level(weights, side, columns, product.inner);
        if (units.empty()) {
            return false;
        }
        std::ranges::transform(units, units.begin(), [&](double unit) { return unit * in.unit; });
        const auto within = [&](double least, double most) {
            return std::round(in.least / in.unit) >= least && std::round(in.most / in.unit) <= most &&
                   std::ranges::min(weights) >= INT8_MIN && std::ranges::max(weights) <= INT8_MAX;
        };
        product.half = true;
        product.bytes =
            within(0, UINT8_MAX) ? Bytes::Unsigned : (within(INT8_MIN, INT8_MAX) ? Bytes::Signed : Bytes::None);
        product.tensors[side] = constantOf(std::move(weights));
        product.tensors[3 - side] =
            mapped(Function::Round, mapped(Function::Mul, product.tensors[3 - side], 1 / in.unit));
        const std::size_t result = product.tensors[0];
        product.tensors[0] = tensorOf({Role::Scratch, program_.tensors[result].size});
        scaling.tensors = {result, product.tensors[0], constantOf(std::move(units))};
        program_.operations.push_back(std::move(product));
        program_.operations.push_back(std::move(scaling));
        return true;
    }

    Program& program_;
    std::vector<std::optional<Range>> ranges_;
};

}  // namespace

void multiplyLevels(Program& program) {
    const Leveller leveller(program);
}

}  // namespace beambench::inference
