#include "engine/inference/cpu/passes.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace beambench::inference::cpu {
namespace {

/// Gathers the numbers of an operation's innermost loop, for SIMD, and scatters the results.
void mapLine(const Operation& map, const Loop& line, float* result, const float* a, const float* b) {
    constexpr std::size_t kPiece = 256;
    const auto move = [](const float* from, std::size_t fromStep, float* to, std::size_t toStep,
                         std::size_t count) {
        if (fromStep == 1 && toStep == 1) {
            std::copy_n(from, count, to);
            return;
        }
        for (std::size_t i = 0; i < count; ++i) {
            to[i * toStep] = from[i * fromStep];
        }
    };
    if (map.function == Function::Copy) {
        move(a, line.steps[1], result, line.steps[0], line.count);
        return;
    }
    std::array<std::array<float, kPiece>, 2> pieces;
    for (std::size_t first = 0; first < line.count; first += kPiece) {
        const std::size_t count = std::min(kPiece, line.count - first);
        for (std::size_t i = 1; i < map.operands(); ++i) {
            float* piece = pieces[i - 1].data();
            move((i == 1 ? a : b) + (first * line.steps[i]), line.steps[i], piece, 1, count);
            std::fill(piece + count, piece + roundUp(count, kPanel), 1);
        }
        cpu::map({map.function, map.alpha, 1, count, {pieces[0].data()}, {pieces[0].data()}, {pieces[1].data()}});
        move(pieces[0].data(), 1, result + (first * line.steps[0]), line.steps[0], count);
    }
}

void softmaxLine(const Loop& line, float* result, const float* a) {
    float most = -HUGE_VALF;
    for (std::size_t i = 0; i < line.count; ++i) {
        most = std::max(most, a[i * line.steps[1]]);
    }
    double sum = 0;
    for (std::size_t i = 0; i < line.count; ++i) {
        sum += result[i * line.steps[0]] = std::exp(a[i * line.steps[1]] - most);
    }
    for (std::size_t i = 0; i < line.count; ++i) {
        result[i * line.steps[0]] /= static_cast<float>(sum);
    }
}

/// Splits the loops into the outer ones and the innermost.
std::pair<std::span<const Loop>, Loop> peel(std::span<const Loop> loops) {
    return {loops.first(loops.empty() ? 0 : loops.size() - 1), loops.empty() ? Loop() : loops.back()};
}

float sumOfProducts(std::span<const Loop> inner, const float* a, const float* b) {
    const auto [outer, last] = peel(inner);
    double sum = 0;
    walk(outer, {}, [&, line = last](const Operands& at) {
        for (std::size_t k = 0; k < line.count; ++k) {
            sum += a[at[1] + (k * line.steps[1])] * b[at[2] + (k * line.steps[2])];
        }
    });
    return static_cast<float>(sum);
}

float reduced(const Operation& reduce, const float* a) {
    const auto [outer, last] = peel(reduce.inner);
    double result = reduce.alpha;
    walk(outer, {}, [&, line = last](const Operands& at) {
        for (std::size_t k = 0; k < line.count; ++k) {
            result = formulas::binary<double>(reduce.function, result, a[at[1] + (k * line.steps[1])]);
        }
    });
    return static_cast<float>(result);
}

std::vector<Step> padded(std::vector<Step> steps) {
    for (Step& step : steps) {
        step.operand.resize(roundUp(step.operand.size(), kPanel), 1);
    }
    return steps;
}

void applySteps(const std::vector<Step>& steps, std::size_t rows, std::size_t columns, Rows<float> own) {
    for (const Step& step : steps) {
        const Rows<const float> data{own.first, own.step};
        const Rows<const float> operand{step.operand.data()};
        map({step.function, step.alpha, rows, columns, own, step.reversed ? operand : data,
             step.reversed ? data : operand});
    }
}

void copyRows(Rows<const float> from, Rows<float> to, std::size_t rows, std::size_t columns) {
    for (std::size_t row = 0; row < rows; ++row) {
        std::copy_n(from[row], columns, to[row]);
    }
}

}  // namespace

