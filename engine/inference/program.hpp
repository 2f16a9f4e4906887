#pragma once

// What every ONNX operator is lowered to: four kinds of loop nest over tensors of fixed size. A program computes
// one item, which is nearly always one row; backends repeat it over a batch.

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "beambench/inference.hpp"
#include "engine/inference/function.hpp"
#include "engine/inference/half.hpp"

namespace beambench::inference {

inline constexpr std::size_t kMaxNodes = 4096;
inline constexpr std::size_t kMaxRank = 8;
/// FP32 holds every integer up to this.
inline constexpr std::size_t kExactInFloat = std::size_t{1} << 24;
inline constexpr std::size_t kMaxTensor = std::size_t{1} << 28;  ///< the most numbers in a tensor
/// The most numbers that one item may need at once.
inline constexpr std::size_t kMaxScratch = std::size_t{1} << 29;

using Shape = std::vector<std::size_t>;

/// How many numbers a tensor of that shape holds. Throws InputError past the limits.
[[nodiscard]] std::size_t sizeOf(std::span<const std::size_t> shape);
/// A shape as text, such as "[3, 4]".
[[nodiscard]] std::string describe(std::span<const std::size_t> shape);

[[nodiscard]] constexpr std::size_t groupsOf(std::size_t count, std::size_t group) {
    return (count + group - 1) / group;
}
[[nodiscard]] constexpr std::size_t roundUp(std::size_t count, std::size_t group) {
    return groupsOf(count, group) * group;
}

enum class Role : std::uint8_t { Constant, Input, Output, Scratch };

struct Tensor {
    Role role = Role::Scratch;
    std::size_t size = 0;
    std::vector<double> values;  ///< only a constant has these
    /// For an input or an output, the index of its port. For a scratch tensor, its offset in an item's scratch
    /// memory, once placeScratch() has run.
    std::size_t place = 0;
    bool wide = false;  ///< its numbers are doubles, and not FP32; a constant is never marked so

    bool operator==(const Tensor&) const = default;
};

/// One number for the result, and one for each of the two sources.
using Operands = std::array<std::size_t, 3>;

struct Loop {
    std::size_t count = 1;
    Operands steps{};

    bool operator==(const Loop&) const = default;
};

/// Whether a product's inputs are integers that fit into a byte, with or without a sign. Its weights are then
/// signed bytes.
enum class Bytes : std::uint8_t { None, Signed, Unsigned };

struct Operation {
    enum class Kind : std::uint8_t {
        Map,      ///< result = function(a, b)
        Product,  ///< result = the sum of a * b over the inner loops
        /// The numbers of a over the inner loops, combined by the function: Add, Mul, Min or Max. `alpha` is the
        /// number to start from.
        Reduce,
        /// The number of a at turn b of the single inner loop. A negative b counts back from the end, and one out
        /// of range gives NaN.
        Gather,
    };

    Kind kind = Kind::Map;
    Function function = Function::Copy;
    float alpha = 0;
    Operands tensors{};
    Operands offsets{};
    std::vector<Loop> loops;  ///< the outermost first
    std::vector<Loop> inner;
    std::string node;   ///< the ONNX node that it came from, for messages
    bool half = false;  ///< for a product with weights: whether its factors may be rounded to FP16
    Bytes bytes = Bytes::None;

    /// The number of tensors that it uses, the result included.
    [[nodiscard]] std::size_t operands() const {
        return kind == Kind::Product || kind == Kind::Gather || (kind == Kind::Map && function >= Function::Add)
                   ? 3
                   : 2;
    }
    bool operator==(const Operation&) const = default;
};

struct Program {
    std::vector<Tensor> tensors;
    std::vector<Operation> operations;  ///< a tensor is written, maybe in parts, before it is first read
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    std::size_t rowsInItem = 1;
    std::string mixer;  ///< the node, if any, that mixes rows, so that an item is several rows
};

/// Whether an operation computes in doubles.
[[nodiscard]] bool isWide(const Operation& operation, const std::vector<Tensor>& tensors);

/// How the numbers of a tensor are held in memory. The value is the bytes of one.
enum class Storage : std::uint8_t { Half = 2, Float = 4, Double = 8 };

[[nodiscard]] Storage storageOf(const Tensor& tensor, const Config& config);
[[nodiscard]] constexpr std::size_t bytesOf(Storage storage) {
    return static_cast<std::size_t>(storage);
}

/// Numbers in memory, read and written as doubles.
template <class Byte>
struct Cells {
    Byte* first = nullptr;
    Storage storage = Storage::Double;

