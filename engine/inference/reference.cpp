// The reference computes one item at a time, operation by operation, and in FP64 whatever precision is asked for.
// It rounds to FP32 only what decisiveIn() names.

#include <cmath>

#include "engine/inference/backends.hpp"
#include "engine/inference/half.hpp"

namespace beambench::inference {
namespace {

double apply(Function function, double alpha, double a, double b) {
    return function == Function::Narrow ? narrow(static_cast<float>(a)) : formula(function, alpha, a, b);
}

class ReferenceEngine final : public BlockEngine {
public:
    ReferenceEngine(const Model& model, const Config& config)
        : BlockEngine(model, config), decisive_(decisiveIn(program())) {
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
    [[nodiscard]] std::size_t blockItems() const override { return 1; }
    [[nodiscard]] std::size_t bytesFor(std::size_t items) const override {
        return items * numbers_ * sizeof(double);
    }

    void runBlock(const Block& block) const override {
        const std::vector<Tensor>& tensors = program().tensors;
        const auto room = [&](std::size_t t) {
            return reinterpret_cast<double*>(block.call.scratch.data()) + rooms_[t].place;
        };
        const auto source = [&](std::size_t t) {
            return tensors[t].role == Role::Constant ? tensors[t].values.data() : room(t);
        };
        for (std::size_t t = 0; t < tensors.size(); ++t) {
            if (tensors[t].role == Role::Input) {
                load(inputOf(block, tensors[t]), {room(t), tensors[t].size});
            }
        }
        for (const Operation& operation : program().operations) {
            evaluate(operation, room(operation.tensors[0]), source(operation.tensors[1]),
                     source(operation.tensors[2]));
            if (const std::size_t t = operation.tensors[0]; decisive_[t]) {
                roundToFloat({room(t), tensors[t].size});
            }
        }
        for (std::size_t t = 0; t < tensors.size(); ++t) {
            if (tensors[t].role == Role::Output) {
                store({room(t), tensors[t].size}, outputOf(block, tensors[t]));
            }
        }
    }

    void load(const void* from, std::span<double> to) const {
        for (std::size_t i = 0; i < to.size(); ++i) {
            to[i] = halfRows() ? fromHalf(static_cast<const std::uint16_t*>(from)[i])
                               : static_cast<const float*>(from)[i];
        }
    }

    void store(std::span<const double> from, void* to) const {
        for (std::size_t i = 0; i < from.size(); ++i) {
            if (halfRows()) {
                static_cast<std::uint16_t*>(to)[i] = toHalf(static_cast<float>(from[i]));
            } else {
                static_cast<float*>(to)[i] = static_cast<float>(from[i]);
            }
        }
    }

    std::vector<bool> decisive_;
    std::vector<Tensor> rooms_;
    std::size_t numbers_ = 0;
};

}  // namespace

void evaluate(const Operation& operation, double* result, const double* a, const double* b) {
    walk(operation.loops, operation.offsets, [&](const Operands& at) {
        const auto inside = [&](const auto& visit) { walk(operation.inner, at, visit); };
        double sum = 0;
        if (operation.kind == Operation::Kind::Map) {
            result[at[0]] =
                apply(operation.function, operation.alpha, a[at[1]], operation.operands() > 2 ? b[at[2]] : 0);
        } else if (operation.kind == Operation::Kind::Product) {
            inside([&](const Operands& k) { sum += a[k[1]] * b[k[2]]; });
            result[at[0]] = sum;
        } else if (operation.kind == Operation::Kind::Reduce) {
            sum = operation.alpha;
            inside([&](const Operands& k) { sum = formulas::binary(operation.function, sum, a[k[1]]); });
            result[at[0]] = sum;
        } else if (operation.kind == Operation::Kind::Gather) {
            result[at[0]] = gathered(operation.inner, a + at[1], b[at[2]]);
        } else {
            double most = -HUGE_VAL;
            inside([&](const Operands& k) { most = std::max(most, a[k[1]]); });
            inside([&](const Operands& k) { sum += std::exp(a[k[1]] - most); });
            inside([&](const Operands& k) { result[k[0]] = std::exp(a[k[1]] - most) / sum; });
        }
    });
}

std::unique_ptr<Engine> makeReferenceEngine(const Model& model, const Config& config) {
    return std::make_unique<ReferenceEngine>(model, config);
}

}  // namespace beambench::inference
