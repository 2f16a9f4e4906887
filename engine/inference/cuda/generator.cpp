#include "engine/inference/cuda/generator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <ranges>

#include "engine/inference/half.hpp"

namespace beambench::inference::gpu {
namespace {

// These must agree with device/layer.hpp.
constexpr std::size_t kLanes = 32;
constexpr std::size_t kTile = 8;
constexpr std::size_t kDepth = 16;

constexpr int kFirstWithChains = 80;
constexpr std::size_t kWidest = 256;     ///< the widest layer that a warp can hold
constexpr std::size_t kSlice = 128;      ///< a wider layer is cut into slices of this many columns
constexpr std::size_t kRegisters = 200;  ///< how many of a lane's 255 registers may hold factors and sums

/// The registers that a layer needs for a block of 16 rows. A chain's first layer holds no factors, since it reads
/// them as it goes.
std::size_t registersOf(const Layer& layer, bool first) {
    return (first ? 0 : roundUp(layer.inputs, kDepth) / (layer.half ? 4 : 2)) +
           (roundUp(layer.outputs, kTile) / 2);
}

/// A rough count of the instructions of an unrolled layer, which determines the time to compile it.
std::size_t lengthOf(const Layer& layer) {
    const auto perNumber =
        4 + (20 * static_cast<std::size_t>(std::ranges::count_if(layer.after, isLong, &Step::function)));
    return (groupsOf(layer.inputs, kDepth) * groupsOf(layer.outputs, kTile) * (layer.half ? 2 : 19)) +
           (layer.outputs / 2 * perNumber) + 100;
}

bool joins(const Chain& chain, const Layer& layer) {
    constexpr std::size_t kLongest = 12000;
    std::size_t length = lengthOf(layer);
    for (std::size_t i = 1; i < chain.layers.size(); ++i) {
        length += lengthOf(chain.layers[i]);
    }
    return std::max(layer.inputs, layer.outputs) <= kWidest && registersOf(layer, false) <= kRegisters &&
           length <= kLongest;
}

std::string nameOf(Function function, float alpha) {
    return fmt::format("Function({}), {:#x}U", static_cast<int>(function), std::bit_cast<std::uint32_t>(alpha));
}

/// Appends a chain's constants for the columns from `first` on, and gives the types that read them.
class ChainPacker {
public:
    ChainPacker(std::vector<std::byte>& bytes, std::size_t first)
        : bytes_(bytes), begin_(bytes.size()), first_(first) {}

    std::string pack(const Chain& chain) {
        std::string types = steps(chain.before, 0, chain.layers.front().inputs);
        for (const Layer& layer : chain.layers) {
            const std::size_t width = layer.outputs > kWidest ? kSlice : layer.outputs;
            const std::size_t offset = size();
            weights(layer, groupsOf(width, kTile));
            row(layer.bias, first_, roundUp(width, kTile));
            row({layer.unit}, 0, 4);
            types += fmt::format(",\n        Layer<{}, {}, {}, {}, {}>", layer.inputs, width, layer.half, offset,
                                 steps(layer.after, first_, width));
        }
        return types;
    }

    [[nodiscard]] std::size_t size() const { return bytes_.size() - begin_; }

private:
    template <class Number>
    void put(Number number) {
        const auto own = std::bit_cast<std::array<std::byte, sizeof number>>(number);
        bytes_.insert(bytes_.end(), own.begin(), own.end());
    }

    void row(const std::vector<float>& values, std::size_t first, std::size_t count) {
        for (std::size_t c = first; c < first + count; ++c) {
            put(c < values.size() ? values[c] : 0.0F);
        }
    }

    std::string steps(const std::vector<Step>& all, std::size_t first, std::size_t width) {
        std::vector<std::string> types;
        for (const Step& step : all) {
            types.push_back(
                fmt::format("Step<{}, {}, {}>", nameOf(step.function, step.alpha), size(), step.reversed));
            row(step.operand, first, step.function >= Function::Add ? roundUp(width, kTile) : 0);
        }
        return fmt::format("Steps<{}>", fmt::join(types, ", "));
    }

