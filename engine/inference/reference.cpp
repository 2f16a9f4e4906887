// The reference computes one item at a time, operation by operation, and in FP64 whatever precision is asked for.
// It rounds to FP32 only what decisiveIn() names, and what the model itself casts from doubles.

#include <cmath>

#include "engine/inference/backends.hpp"

namespace beambench::inference {
namespace {

double apply(Function function, double alpha, double a, double b) {
    return function == Function::Narrow ? narrow(static_cast<float>(a)) : formula(function, alpha, a, b);
}

class ReferenceEngine final : public BlockEngine {
public:
    ReferenceEngine(const Model& model, const Config& config)
        : BlockEngine(*model.program(), config), program_(model.program()), decisive_(decisiveIn(program())) {
        // The inputs and outputs get room too, for the whole time.
        std::vector<std::size_t> ports;
        for (const Tensor& tensor : program().tensors) {
            if (tensor.role == Role::Input || tensor.role == Role::Output) {
                ports.push_back(rooms_.size());
            }
            rooms_.push_back({tensor.role == Role::Constant ? Role::Constant : Role::Scratch, tensor.size});
        }
        std::vector<std::vector<std::size_t>> uses{ports};
        for (const Operation& operation : program().operations) {
            uses.emplace_back(operation.tensors.begin(), operation.tensors.begin() + operation.operands());
        }
        uses.push_back(ports);
        numbers_ = placeScratch(rooms_, uses);
    }

    [[nodiscard]] Backend backend() const override { return Backend::Reference; }
    [[nodiscard]] std::string device() const override { return "CPU, in FP64"; }
    [[nodiscard]] std::size_t passes() const override { return program().operations.size(); }

private:
    [[nodiscard]] const Program& program() const { return *program_; }
    [[nodiscard]] std::size_t blockItems() const override { return 1; }
    [[nodiscard]] std::size_t bytesFor(std::size_t items) const override {
        return items * numbers_ * sizeof(double);
    }

    void runBlock(const Block& block) const override {
        const std::vector<Tensor>& tensors = program().tensors;
        const auto room = [&](std::size_t t) {
            return std::span(reinterpret_cast<double*>(block.call.scratch.data()) + rooms_[t].place,
                             tensors[t].size);
        };
        const auto source = [&](std::size_t t) {
            return tensors[t].role == Role::Constant ? sourceOf(tensors[t].values) : sourceOf(room(t));
        };
        for (std::size_t t = 0; t < tensors.size(); ++t) {
            if (tensors[t].role == Role::Input) {
                convert(inputOf(block, tensors[t]), sinkOf(room(t)), tensors[t].size);
            }
        }
        for (const Operation& operation : program().operations) {
            const auto [result, a, b] = operation.tensors;
            evaluate(operation, sinkOf(room(result)), source(a), source(b));
            if (!tensors[result].wide && (decisive_[result] || isWide(operation, tensors))) {
                roundToFloat(room(result));
            }
        }
        for (std::size_t t = 0; t < tensors.size(); ++t) {
            if (tensors[t].role == Role::Output) {
                convert(source(t), outputOf(block, tensors[t]), tensors[t].size);
            }
        }
    }

    std::shared_ptr<const Program> program_;
    std::vector<bool> decisive_;
    std::vector<Tensor> rooms_;
    std::size_t numbers_ = 0;
};

}  // namespace

void evaluate(const Operation& operation, Sink result, Source a, Source b) {
    walk(operation.loops, operation.offsets, [&](const Operands& at) {
        const auto inside = [&](const auto& visit) { walk(operation.inner, at, visit); };
        double value = 0;
        if (operation.kind == Operation::Kind::Map) {
            value = apply(operation.function, operation.alpha, a[at[1]], operation.operands() > 2 ? b[at[2]] : 0);
        } else if (operation.kind == Operation::Kind::Product) {
            inside([&](const Operands& k) { value += a[k[1]] * b[k[2]]; });
        } else if (operation.kind == Operation::Kind::Reduce) {
            value = operation.alpha;
            inside([&](const Operands& k) { value = formulas::binary(operation.function, value, a[k[1]]); });
        } else {
            value = gathered(operation.inner.empty() ? Loop() : operation.inner.front(), a, at[1], b[at[2]]);
        }
        result.set(at[0], value);
    });
}

std::unique_ptr<Engine> makeReferenceEngine(const Model& model, const Config& config) {
    return std::make_unique<ReferenceEngine>(model, config);
}

}  // namespace beambench::inference