    [[nodiscard]] Cells from(std::size_t index) const { return {first + (index * bytesOf(storage)), storage}; }

    [[nodiscard]] double operator[](std::size_t index) const {
        if (storage == Storage::Double) {
            return reinterpret_cast<const double*>(first)[index];
        }
        return storage == Storage::Float ? reinterpret_cast<const float*>(first)[index]
                                         : fromHalf(reinterpret_cast<const std::uint16_t*>(first)[index]);
    }

    void set(std::size_t index, double value) const {
        if (storage == Storage::Double) {
            reinterpret_cast<double*>(first)[index] = value;
        } else if (storage == Storage::Float) {
            reinterpret_cast<float*>(first)[index] = static_cast<float>(value);
        } else {
            reinterpret_cast<std::uint16_t*>(first)[index] = toHalf(static_cast<float>(value));
        }
    }
};

using Source = Cells<const std::byte>;
using Sink = Cells<std::byte>;

[[nodiscard]] inline Source sourceOf(std::span<const double> numbers) {
    return {std::as_bytes(numbers).data()};
}
[[nodiscard]] inline Sink sinkOf(std::span<double> numbers) {
    return {std::as_writable_bytes(numbers).data()};
}
void convert(Source from, Sink to, std::size_t count);

[[nodiscard]] std::size_t countOf(std::span<const Loop> loops);
/// Drops loops that run once, and joins neighbouring loops that can run as one.
void simplify(std::vector<Loop>& loops);
/// Whether the loops take that operand through a whole tensor of `size` numbers, in order.
[[nodiscard]] bool coversInOrder(std::span<const Loop> loops, std::size_t operand, std::size_t size);

/// An operation has at most two loops for each axis, and a backend may add a few.
inline constexpr std::size_t kMaxLoops = (2 * kMaxRank) + 4;

/// Calls visit(offsets) for every turn of the loops.
template <class Visit>
void walk(std::span<const Loop> loops, Operands at, const Visit& visit) {
    std::array<std::size_t, kMaxLoops> turns{};
    for (std::size_t left = countOf(loops); left > 0; --left) {
        visit(at);
        for (std::size_t d = loops.size(); d-- > 0;) {
            const Loop& loop = loops[d];
            const bool wraps = ++turns[d] == loop.count;
            for (std::size_t i = 0; i < at.size(); ++i) {
                at[i] += loop.steps[i] - (wraps ? loop.count * loop.steps[i] : 0);
            }
            if (!wraps) {
                break;
            }
            turns[d] = 0;
        }
    }
}

/// The result of a Gather, for the source that begins at a[first].
template <class Numbers, class Number>
[[nodiscard]] Number gathered(const Loop& along, const Numbers& a, std::size_t first, Number index) {
    const auto count = static_cast<Number>(along.count);
    const Number turn = index < 0 ? index + count : index;
    return turn >= 0 && turn < count ? a[first + (static_cast<std::uint32_t>(turn) * along.steps[1])]
                                     : Number{NAN};
}

void roundToFloat(std::span<double> numbers);

/// The reference's arithmetic, which also folds constants. `b` is not read if the operation has one source.
void evaluate(const Operation& operation, Sink result, Source a, Source b);

/// A measure of the work for one item: the turns of the loops.
[[nodiscard]] double workOf(const Operation& operation);
[[nodiscard]] double workOf(const Program& program);

/// Drops the operations and tensors that no output needs.
void prune(Program& program);

/// For each tensor, whether a comparison or a rounding depends on it. Any precision but FP32 could change the
/// outcome of that, so all backends compute these tensors in FP32.
[[nodiscard]] std::vector<bool> decisiveIn(const Program& program);

/// Turns a program for a batch of `batch` rows into one for a single row. If its rows depend on each other or on
/// their places, it is left as it was, and the node at fault is returned.
[[nodiscard]] std::optional<std::string> splitRows(Program& program, std::size_t batch);

/// Gives each scratch tensor an offset, reusing the memory of those that are no longer needed. `uses` lists the
/// tensors of each pass. Returns how many floats an item needs. Throws InputError past the limit.
std::size_t placeScratch(std::vector<Tensor>& tensors, const std::vector<std::vector<std::size_t>>& uses);

}  // namespace beambench::inference