    /// Appends 16 bytes for each lane, each load and each step of 16 inputs: four weights of one tile, or in FP16
    /// of two tiles.
    void weights(const Layer& layer, std::size_t tiles) {
        const std::size_t together = layer.half ? 2 : 1;
        for (std::size_t step = 0; step < groupsOf(layer.inputs, kDepth); ++step) {
            for (std::size_t tile = 0; tile < tiles; tile += together) {
                for (std::size_t i = 0; i < kLanes * together * 4; ++i) {
                    const std::size_t lane = i / (together * 4);
                    const std::size_t k = (step * kDepth) + (i / 2 % 2 * kTile) + (lane % 4 * 2) + (i % 2);
                    const std::size_t c = first_ + ((tile + (i / 4 % together)) * kTile) + (lane / 4);
                    const float weight =
                        k < layer.inputs && c < layer.outputs ? layer.weights[(k * layer.outputs) + c] : 0;
                    layer.half ? put(toHalf(weight / layer.unit)) : put(weight);
                }
            }
        }
    }

    std::vector<std::byte>& bytes_;
    std::size_t begin_;
    std::size_t first_;
};

struct Layout {
    std::size_t blocks = 1;
    std::size_t warps = 8;
    bool shared = false;
    std::size_t stagedRow = 0;
};

/// Shared memory goes to the constants first, and then to the rows. Taking two blocks of rows at a time halves the
/// reads of the weights.
Layout layOut(const Chain& chain, std::size_t constants, std::size_t numberBytes, std::size_t room) {
    constexpr std::size_t kFewRegisters = 128;  // With so few registers, twelve warps fit.
    std::size_t registers = 0;
    bool allHalf = true;
    for (const Layer& layer : chain.layers) {
        registers = std::max(
            registers, layer.outputs > kWidest ? kSlice / 2 : registersOf(layer, &layer == &chain.layers.front()));
        allHalf = allHalf && layer.half;
    }
    const std::size_t rowBytes = chain.layers.front().inputs * numberBytes;
    const std::size_t banks = kTile * numberBytes;
    const std::size_t staged = rowBytes % kAlignment == 0 ? (groupsOf(rowBytes, banks) | 1) * banks : rowBytes;
    const bool shared = constants <= room;
    const std::size_t left = room - (shared ? constants : 0);
    const std::size_t mostWarps = registers <= kFewRegisters ? 12 : 8;
    for (const Layout& layout : {Layout{allHalf && 2 * registers <= kRegisters ? 2U : 1U, 8, shared, staged},
                                 Layout{1, mostWarps, shared, staged}, Layout{1, 8, shared, staged}}) {
        if (layout.blocks * kDepth * layout.warps * staged <= left) {
            return layout;
        }
    }
    return {1, mostWarps, shared, 0};
}

class Generator {
public:
    Generator(const Program& program, const Config& config, const Target& target)
        : config_(config), target_(target) {
        Plan plan = makePlan(program, config.precision, target.capability >= kFirstWithChains ? joins : Joins());
        code_.tensors = std::move(plan.tensors);
        code_.scratch = plan.scratch;
        for (Tensor& tensor : code_.tensors) {
            if (tensor.role == Role::Constant) {
                const std::vector<float> values(tensor.values.begin(), tensor.values.end());
                const auto bytes = std::as_bytes(std::span(values));
                tensor.place = code_.constants.size();
                tensor.values = {};
                code_.constants.insert(code_.constants.end(), bytes.begin(), bytes.end());
                code_.constants.resize(roundUp(code_.constants.size(), kAlignment));
            }
        }
        code_.text =
            "#include \"engine/inference/cuda/device/library.cu\"\n"
            "namespace beambench::inference::device {\n";
        for (const Pass& pass : plan.passes) {
            std::visit([&](const auto& own) { add(own); }, pass);
        }
        code_.text += "}\n";
    }

    Code take() { return std::move(code_); }

private:
    [[nodiscard]] bool isHalf(std::size_t tensor) const {
        const Role role = code_.tensors[tensor].role;
        return config_.rows == Precision::F16 && (role == Role::Input || role == Role::Output);
    }
    [[nodiscard]] const char* typeOf(std::size_t tensor) const { return isHalf(tensor) ? "Half" : "float"; }

