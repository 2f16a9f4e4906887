#include "engine/inference/halves.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "beambench/errors.hpp"
#include "engine/inference/trial.hpp"

namespace beambench::inference {
namespace {

/// The error that a trial may show, relative to an output's scale. It is well below the promised 5e-3, since other
/// rows will be worse than those of the trial.
constexpr double kAllowedError = 2e-3;

/// Indices of operations.
using Layers = std::vector<std::size_t>;

/// Which operand of a product is a constant, if one is.
std::size_t weightsOf(const Program& program, const Operation& product) {
    return program.tensors[product.tensors[1]].role == Role::Constant ? 1 : 2;
}

/// Large weights suggest small inputs, which FP16 would lose, so such a layer is no candidate.
Layers candidatesIn(const Program& program) {
    constexpr double kLargestWeight = 256;
    const std::vector<bool> decisive = decisiveIn(program);
    Layers layers;
    for (std::size_t i = 0; i < program.operations.size(); ++i) {
        const Operation& own = program.operations[i];
        if (own.kind != Operation::Kind::Product || decisive[own.tensors[0]] || isWide(own, program.tensors)) {
            continue;
        }
        const Tensor& weights = program.tensors[own.tensors[weightsOf(program, own)]];
        if (weights.role == Role::Constant &&
            std::ranges::all_of(weights.values, [](double w) { return std::abs(w) <= kLargestWeight; })) {
            layers.push_back(i);
        }
    }
    return layers;
}

/// Compares results in FP16 with those in FP32.
class Trial {
public:
    Trial(const Program& program, std::span<const std::vector<double>> sample) : program_(program) {
        constexpr double kMostWork = 1e9;
        constexpr double kMostItems = 512;
        rows_ = static_cast<std::size_t>(std::clamp(kMostWork / workOf(program), 1.0, kMostItems)) *
                program.rowsInItem;
        if (!sample.empty() && sample.size() != program.inputs.size()) {
            throw InputError("the sample must have rows for each of the model's inputs");
        }
        for (std::size_t i = 0; i < sample.size(); ++i) {
            const std::size_t given = sample[i].size() / std::max<std::size_t>(program.inputs[i].size(), 1);
            rows_ = std::min(rows_, given / program.rowsInItem * program.rowsInItem);
        }
        inputs_ = sample.empty() ? randomRows(program.inputs, rows_) : Columns(sample.begin(), sample.end());
        exact_ = resultsOf(program, inputs_, rows_);
    }

    [[nodiscard]] double errorWith(const Layers& halves) const {
        Program program = program_;
        for (const std::size_t layer : halves) {
            program.operations[layer].half = true;
        }
        return differenceOf(resultsOf(std::move(program), inputs_, rows_), exact_);
    }

private:
    const Program& program_;
    std::size_t rows_ = 0;
    Columns inputs_;
    Columns exact_;
};

/// Gives up the layers that do most harm, until the rest are good enough. A deep model's layers are tried in sets
/// of neighbours.
Layers harmlessAmong(Layers layers, const Trial& trial) {
    constexpr std::size_t kMostSets = 16;
    if (trial.errorWith(layers) <= kAllowedError) {
        return layers;
    }
    std::vector<std::pair<double, Layers>> sets(std::min(layers.size(), kMostSets));
    for (std::size_t i = 0; i < layers.size(); ++i) {
        sets[i * sets.size() / layers.size()].second.push_back(layers[i]);
    }
    for (auto& [error, set] : sets) {
        error = trial.errorWith(set);
    }
    std::ranges::sort(sets);
    do {
        for (const std::size_t layer : sets.back().second) {
            std::erase(layers, layer);
        }
        sets.pop_back();
    } while (!sets.empty() && (sets.back().first > kAllowedError || trial.errorWith(layers) > kAllowedError));
    return layers;
}

}  // namespace

void chooseHalves(Program& program, std::span<const std::vector<double>> sample) {
    const Layers candidates = candidatesIn(program);
    for (const std::size_t layer :
         candidates.empty() ? candidates : harmlessAmong(candidates, {program, sample})) {
        program.operations[layer].half = true;
    }
}

float unitOf(std::span<const double> weights) {
    constexpr double kLeastWeight = 0x1p-100;
    constexpr int kTopExponent = 14;
    return std::ldexp(1.0F, std::ilogb(std::max(largestOf(weights), kLeastWeight)) - kTopExponent);
}

void emulateHalves(Program& program) {
    std::vector<Operation> operations;
    for (Operation& own : program.operations) {
        if (std::exchange(own.half, false)) {
            const std::size_t side = weightsOf(program, own);
            Tensor weights = program.tensors[own.tensors[side]];
            const float unit = unitOf(weights.values);
            for (double& weight : weights.values) {
                weight = narrow(static_cast<float>(weight) / unit) * unit;
            }
            own.tensors[side] = program.tensors.size();
            program.tensors.push_back(std::move(weights));

            const std::size_t data = std::exchange(own.tensors[3 - side], program.tensors.size());
            const std::size_t size = program.tensors[data].size;
            program.tensors.push_back({Role::Scratch, size});
            operations.push_back({.function = Function::Narrow,
                                  .tensors = {own.tensors[3 - side], data},
                                  .loops = {{size, {1, 1}}}});
        }
        operations.push_back(std::move(own));
    }
    program.operations = std::move(operations);
}

}  // namespace beambench::inference
