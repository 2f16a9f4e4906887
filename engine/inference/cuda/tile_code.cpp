// The host's side of device/tiles.hpp.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/inference/cuda/code.hpp"

namespace beambench::inference::gpu {
namespace {

constexpr std::size_t kOwn = 8;
constexpr std::size_t kMostGroups = 8;
constexpr std::size_t kWidest = 256;

/// The inputs or the outputs of a layer.
struct Side {
    Side(const Chain& chain, std::size_t operand, const Writer& writer)
        : tensor(operand == 0 ? chain.to : chain.from),
          storage(writer.storage(tensor)),
          spill(writer.spillOf(tensor)),
          aligned(writer.tensor(tensor).role == Role::Scratch) {
        const Layer& layer = chain.layers.front();
        const Places places = chain.scattered.value_or(Places{
            {{chain.rows, {layer.outputs, layer.inputs}}}, {{layer.inputs, {0, 1}}}, {{layer.outputs, {1, 0}}}});
        const std::vector<Loop>& columns = operand == 0 ? places.outputs : places.inputs;
        count = countOf(columns);
        linear = columns.size() <= 1;
        if (spill) {
            row = fmt::format("i / {0}U * {1}U + i % {0}U * {2}U", kWovenRows, kWovenRows * roundUp(count, kGroup),
                              kGroup);
            column = fmt::format("i / {0}U * {1}U + i % {0}U", kGroup, kWovenRows * kGroup);
            return;
        }
        std::vector<Loop> all = places.rows;
        all.insert(all.begin(), Loop{2})->steps.at(operand) = writer.tensor(tensor).size;
        row = offsetOf(all, operand, "i");
        column = offsetOf(columns, operand, "i");

        // A run must be aligned in every row and every item.
        all.insert(all.end(), columns.begin(), columns.end());
        std::size_t bits = (kAlignment / bytesOf(storage)) |
                           (columns.empty() || all.back().steps.at(operand) != 1 ? 1 : all.back().count);
        all.pop_back();
        for (const Loop& loop : all) {
            bits |= loop.steps.at(operand);
        }
        run = std::size_t{1} << std::countr_zero(bits);
    }

    /// Where number j of lane t is in a row, given 32 x group + 8 t + j.
    [[nodiscard]] std::size_t placeOf(std::size_t slot) const {
        const std::size_t j = slot % kOwn;
        return (slot / kGroup * kGroup) + (j / run * 4 * run) + (slot % kGroup / kOwn * run) + (j % run);
    }
    [[nodiscard]] std::size_t groups() const { return groupsOf(count, kGroup); }

    /// The members of the layer's struct for this side.
    [[nodiscard]] std::string members(const char* constant, const char* prefix) const {
        return fmt::format(
            "    static constexpr Side {0}{{{2}, {3}, {4}, {5}, {8}}};\n"
            "    __device__ static unsigned {1}Row(unsigned i) {{ return {6}; }}\n"
            "    __device__ static unsigned {1}Column(unsigned i) {{ return {7}; }}\n",
            constant, prefix, count, run, spill.has_value(), aligned, row, column, linear);
    }

    std::size_t tensor;
    Storage storage;
    std::optional<std::size_t> spill;
    bool aligned;
    bool linear = true;
    std::size_t count = 0;
    std::size_t run = kOwn;
    std::string row;  ///< this and the next are expressions for the offset of number i
    std::string column;
};

/// Here and in the weights, the columns past the last repeat it, so that their results are as tame as its own.
void putList(const std::vector<float>& values, const Side& side, Writer& writer) {
    std::vector<float> list(roundUp(values.size(), kGroup));
    for (std::size_t slot = 0; slot < list.size(); ++slot) {
        list[slot] = values[std::min(side.placeOf(slot), values.size() - 1)];
    }
    writer.put<float>(list);
}

/// The bytes of one column's weights for one group of inputs.
std::size_t columnBytes(const Layer& layer) {
    return kGroup * (layer.bytes != Bytes::None ? 1 : (layer.half ? 2 : 8));
}

/// The nearest number that TF32 holds, or the next one towards 0 at the end of its range.
float leadingPartOf(float weight) {
    const std::uint32_t half = std::abs(weight) < 0x1p127F ? 0x1000 : 0;
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(weight) + half) & ~0x1FFFU);
}

