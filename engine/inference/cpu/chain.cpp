// A chain of dense layers takes a few rows at a time through all its layers, so that their activations stay in the
// cache.

#include <algorithm>
#include <utility>

#include "engine/inference/cpu/passes.hpp"

namespace beambench::inference::cpu {
namespace {

/// Steps on rows that are padded to whole panels.
class PaddedSteps {
public:
    PaddedSteps(Steps steps, std::size_t columns) : steps_(std::move(steps)), columns_(roundUp(columns, kPanel)) {
        for (std::size_t i = 0; i < steps_.size(); ++i) {
            steps_[i].operand.resize(steps_[i].operand.empty() ? 0 : columns_, 1);
            branches_ = branches_ ||
                        std::ranges::any_of(steps_[i].arguments, [&](std::size_t value) { return value < i; });
        }
    }

    [[nodiscard]] bool empty() const { return steps_.empty(); }
    [[nodiscard]] std::size_t room() const { return branches_ ? steps_.size() * kRowsAtOnce * columns_ : 0; }

    /// Replaces the rows by their results. If a step needs an older value than the last, each value has its room.
    void apply(std::size_t rows, Rows<float> own, float* room) const {
        const std::size_t atOnce = branches_ ? kRowsAtOnce : rows;
        for (std::size_t first = 0; first < rows; first += atOnce) {
            const auto placeOf = [&](std::size_t value) {
                return branches_ && value % steps_.size() != 0
                           ? Rows<float>{room + (value * kRowsAtOnce * columns_), columns_}
                           : Rows<float>{own[first], own.step};
            };
            for (std::size_t i = 0; i < steps_.size(); ++i) {
                const Step& step = steps_[i];
                const auto argument = [&](std::size_t value) {
                    return value == Step::kOperand ? Rows<const float>{step.operand.data()}
                                                   : Rows<const float>{placeOf(value).first, placeOf(value).step};
                };
                map({step.function, step.alpha, std::min(atOnce, rows - first), columns_, placeOf(i + 1),
                     argument(step.arguments[0]), argument(step.arguments[1])});
            }
        }
    }

private:
    static constexpr std::size_t kRowsAtOnce = 8;

    Steps steps_;
    std::size_t columns_;
    bool branches_ = false;
};

struct PackedLayer {
    explicit PackedLayer(const Layer& layer)
        : inputs(layer.inputs),
          outputs(layer.outputs),
          weights(allocateBuffer(Backend::Cpu, (inputs + 1) * roundUp(outputs, kPanel) * sizeof(float))),
          isFinite(std::ranges::all_of(layer.weights, [](float weight) { return std::isfinite(weight); })),
          rectifies(layer.after.size() == 1 && layer.after.front().function == Function::Relu),
          after(rectifies ? Steps() : layer.after, outputs) {
        for (std::size_t k = 0; k < inputs; ++k) {
            for (std::size_t c = 0; c < outputs; ++c) {
                weights.as<float>()[(((c / kPanel * inputs) + k) * kPanel) + (c % kPanel)] =
                    layer.weights[(k * outputs) + c];
            }
        }
        std::ranges::copy(layer.bias, bias());
    }

    [[nodiscard]] float* bias() const { return weights.as<float>() + (inputs * roundUp(outputs, kPanel)); }

    std::size_t inputs;
    std::size_t outputs;
    Buffer weights;  ///< [output / kPanel][input][output % kPanel], followed by the bias
    bool isFinite;
    bool rectifies;
    PaddedSteps after;
};

class ChainRoutine final : public Routine {
public:
    explicit ChainRoutine(const Chain& chain)
        : rows_(chain.rows), before_(chain.before, chain.layers.front().inputs), stepsRoom_(before_.room()) {
        for (const Layer& layer : chain.layers) {
            stepsRoom_ = std::max(stepsRoom_, layers_.emplace_back(layer).after.room());
            pitch_ = std::max(pitch_, pitchOf(std::max(layer.inputs, layer.outputs)));
        }
    }

    [[nodiscard]] std::size_t room() const override { return (2 * kMostRows * pitch_) + stepsRoom_; }

    void run(const Memory& memory) const override {
        const std::size_t rows = memory.items * rows_;
        const Rows<const float> inputs{memory.sources[0].first, layers_.front().inputs};
        const Rows<float> outputs{memory.result.first, layers_.back().outputs};
        for (std::size_t first = 0, count = 0; first < rows; first += count) {
            // A few last rows go with those before them, and so need no pass of their own over the weights.
            count = rows - first <= kMostRows ? rows - first : kRows;
            runRows(count, {inputs[first], inputs.step}, {outputs[first], outputs.step}, memory.room,
                    {inputs[first + count], inputs[std::min(first + count + kRows, rows)]});
        }
    }

private:
    static constexpr std::size_t kRows = 48;

    static void copyRows(std::size_t rows, std::size_t columns, Rows<float> to, Rows<const float> from) {
        copy(std::array{Loop{rows, {to.step, from.step}}, Loop{columns, {1, 1}}}, to.first, from.first);
    }

    void runRows(std::size_t rows, Rows<const float> source, Rows<float> result, float* room,
                 std::span<const float> upcoming) const {
        Rows<float> own{room, pitch_};
        Rows<float> other{room + (kMostRows * pitch_), pitch_};
        float* const stepsRoom = room + (2 * kMostRows * pitch_);
        if (!before_.empty()) {
            copyRows(rows, source.step, own, source);
            before_.apply(rows, own, stepsRoom);
            source = {own.first, own.step};
        }
        const bool fitsResult = result.step % kPanel == 0;
        for (const PackedLayer& layer : layers_) {
            const Rows<float> out = fitsResult && &layer == &layers_.back() ? result : other;
            multiply({.rows = rows,
                      .inputs = layer.inputs,
                      .outputs = layer.outputs,
                      .weights = {layer.weights.as<float>(), 0, layer.inputs * kPanel},
                      .bias = layer.bias(),
                      .hasZeros = layer.isFinite && (&layer != &layers_.front() || layer.inputs % kPanel == 0),
                      .rectifies = layer.rectifies,
                      .in = source,
                      .out = out,
                      .upcoming = std::exchange(upcoming, {})});
            layer.after.apply(rows, out, stepsRoom);
            std::swap(own, other);
            source = {out.first, out.step};
        }
        if (!fitsResult) {
            copyRows(rows, result.step, result, source);
        }
    }

    std::size_t rows_;
    PaddedSteps before_;
    std::vector<PackedLayer> layers_;
    std::size_t pitch_ = 0;
    std::size_t stepsRoom_;
};

}  // namespace

std::unique_ptr<Routine> chainRoutine(const Chain& chain) {
    return std::make_unique<ChainRoutine>(chain);
}

}  // namespace beambench::inference::cpu
