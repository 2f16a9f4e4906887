#include "bench/workloads/inference/input_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace beambench::bench {
namespace {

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
void visitNumbers(const db::ArrayReader& array, std::size_t rowSize, const Visit& visit) {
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

void requireIntegers(const db::ArrayReader& array, std::size_t rowSize, const inference::GraphInput& input) {
    visitNumbers(array, rowSize, [&](std::uint64_t at, double value) {
        if (value != std::floor(value) || value < input.type.least || value > input.type.most) {
            array.file().fail(
                fmt::format("row {} holds {}, but the model's input '{}' takes integers of the type {}",
                            at / rowSize, value, input.name, input.type.name));
        }
    });
}

}  // namespace

void requireFaithful(const db::ArrayReader& array, std::size_t rowSize, const inference::GraphInput& input) {
    // Among fewer rows, some column of a wide file has close values by chance.
    constexpr std::uint64_t kFewestRows = 4;
    if (array.size() == 0) {
        return;
    }
    if (input.type.isInteger()) {
        requireIntegers(array, rowSize, input);
    }
    // A model with such an input was loaded only because it casts it to FLOAT itself.
    const bool hasDoubles = array.type() == "f8";
    if (input.type.isForeign() || array.type() == "f4" || (hasDoubles && array.size() < kFewestRows * rowSize)) {
        return;
    }
    std::vector<InputColumn> columns(rowSize);
    visitNumbers(array, rowSize, [&](std::uint64_t at, double value) { columns[at % rowSize].add(value); });
    for (std::size_t i = 0; i < columns.size(); ++i) {
        if (const InputColumn& column = columns[i]; hasDoubles ? column.losesItsSpread() : column.rounding > 0) {
            array.file().fail(fmt::format(
                "column {} holds {} from {} to {}, which FP32 would change by up to {:.3g}. The model's input "
                "'{}' is {}: subtract an offset, or save the file as float32 if that loss does no harm",
                i, hasDoubles ? "doubles" : "integers", column.least, column.most, column.rounding, input.name,
                input.type.name));
        }
    }
}

}  // namespace beambench::bench