/// Appends the weights of 8 columns for one group of inputs: [word][column][lane].
void putEightColumns(const Layer& layer, const Side& in, const Side& out, std::size_t group, std::size_t tile,
                     Writer& writer) {
    std::array<std::int8_t, kTile * kGroup> bytes{};
    std::array<std::uint16_t, kTile * kGroup> halves{};
    std::array<float, 2 * kTile * kGroup> parts{};
    for (std::size_t c = 0; c < kTile; ++c) {
        const std::size_t output = std::min(
            out.placeOf((tile / 4 * kGroup) + (c / 2 * kOwn) + (tile % 4 * 2) + (c % 2)), layer.outputs - 1);
        for (std::size_t slot = 0; slot < kGroup; ++slot) {
            const std::size_t input = in.placeOf((group * kGroup) + slot);
            const float weight = input < layer.inputs ? layer.weights[(input * layer.outputs) + output] : 0;
            const std::size_t j = slot % kOwn;
            const std::size_t lane = (4 * c) + (slot / kOwn);
            if (layer.bytes != Bytes::None) {
                bytes[(((j / 4 * kLanes) + lane) * 4) + (j % 4)] = static_cast<std::int8_t>(weight);
            } else if (layer.half) {
                halves[(((j / 2 * kLanes) + lane) * 2) + (j % 2)] = toHalf(weight / layer.unit);
            } else {
                const float high = leadingPartOf(weight);
                parts[(j * kLanes) + lane] = high;
                parts[((kOwn + j) * kLanes) + lane] = std::isfinite(high) ? weight - high : 0;
            }
        }
    }
    if (layer.bytes != Bytes::None) {
        writer.put<std::int8_t>(bytes);
    } else if (layer.half) {
        writer.put<std::uint16_t>(halves);
    } else {
        writer.put<float>(parts);
    }
}

Argument putConstants(const Chain& chain, const Side& in, const Side& out, Writer& writer) {
    const Layer& layer = chain.layers.front();
    const Argument begin = writer.beginConstants();
    writer.put<float>(std::array<float, kGroup>{layer.unit, static_cast<float>(writer.code().passes.size() % 2)});
    for (const Step& step : chain.before) {
        putList(step.operand, in, writer);
    }
    putList(layer.bias, out, writer);
    for (const Step& step : layer.after) {
        putList(step.operand, out, writer);
    }
    for (std::size_t group = 0; group < in.groups(); ++group) {
        for (std::size_t tile = 0; tile < out.groups() * kGroup / kTile; ++tile) {
            putEightColumns(layer, in, out, group, tile, writer);
        }
    }
    // The last step may reach past the end, and finds zeros there.
    const std::size_t beyond = (kMostGroups - 1) * out.groups() * kGroup;
    writer.put<std::byte>(std::vector<std::byte>(beyond * columnBytes(layer)));
    return begin;
}

/// The best size, up to `most`, for the parts of a count. Each part costs `extra` halves besides its size.
std::size_t bestPart(std::size_t count, std::size_t most, std::size_t extra) {
    const auto costOf = [&](std::size_t size) { return groupsOf(count, size) * ((2 * size) + extra); };
    std::size_t best = 1;
    for (std::size_t size = 2; size <= most; ++size) {
        best = costOf(size) <= costOf(best) ? size : best;
    }
    return best;
}