void runOperation(const Operation& operation, std::size_t items, Rows<float> result, Rows<const float> a,
                  Rows<const float> b) {
    const bool isMap = operation.kind == Operation::Kind::Map;
    auto [loops, line] = isMap ? peel(operation.loops) : std::pair{std::span(operation.loops), Loop()};
    // Items that follow each other without a gap are treated as one long line.
    if (isMap && loops.empty() &&
        Operands{result.step, a.step, b.step} ==
            Operands{line.count * line.steps[0], line.count * line.steps[1], line.count * line.steps[2]}) {
        line.count *= std::exchange(items, 1);
    }
    for (std::size_t item = 0; item < items; ++item) {
        walk(loops, operation.offsets, [&, innermost = line](const Operands& at) {
            float* to = result[item] + at[0];
            if (isMap) {
                mapLine(operation, innermost, to, a[item] + at[1], b[item] + at[2]);
            } else if (operation.kind == Operation::Kind::Softmax) {
                softmaxLine(operation.inner.front(), to, a[item] + at[1]);
            } else if (operation.kind == Operation::Kind::Reduce) {
                *to = reduced(operation, a[item] + at[1]);
            } else if (operation.kind == Operation::Kind::Gather) {
                *to = gathered(operation.inner, a[item] + at[1], b[item][at[2]]);
            } else {
                *to = sumOfProducts(operation.inner, a[item] + at[1], b[item] + at[2]);
            }
        });
    }
}

PackedChain::PackedChain(const Chain& chain) : last_(chain.before) {
    for (const Layer& layer : chain.layers) {
        if (layer.half) {
            last_.push_back({Function::Narrow});
        }
        const std::size_t columns = roundUp(layer.outputs, kPanel);
        Buffer packed = allocateBuffer(Backend::Cpu, (layer.inputs + 1) * columns * sizeof(float));
        for (std::size_t c = 0; c < layer.outputs; ++c) {
            for (std::size_t k = 0; k < layer.inputs; ++k) {
                packed.as<float>()[(((c / kPanel * layer.inputs) + k) * kPanel) + (c % kPanel)] =
                    layer.weights[(k * layer.outputs) + c];
            }
        }
        std::ranges::copy(layer.bias, packed.as<float>() + (layer.inputs * columns));
        layers_.push_back(
            {layer.inputs, layer.outputs, std::move(packed), padded(std::exchange(last_, layer.after))});
        // Rows that are an odd number of cache lines apart do not evict each other from the cache.
        step_ = std::max(step_, (groupsOf(std::max(layer.inputs, layer.outputs), kPanel) | 1) * kPanel);
    }
    last_ = padded(last_);
}

void PackedChain::run(std::size_t rows, const float* in, float* out, float* room) const {
    const Rows<const float> inputs{in, layers_.front().inputs};
    const Rows<float> outputs{out, layers_.back().outputs};
    for (std::size_t first = 0; first < rows; first += kRows) {
        const std::size_t count = std::min(kRows, rows - first);
        Rows<float> own{room, step_};
        Rows<float> other{room + (kRows * step_), step_};
        Rows<const float> source{inputs[first], inputs.step};
        std::span upcoming(inputs[first + count], inputs[std::min(first + count + kRows, rows)]);
        if (!layers_.front().before.empty()) {
            copyRows(source, own, count, source.step);
            source = {own.first, own.step};
        }
        for (const PackedLayer& layer : layers_) {
            applySteps(layer.before, count, layer.inputs, own);
            const float* weights = layer.weights.as<float>();
            multiply({count, layer.inputs, layer.outputs, weights,
                      weights + (layer.inputs * roundUp(layer.outputs, kPanel)), source, other,
                      std::exchange(upcoming, {})});
            std::swap(own, other);
            source = {own.first, own.step};
        }
        applySteps(last_, count, outputs.step, own);
        copyRows(source, {outputs[first], outputs.step}, count, outputs.step);
    }
}

}  // namespace beambench::inference::cpu
