#pragma once

// A model's kernels, and what the writers of their three kinds share.

#include <map>

#include "engine/inference/plan.hpp"

namespace beambench::inference::gpu {

// These must agree with the folder device/.
inline constexpr std::size_t kLanes = 32;
inline constexpr std::size_t kTile = 8;
inline constexpr std::size_t kGroup = 32;
inline constexpr std::size_t kWovenRows = 8;
inline constexpr std::size_t kMostTileRows = 128;

inline constexpr std::size_t kMostArguments = 256;

struct Target {
    int capability = 0;           ///< the compute capability, such as 90 for 9.0
    std::size_t sharedBytes = 0;  ///< the shared memory that a block may have
};

/// An address: `offset` bytes into a tensor, or into the model's constants.
struct Argument {
    static constexpr std::size_t kConstants = SIZE_MAX;

    std::size_t tensor = kConstants;
    std::size_t offset = 0;

    bool operator==(const Argument&) const = default;
};

/// A kernel is called `pass`. It takes its arguments, and then a count of units.
struct Kernel {
    std::size_t text = 0;  ///< an index into Code::texts
    std::vector<Argument> arguments;
    std::size_t threads = 0;
    std::size_t sharedBytes = 0;
    std::size_t unitsInItem = 1;
    std::size_t unitsInBlock = 1;
    std::size_t slices = 1;   ///< how many blocks share the same units
    bool keepsSlice = false;  ///< the number of blocks must be a multiple of `slices`
    std::size_t clocks = 0;   ///< a rough time for one block's units, to choose among kernels

    /// Further blocks would have no work. Fewer take more units each.
    [[nodiscard]] std::size_t blocksFor(std::size_t items) const {
        return groupsOf(items * unitsInItem, unitsInBlock) * slices;
    }
};

struct Code {
    /// The sources depend on the model's structure but not on its weights. Kernels that are alike share one.
    std::vector<std::string> texts;
    /// Each pass has one or more kernels, which give the same bits but suit different numbers of rows.
    std::vector<std::vector<Kernel>> passes;
    std::vector<Tensor> tensors;
    std::vector<std::byte> constants;
    std::size_t scratch = 0;        ///< the floats of scratch memory for each item
    std::size_t itemsTogether = 1;  ///< the scratch memory is for a multiple of this many items
    std::size_t mostItems = 0;      ///< with more, an index would not fit into 31 bits
};

class Writer {
public:
    Writer(std::vector<Tensor> tensors, const Config& config, const Target& target);

    [[nodiscard]] Code& code() { return code_; }
    [[nodiscard]] const Tensor& tensor(std::size_t t) const { return code_.tensors[t]; }
    [[nodiscard]] const std::vector<Tensor>& tensors() const { return code_.tensors; }
    [[nodiscard]] const Target& target() const { return target_; }

    std::size_t addScratch(std::size_t size);
    /// Holds a tensor in FP16 and woven, as device/weave.hpp describes. Returns its spill.
    std::size_t weave(std::size_t t, std::size_t rows, std::size_t columns);
    /// The spill of a tensor, if that is woven.
    [[nodiscard]] std::optional<std::size_t> spillOf(std::size_t t) const;
    [[nodiscard]] Storage storage(std::size_t t) const;

    /// Begins a new part of the constants, and returns where.
    Argument beginConstants();
    template <class Number>
    void put(std::span<const Number> numbers) {
        const auto bytes = std::as_bytes(numbers);
        code_.constants.insert(code_.constants.end(), bytes.begin(), bytes.end());
    }
    /// Where the values of a constant tensor are, as FP32 or as doubles.
    Argument constant(std::size_t t, bool wide);

    /// Makes sure that the kernels can count so many of something for each item.
    void allowFor(std::size_t countInItem);
    /// Gives a kernel its text. That includes one header of device/, and has `types` before the kernel.
    void define(Kernel& kernel, std::string_view header, std::string_view types, std::string_view parameters,
                std::string_view body);

private:
    const Config& config_;
    const Target& target_;
    Code code_;
    std::map<std::size_t, std::size_t> spills_;
    std::map<std::pair<std::size_t, bool>, Argument> constants_;
    std::map<std::string, std::size_t> texts_;
};

[[nodiscard]] const char* typeOf(Storage storage);
/// The template arguments for a function and its parameter.
[[nodiscard]] std::string nameOf(Function function, float alpha);
/// An expression for an operand's offset, at the turn of the loops that `turn` names.
[[nodiscard]] std::string offsetOf(std::span<const Loop> loops, std::size_t operand, const std::string& turn);
/// A struct with that name, whose of(value, operands) takes a value through the steps.
[[nodiscard]] std::string structOf(const std::string& name, const Steps& steps);

/// Whether a chain with that layer added is still best as one kernel.
[[nodiscard]] bool fitsWarp(const Chain& chain, const Layer& layer, const Target& target);
/// For a chain of several layers.
[[nodiscard]] Kernel chainKernel(const Chain& chain, Writer& writer);
/// A wide layer reads its inputs many times. If they are badly aligned, this gives a kernel that weaves them
/// first, and lets the chain read its result.
[[nodiscard]] std::optional<Kernel> weavingKernel(Chain& chain, Writer& writer);
/// For a chain of one layer.
[[nodiscard]] std::vector<Kernel> tileKernels(Chain& chain, Writer& writer);

/// Operations that one kernel runs. Those of a sweep go through their results together, without a barrier.
using Sweep = std::vector<const Operation*>;
using Group = std::vector<Sweep>;

/// Sorts operations into groups, in their order.
[[nodiscard]] std::vector<Group> grouped(std::span<const Operation* const> operations, const Writer& writer);
/// `uses` says how often each tensor is written or read, in the whole plan.
[[nodiscard]] Kernel groupKernel(const Group& group, const std::vector<std::size_t>& uses, Writer& writer);

}  // namespace beambench::inference::gpu