    void define(const Kernel& kernel, const char* third, const std::string& body) {
        code_.text += fmt::format(
            "extern \"C\" __global__ void __launch_bounds__({}) pass{}({}* __restrict__ result, "
            "const {}* __restrict__ a, const {}* __restrict__ b, Size units) {{\n    {};\n}}\n",
            kernel.threads, code_.kernels.size(), typeOf(kernel.result), typeOf(kernel.a), third, body);
        code_.kernels.push_back(kernel);
    }

    static std::string nest(const std::vector<Loop>& loops) {
        std::vector<std::string> types;
        for (const Loop& loop : std::views::reverse(loops)) {
            types.push_back(fmt::format("Loop<{}, {}>", loop.count, fmt::join(loop.steps, ", ")));
        }
        return fmt::format("Loops<{}>", fmt::join(types, ", "));
    }

    static std::string kindOf(const Operation& operation) {
        const std::string function = nameOf(operation.function, operation.alpha);
        switch (operation.kind) {
            case Operation::Kind::Map:
                return fmt::format("Map<{}>", function);
            case Operation::Kind::Product:
                return fmt::format("Product<{}>", nest(operation.inner));
            case Operation::Kind::Softmax:
                return fmt::format("Softmax<{}>", nest(operation.inner));
            case Operation::Kind::Reduce:
                return fmt::format("Reduce<{}, {}>", function, nest(operation.inner));
            case Operation::Kind::Gather:
                break;
        }
        return fmt::format("Gather<{}>", nest(operation.inner));
    }

    void add(const Operation& operation) {
        constexpr unsigned kThreads = 256;
        const bool isSoftmax = operation.kind == Operation::Kind::Softmax;
        if (countOf(operation.loops) == 0 || (isSoftmax && countOf(operation.inner) == 0)) {
            return;
        }
        Operands tensors = operation.tensors;
        tensors[2] = operation.operands() > 2 ? tensors[2] : tensors[1];
        Operands steps{};
        std::ranges::transform(tensors, steps.begin(), [&](std::size_t t) {
            return code_.tensors[t].role == Role::Constant ? 0 : code_.tensors[t].size;
        });
        define({.result = tensors[0],
                .a = tensors[1],
                .b = tensors[2],
                .spread = countOf(operation.loops),
                .unitsInBlock = kThreads,
                .threads = kThreads},
               typeOf(tensors[2]),
               fmt::format("runOperation<{}, {}>(result, a, b, units, {{{}}}, {{{}}})", kindOf(operation),
                           nest(operation.loops), fmt::join(operation.offsets, ", "), fmt::join(steps, ", ")));
    }

    void add(const Chain& chain) {
        const std::size_t columns = chain.layers.back().outputs;
        if (columns == 0 || chain.rows == 0) {
            return;
        }
        Kernel kernel{
            .result = chain.to, .a = chain.from, .constants = code_.constants.size(), .unitsInItem = chain.rows};
        kernel.slices = static_cast<unsigned>(columns > kWidest ? groupsOf(columns, kSlice) : 1);
        std::string types;
        for (std::size_t slice = 0; slice < kernel.slices; ++slice) {
            types = ChainPacker(code_.constants, slice * kSlice).pack(chain);
        }
        const std::size_t constants = (code_.constants.size() - kernel.constants) / kernel.slices;
        const Layout layout = layOut(chain, constants, isHalf(chain.from) ? 2 : 4, target_.sharedBytes);
        kernel.unitsInBlock = layout.blocks * kDepth;
        kernel.threads = static_cast<unsigned>(layout.warps * kLanes);
        kernel.sharedBytes =
            (layout.shared ? constants : 0) + (layout.warps * kernel.unitsInBlock * layout.stagedRow);
        const std::string shape = fmt::format("Shape{}", code_.kernels.size());
        code_.text +=
            fmt::format("struct {} {{ static constexpr Layout kLayout{{{}, {}, {}, {}, {}, {}}}; }};\n", shape,
                        layout.blocks, layout.warps, constants, layout.shared, layout.stagedRow, columns);
        define(kernel, "char",
               fmt::format("Chain<{}, {}, {}, {}>::run(result, a, b, units)", shape, typeOf(chain.from),
                           typeOf(chain.to), types));
    }

    const Config& config_;
    const Target& target_;
    Code code_;
};

}  // namespace

Code generate(const Program& program, const Config& config, const Target& target) {
    return Generator(program, config, target).take();
}

}  // namespace beambench::inference::gpu
