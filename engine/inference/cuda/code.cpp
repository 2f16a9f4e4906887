#include "engine/inference/cuda/code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <ranges>

namespace beambench::inference::gpu {

Writer::Writer(std::vector<Tensor> tensors, const Config& config, const Target& target)
    : config_(config), target_(target), code_{.tensors = std::move(tensors), .mostItems = INT32_MAX} {
    for (const Tensor& own : code_.tensors) {
        allowFor(own.role == Role::Constant ? 1 : own.size);
    }
}

std::size_t Writer::addScratch(std::size_t size) {
    code_.tensors.push_back({Role::Scratch, size});
    return code_.tensors.size() - 1;
}

std::size_t Writer::weave(std::size_t t, std::size_t rows, std::size_t columns) {
    code_.tensors[t].size = rows * roundUp(columns, kGroup) / 2;
    code_.itemsTogether = rows % kWovenRows == 0 ? code_.itemsTogether : kWovenRows;
    allowFor(2 * code_.tensors[t].size);
    return spills_[t] = addScratch(rows * columns);
}

std::optional<std::size_t> Writer::spillOf(std::size_t t) const {
    return spills_.contains(t) ? std::optional(spills_.at(t)) : std::nullopt;
}

Storage Writer::storage(std::size_t t) const {
    return spills_.contains(t) ? Storage::Half : storageOf(tensor(t), config_);
}

Argument Writer::beginConstants() {
    constexpr std::size_t kCacheLine = 128;
    code_.constants.resize(roundUp(code_.constants.size(), kCacheLine));
    return {.offset = code_.constants.size()};
}

Argument Writer::constant(std::size_t t, bool wide) {
    if (!constants_.contains({t, wide})) {
        constants_[{t, wide}] = beginConstants();
        const std::vector<double>& values = tensor(t).values;
        if (wide) {
            put<double>(values);
        } else {
            put<float>(std::vector<float>(values.begin(), values.end()));
        }
    }
    return constants_.at({t, wide});
}

void Writer::allowFor(std::size_t countInItem) {
    code_.mostItems = std::min(code_.mostItems, INT32_MAX / std::max<std::size_t>(countInItem, 1));
}

void Writer::define(Kernel& kernel, std::string_view header, std::string_view types, std::string_view parameters,
                    std::string_view body) {
    const std::string text = fmt::format(
        "#include \"engine/inference/cuda/device/{}\"\nnamespace beambench::inference::device {{\n{}"
        "extern \"C\" __global__ void __launch_bounds__({}) pass({}, Size units) {{\n{}}}\n}}\n",
        header, types, kernel.threads, parameters, body);
    const auto [place, isNew] = texts_.emplace(text, code_.texts.size());
    if (isNew) {
        code_.texts.push_back(text);
    }
    kernel.text = place->second;
}

const char* typeOf(Storage storage) {
    if (storage == Storage::Half) {
        return "Half";
    }
    return storage == Storage::Float ? "float" : "double";
}

std::string nameOf(Function function, float alpha) {
    return fmt::format("Function({}), {:#x}U", static_cast<int>(function), std::bit_cast<std::uint32_t>(alpha));
}

std::string offsetOf(std::span<const Loop> loops, std::size_t operand, const std::string& turn) {
    std::vector<Loop> own;
    for (const Loop& loop : loops) {
        own.push_back({loop.count, {loop.steps.at(operand)}});
    }
    simplify(own);
    std::string sum = "0U";
    std::size_t inside = 1;
    for (const Loop& loop : std::views::reverse(own)) {
        if (loop.steps[0] != 0 && loop.count != 0) {
            const std::string wrap = &loop == &own.front() ? "" : fmt::format(" % {}U", loop.count);
            sum += fmt::format(" + {} / {}U{} * {}U", turn, inside, wrap, loop.steps[0]);
        }
        inside *= std::max<std::size_t>(loop.count, 1);
    }
    return sum;
}

std::string structOf(const std::string& name, const Steps& steps) {
    std::string body;
    std::size_t operands = 0;
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const Step& step = steps[i];
        const auto argument = [&](std::size_t value) {
            return value == Step::kOperand ? fmt::format("operands[{}]", operands) : fmt::format("v{}", value);
        };
        body +=
            fmt::format("        const float v{} = apply<{}>({}, {});\n", i + 1, nameOf(step.function, step.alpha),
                        argument(step.arguments[0]), argument(step.arguments[1]));
        operands += step.operand.empty() ? 0 : 1;
    }
    return fmt::format(
        "struct {} {{\n    static constexpr bool kNone = {};\n    static constexpr int kOperands = {};\n"
        "    __device__ static float of(float v0, const float* operands) {{\n{}        return v{};\n    }}\n}};\n",
        name, steps.empty(), operands, body, steps.size());
}

}  // namespace beambench::inference::gpu
