#include "bench/workloads/inference/input_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "beambench/errors.hpp"
#include "bench/support/plural.hpp"

namespace beambench::bench {
namespace {

using inference::Port;

/// The values at one position in all rows.
struct InputColumn {
    void add(double value) {
        if (std::abs(value) <= FLT_MAX) {
            least = std::min(least, value);
            most = std::max(most, value);
            rounding = std::max(rounding, std::abs(static_cast<float>(value) - value));
        }
    }

    /// Whether FP32 is too coarse to tell the values apart, as with Unix times. Values that differ only by
    /// FP64's rounding count as equal.
    [[nodiscard]] bool losesItsSpread() const {
        return most - least > 1e-14 * std::abs(most) && rounding > 1e-4 * (most - least);
    }

    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    double rounding = 0;
};

template <class Visit>
void visitNumbers(const db::NumberArray& array, std::size_t rowSize, const Visit& visit) {
    const std::uint64_t block = std::max<std::size_t>((std::size_t{1} << 20) / rowSize, 1) * rowSize;
    std::vector<double> values;
    for (std::uint64_t first = 0; first < array.size(); first += block) {
        values.resize(std::min(block, array.size() - first));
        array.read(first, values);
        for (std::size_t i = 0; i < values.size(); ++i) {
            visit(first + i, values[i]);
        }
    }
}

void requireIntegers(const db::NumberArray& array, std::size_t rowSize, const inference::GraphInput& input) {
    visitNumbers(array, rowSize, [&](std::uint64_t at, double value) {
        if (std::abs(value) >= 0x1p53) {
            array.fail(fmt::format("row {} holds about {:.3g}, but integers must be below 2^53 in size",
                                   at / rowSize, value));
        }
        if (value != std::floor(value) || value < input.type.least || value > input.type.most) {
            array.fail(fmt::format("row {} holds {}, but the model's input '{}' takes integers of the type {}",
                                   at / rowSize, value, input.name, input.type.name));
        }
    });
}

template <class Sizes>
std::vector<std::uint64_t> withoutOnes(const Sizes& shape) {
    std::vector<std::uint64_t> kept(shape.begin(), shape.end());
    std::erase(kept, 1);
    return kept;
}

/// An array's rows have the port's shape, or are flat. An array that has just that shape is one row.
std::uint64_t rowsIn(const db::NumberArray& array, const Port& port) {
    const std::span<const std::uint64_t> shape = array.shape();
    const auto fits = [&](std::span<const std::uint64_t> row) {
        return withoutOnes(row) == withoutOnes(port.shape) || withoutOnes(row) == std::vector{port.size()};
    };
    if (!shape.empty() && fits(shape.subspan(1))) {
        return shape.front();
    }
    if (!fits(shape)) {
        array.fail(fmt::format("has the shape ({}), but the model's input '{}' takes (rows, {})",
                               fmt::join(shape, ", "), port.name, fmt::join(port.shape, ", ")));
    }
    return 1;
}

}  // namespace

std::vector<std::size_t> rowShapeOf(const db::NumberArray& array) {
    const std::vector<std::uint64_t>& shape = array.shape();
    return {shape.begin() + (shape.size() > 1 ? 1 : 0), shape.end()};
}

std::uint64_t rowsIn(std::span<const db::NumberArray* const> arrays, const inference::Model& model) {
    const std::vector<Port>& ports = model.inputs();
    if (ports.empty()) {
        return 1;
    }
    const std::uint64_t rows = rowsIn(*arrays.front(), ports.front());
    for (std::size_t i = 1; i < ports.size(); ++i) {
        if (const std::uint64_t own = rowsIn(*arrays[i], ports[i]); own != rows) {
            arrays[i]->fail(fmt::format("has {}, but the first input has {}", counted(own, "row", "rows"), rows));
        }
    }
    if (rows % model.rowsTogether() != 0) {
        arrays.front()->fail(fmt::format(
            "has {0}, but the model mixes the rows of its batch of {1}, and so needs a multiple of {1}",
            counted(rows, "row", "rows"), model.rowsTogether()));
    }
    return rows;
}

std::size_t rowsInBlock(const inference::Model& model, std::uint64_t rows) {
    constexpr std::size_t kMostNumbers = std::size_t{1} << 22;
    std::size_t numbers = 1;
    for (const auto* ports : {&model.inputs(), &model.outputs()}) {
        for (const Port& port : *ports) {
            numbers += port.size();
        }
    }
    return inference::roundUp(std::max<std::size_t>(std::min<std::uint64_t>(rows, kMostNumbers / numbers), 1),
                              model.rowsTogether());
}

void requireFaithful(const db::NumberArray& array, std::size_t rowSize, const inference::GraphInput& input) {
    // Among fewer rows, some column of a wide file has close values by chance.
    constexpr std::uint64_t kFewestRows = 4;
    if (array.size() == 0) {
        return;
    }
    if (input.type.isInteger()) {
        requireIntegers(array, rowSize, input);
    }
    const bool hasDoubles = array.type() == "f8";
    if (input.type.isForeign() || array.type() == "f4" || (hasDoubles && array.size() < kFewestRows * rowSize)) {
        return;
    }
    std::vector<InputColumn> columns(rowSize);
    visitNumbers(array, rowSize, [&](std::uint64_t at, double value) { columns[at % rowSize].add(value); });
    for (std::size_t i = 0; i < columns.size(); ++i) {
        if (const InputColumn& column = columns[i]; hasDoubles ? column.losesItsSpread() : column.rounding > 0) {
            array.fail(fmt::format(
                "column {} holds {} from {} to {}, which FP32 would change by up to {:.3g}. The model's input "
                "'{}' is {}: subtract an offset, or convert it to float32 if that loss does no harm",
                i, hasDoubles ? "doubles" : "integers", column.least, column.most, column.rounding, input.name,
                input.type.name));
        }
    }
}

}  // namespace beambench::bench