struct Tiling {
    Tiling(const Layer& layer, const Side& in, std::size_t columns, std::size_t laneRows, const Target& target)
        : width(columns), warps(width == kGroup ? 4 : 8), rows(laneRows) {
        // Narrow tiles leave room for a second block, which may be of the next kernel. But two of the few blocks
        // for a small batch must not share a multiprocessor.
        const std::size_t room =
            (rows == 1 ? target.sharedBytes * 58 / 100 : target.sharedBytes / (width <= 2 * kGroup ? 2 : 1)) -
            1024;
        const std::size_t groupBytes = width * columnBytes(layer);
        // A step is at least as long as a load takes, so long steps are better, if they add little padding.
        groups = bestPart(in.groups(), std::min(mostGroups(layer, in), room / 3 / groupBytes), 1);
        steps = groupsOf(in.groups(), groups);
        stageBytes = groups * groupBytes;
        stages = std::min({steps, std::max<std::size_t>(room / (stageBytes + 16), 2), kLanes});
    }

    /// How many groups of inputs the registers hold, once as they are loaded and once as factors.
    [[nodiscard]] std::size_t mostGroups(const Layer& layer, const Side& in) const {
        if (!layer.half) {
            return width == kGroup ? (rows == 1 ? 3 : 2) : 1;
        }
        const std::size_t loaded = rows * (in.storage == Storage::Half && in.run > 1 ? kOwn / 2 : kOwn);
        // Scattered inputs take registers for their addresses too.
        const std::size_t most = in.run == 1 ? 4 / rows : (rows == 1 ? 8 : 6);
        return std::min(most, (200 - (width / 2)) / ((layer.bytes != Bytes::None ? kOwn / 2 : kOwn) + loaded));
    }

    [[nodiscard]] bool stays() const { return stages == steps; }

    std::size_t width;
    std::size_t warps;
    std::size_t rows;
    std::size_t groups = 1;
    std::size_t steps = 1;
    std::size_t stages = 1;
    std::size_t stageBytes = 0;
};

/// A tile takes as long as its products or as its loads, and then stores its results. The figures are an H100's.
std::size_t clocksOf(const Tiling& tiling, const Layer& layer, const Side& in) {
    constexpr std::size_t kProductsInClock = 2048;
    constexpr std::size_t kBytesInClock = 48;
    constexpr std::size_t kStepClocks = 80;
    const std::size_t rows = 8 * tiling.rows * tiling.warps;
    const std::size_t inputs = rows * tiling.groups * kGroup;
    const std::size_t bytes = (inputs * bytesOf(in.storage)) + (tiling.stays() ? 0 : tiling.stageBytes);
    const std::size_t step =
        std::max(inputs * tiling.width * (layer.half ? 1 : 6) / kProductsInClock, bytes / kBytesInClock);
    return (tiling.steps * (step + kStepClocks)) + (rows * tiling.width / 16) + (4 * kStepClocks);
}

/// Hopper's instruction names every register of a tile, so it is written out for each width.
std::string hopperProduct(std::size_t width, const Layer& layer) {
    const bool inBytes = layer.bytes != Bytes::None;
    std::vector<std::string> names;
    std::vector<std::string> sums;
    for (std::size_t i = 0; i < width / 2; ++i) {
        names.push_back(fmt::format("%{}", i));
        const std::string sum = fmt::format("sums[{}][{}].{}", i / 4, i / 2 % 2, i % 2 == 0 ? 'x' : 'y');
        sums.push_back(inBytes ? fmt::format(R"("+r"(reinterpret_cast<int&>({})))", sum)
                               : fmt::format(R"("+f"({}))", sum));
    }
    const char* types = layer.half ? "k16.f32.f16.f16" : "k8.f32.tf32.tf32";
    const char* options = layer.half ? ", 1, 1, 0" : ", 1, 1";
    if (inBytes) {
        types = layer.bytes == Bytes::Signed ? "k32.s32.s8.s8" : "k32.s32.u8.s8";
        options = "";
    }
    const std::size_t n = names.size();
    return fmt::format(R"(    template <class Sums>
    __device__ static void multiply(Sums& sums, const Words& a, Size weights, int keeps) {{
        asm volatile("{{ .reg .pred keeps; setp.ne.b32 keeps, %{}, 0; "
            "wgmma.mma_async.sync.aligned.m64n{}{} {{{}}}, {{%{}, %{}, %{}, %{}}}, %{}, keeps{}; }}"
            : {}
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(weights), "r"(keeps));
    }}
)",
                       n + 5, width, types, fmt::join(names, ", "), n, n + 1, n + 2, n + 3, n + 4, options,
                       fmt::join(sums, ", "));
}

}  // namespace

