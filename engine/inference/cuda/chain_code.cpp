// The host's side of device/chain.hpp.

#include <fmt/format.h>

#include <algorithm>

#include "engine/inference/cuda/code.hpp"

namespace beambench::inference::gpu {
namespace {

constexpr std::size_t kDepth = 16;
constexpr std::size_t kRegisters = 200;  ///< how many of a lane's 255 registers may hold factors and sums

/// The registers that a layer needs for a block of 16 rows. A chain's first layer holds no factors, since it reads
/// them as it goes.
std::size_t registersOf(const Layer& layer, bool first) {
    return (first ? 0 : roundUp(layer.inputs, kDepth) / (layer.half ? 4 : 2)) +
           (roundUp(layer.outputs, kTile) / 2);
}

/// Rough counts of a warp's instructions: for a layer's products, and for all of it.
std::size_t productsOf(const Layer& layer) {
    return groupsOf(layer.inputs, kDepth) * groupsOf(layer.outputs, kTile) * (layer.half ? 2 : 19);
}

std::size_t lengthOf(const Layer& layer) {
    const auto longSteps = static_cast<std::size_t>(std::ranges::count_if(layer.after, isLong, &Step::function));
    return productsOf(layer) + (layer.outputs / 2 * (3 + layer.after.size() + (20 * longSteps))) + 100;
}

/// At least the bytes of the lists that go with some steps.
std::size_t listBytes(const Steps& steps, std::size_t columns) {
    return (steps.size() + 2) * roundUp(columns, kTile) * sizeof(float);
}

/// Appends a chain's constants, and gives the types that read them.
class ChainPacker {
public:
    explicit ChainPacker(Writer& writer) : writer_(writer), begin_(writer.beginConstants()) {}

    std::string pack(const Chain& chain) {
        std::string types = steps(chain.before, chain.layers.front().inputs);
        for (const Layer& layer : chain.layers) {
            const std::size_t offset = size();
            weights(layer);
            row(layer.bias, roundUp(layer.outputs, kTile));
            row({layer.unit}, 4);
            types += fmt::format(",\n        Layer<{}, {}, {}, {}, {}>", layer.inputs, layer.outputs, layer.half,
                                 offset, steps(layer.after, layer.outputs));
        }
        return types;
    }

    [[nodiscard]] const Argument& begin() const { return begin_; }
    [[nodiscard]] std::size_t size() const { return writer_.code().constants.size() - begin_.offset; }
    /// The definitions that the types need.
    [[nodiscard]] const std::string& structs() const { return structs_; }

private:
    void row(std::vector<float> values, std::size_t count) {
        values.resize(count);
        writer_.put<float>(values);
    }

    std::string steps(const Steps& all, std::size_t columns) {
        const std::string name = fmt::format("Steps{}", named_++);
        structs_ += structOf(name, all);
        std::string type = fmt::format("Listed<{}, {}, {}>", name, size(), roundUp(columns, kTile));
        for (const Step& step : all) {
            row(step.operand, roundUp(step.operand.size(), kTile));
        }
        return type;
    }

    /// Appends 16 bytes for each lane, each load and each step of 16 inputs: four weights of one tile, or in FP16
    /// of two tiles.
    void weights(const Layer& layer) {
        const std::size_t together = layer.half ? 2 : 1;
        for (std::size_t step = 0; step < groupsOf(layer.inputs, kDepth); ++step) {
            for (std::size_t tile = 0; tile < groupsOf(layer.outputs, kTile); tile += together) {
                for (std::size_t i = 0; i < kLanes * together * 4; ++i) {
                    const std::size_t lane = i / (together * 4);
                    const std::size_t k = (step * kDepth) + (i / 2 % 2 * kTile) + (lane % 4 * 2) + (i % 2);
                    const std::size_t c = ((tile + (i / 4 % together)) * kTile) + (lane / 4);
                    const float weight =
                        k < layer.inputs && c < layer.outputs ? layer.weights[(k * layer.outputs) + c] : 0;
                    if (layer.half) {
                        writer_.put<std::uint16_t>(std::array{toHalf(weight / layer.unit)});
                    } else {
                        writer_.put<float>(std::array{weight});
                    }
                }
            }
        }
    }