std::optional<Kernel> weavingKernel(Chain& chain, Writer& writer) {
    constexpr std::size_t kThreads = 256;
    const Layer& layer = chain.layers.front();
    const Side in(chain, 1, writer);
    if (chain.scattered || !layer.half || layer.outputs <= kWidest || !chain.before.empty() ||
        in.run * bytesOf(in.storage) >= 8) {
        return std::nullopt;
    }
    chain.from = writer.addScratch(0);
    const std::size_t spill = writer.weave(chain.from, chain.rows, layer.inputs);
    Kernel kernel{.arguments = {{chain.from}, {in.tensor}, {spill}},
                  .threads = kThreads,
                  .unitsInItem = chain.rows * in.groups() * kGroup / kOwn,
                  .unitsInBlock = kThreads};
    writer.define(kernel, "weave.hpp", "",
                  fmt::format("Half* out, const {}* in, float* spill", typeOf(in.storage)),
                  fmt::format("    weave<{}>(out, in, spill, units);\n", layer.inputs));
    return kernel;
}

std::vector<Kernel> tileKernels(Chain& chain, Writer& writer) {
    constexpr std::size_t kFewestForBytes = 512;
    Layer& layer = chain.layers.front();
    const Side in(chain, 1, writer);
    // Bytes pay only where the products take most of the time.
    if (!in.spill || writer.target().capability != 90 || std::min(layer.inputs, layer.outputs) < kFewestForBytes) {
        layer.bytes = Bytes::None;
    }
    const Side out(chain, 0, writer);
    const Argument constants = putConstants(chain, in, out, writer);
    std::vector<Kernel> kernels;
    // In FP32 a lane holds each sum twice.
    for (std::size_t most = layer.half ? kWidest : kWidest / 2, last = 0; most >= kGroup / 2; most /= 2) {
        const Tiling tiling(layer, in, bestPart(out.groups(), groupsOf(most, kGroup), 3) * kGroup,
                            most < kGroup ? 1 : 2, writer.target());
        if (std::exchange(last, tiling.width * tiling.rows) == tiling.width * tiling.rows) {
            continue;
        }
        Kernel& kernel = kernels.emplace_back(Kernel{.arguments = {{out.tensor},
                                                                   {in.tensor},
                                                                   constants,
                                                                   {out.spill.value_or(Argument::kConstants)},
                                                                   {in.spill.value_or(Argument::kConstants)}},
                                                     .threads = tiling.warps * kLanes,
                                                     .sharedBytes = tiling.stages * (tiling.stageBytes + 16),
                                                     .unitsInItem = chain.rows,
                                                     .unitsInBlock = 8 * tiling.rows * tiling.warps,
                                                     .slices = groupsOf(layer.outputs, tiling.width),
                                                     .keepsSlice = tiling.stays(),
                                                     .clocks = clocksOf(tiling, layer, in)});
        writer.define(
            kernel, "tiles.hpp",
            fmt::format("struct Own {{\n    static constexpr Tiling kTiling{{Kind::{}, {}, {}, {}, {}, "
                        "{}}};\n{}{}{}{}{}}};\n",
                        layer.bytes != Bytes::None ? "Byte" : (layer.half ? "Half" : "Single"), tiling.width,
                        tiling.warps, tiling.rows, tiling.groups, tiling.stages, in.members("kIn", "in"),
                        out.members("kOut", "out"), structOf("Before", chain.before),
                        structOf("After", layer.after), hopperProduct(tiling.width, layer)),
            fmt::format("{}* out, const {}* in, const char* constants, float* outSpill, const float* inSpill",
                        typeOf(out.storage), typeOf(in.storage)),
            fmt::format("    Tiles<Own, {}, {}>(out, in, constants, outSpill, inSpill, units).run();\n",
                        typeOf(in.storage), typeOf(out.storage)));
    }
    return kernels;
}

}  // namespace beambench::inference::gpu