    Writer& writer_;
    Argument begin_;
    std::string structs_;
    std::size_t named_ = 0;
};

struct Layout {
    std::size_t blocks = 1;
    std::size_t warps = 8;
    std::size_t stagedRow = 0;
};

/// `room` is the shared memory that the constants leave for the rows. Taking two blocks of rows at a time halves
/// the reads of the weights.
Layout layOut(const Chain& chain, std::size_t numberBytes, std::size_t room) {
    constexpr std::size_t kFewRegisters = 128;  // With so few registers, twelve warps fit.
    std::size_t registers = 0;
    bool allHalf = true;
    for (const Layer& layer : chain.layers) {
        registers = std::max(registers, registersOf(layer, &layer == &chain.layers.front()));
        allHalf = allHalf && layer.half;
    }
    const std::size_t rowBytes = chain.layers.front().inputs * numberBytes;
    const std::size_t banks = kTile * numberBytes;
    const std::size_t staged = rowBytes % kAlignment == 0 ? (groupsOf(rowBytes, banks) | 1) * banks : rowBytes;
    const std::size_t mostWarps = registers <= kFewRegisters ? 12 : 8;
    for (const Layout& layout : {Layout{allHalf && 2 * registers <= kRegisters ? 2U : 1U, 8, staged},
                                 Layout{1, mostWarps, staged}, Layout{1, 8, staged}}) {
        if (layout.blocks * kDepth * layout.warps * staged <= room) {
            return layout;
        }
    }
    return {1, mostWarps, 0};
}

}  // namespace

// A warp takes its rows through a chain alone. So a layer may be only so long that a few rows are not slower there
// than in a kernel of its own. The length of the whole chain sets the time to compile it.
bool fitsWarp(const Chain& chain, const Layer& layer, const Target& target) {
    constexpr std::size_t kMostProducts = 820;
    constexpr std::size_t kLongest = 3600;
    std::size_t length = 0;
    std::size_t bytes = listBytes(Steps(kMostSteps), chain.layers.front().inputs);
    const auto fits = [&](const Layer& own) {
        length += lengthOf(own);
        bytes += (roundUp(own.inputs, kDepth) * roundUp(own.outputs, kDepth) * (own.half ? 2 : 4)) +
                 listBytes(own.after, own.outputs);
        return productsOf(own) <= kMostProducts && registersOf(own, &own == &chain.layers.front()) <= kRegisters;
    };
    return std::ranges::all_of(chain.layers, fits) && fits(layer) && length <= kLongest &&
           bytes <= target.sharedBytes;
}

Kernel chainKernel(const Chain& chain, Writer& writer) {
    ChainPacker packer(writer);
    const std::string types = packer.pack(chain);
    const Layout layout =
        layOut(chain, bytesOf(writer.storage(chain.from)), writer.target().sharedBytes - packer.size());
    Kernel kernel{.arguments = {{chain.to}, {chain.from}, packer.begin()},
                  .threads = layout.warps * kLanes,
                  .sharedBytes = packer.size() + (layout.warps * layout.blocks * kDepth * layout.stagedRow),
                  .unitsInItem = chain.rows,
                  .unitsInBlock = layout.blocks * kDepth};
    const char* const in = typeOf(writer.storage(chain.from));
    const char* const out = typeOf(writer.storage(chain.to));
    writer.define(kernel, "chain.hpp",
                  fmt::format("{}struct Shape {{ static constexpr Layout kLayout{{{}, {}, {}, {}, {}}}; }};\n",
                              packer.structs(), layout.blocks, layout.warps, packer.size(), layout.stagedRow,
                              chain.layers.back().outputs),
                  fmt::format("{}* out, const {}* in, const char* constants", out, in),
                  fmt::format("    Chain<Shape, {}, {}, {}>::run(out, in, constants, units);\n", in, out, types));
    return kernel;
}

}  // namespace beambench::inference::gpu
