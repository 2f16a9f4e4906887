#include "engine/inference/plan.hpp"

#include <algorithm>
#include <cmath>
#include <list>

#include "engine/inference/half.hpp"

namespace beambench::inference {
namespace {

/// The tensors that a pass uses, with its result first.
std::vector<std::size_t> tensorsOf(const Pass& pass) {
    if (const auto* chain = std::get_if<Chain>(&pass)) {
        return {chain->to, chain->from};
    }
    const auto& operation = std::get<Operation>(pass);
    return {operation.tensors.begin(), operation.tensors.begin() + operation.operands()};
}

/// Large weights suggest small inputs, which FP16 would lose, so such a layer stays in FP32. Small weights are
/// scaled up into FP16's range.
void useHalf(Layer& layer) {
    constexpr float kLargestWeight = 256;
    constexpr float kLeastWeight = 0x1p-100F;
    constexpr int kTopExponent = 14;
    float most = kLeastWeight;
    for (const float weight : layer.weights) {
        most = std::max(most, std::abs(weight));
    }
    if (most > kLargestWeight) {
        return;
    }
    layer.half = true;
    layer.unit = std::ldexp(1.0F, std::ilogb(most) - kTopExponent);
    for (float& weight : layer.weights) {
        weight = narrow(weight / layer.unit) * layer.unit;
    }
}

class Planner {
public:
    Planner(const Program& program, Precision precision, const Joins& joins)
        : tensors_(program.tensors), decisive_(decisiveIn(program)), precision_(precision), joins_(joins) {
        for (const Operation& operation : program.operations) {
            if (!joins_ || operation.kind != Operation::Kind::Product || !addDense(operation)) {
                passes_.emplace_back(operation);
            }
        }
        readers_.resize(tensors_.size());
        writers_.resize(tensors_.size());
        for (auto pass = passes_.begin(); pass != passes_.end(); ++pass) {
            const std::vector<std::size_t> used = tensorsOf(*pass);
            for (std::size_t i = 0; i < used.size(); ++i) {
                (i == 0 ? writers_ : readers_)[used[i]].push_back(pass);
            }
        }
    }

    Plan plan() {
        for (Pass& pass : passes_) {
            if (auto* chain = std::get_if<Chain>(&pass)) {
                while (takeNext(*chain) || takePrevious(*chain)) {
                }
            }
        }
        Plan plan{std::move(tensors_), {std::move_iterator(passes_.begin()), std::move_iterator(passes_.end())}};
        std::vector<std::vector<std::size_t>> uses;
        std::vector<bool> used(plan.tensors.size());
        for (const Pass& pass : plan.passes) {
            for (const std::size_t t : uses.emplace_back(tensorsOf(pass))) {
                used[t] = true;
            }
        }
        for (std::size_t t = 0; t < used.size(); ++t) {
            plan.tensors[t].values = used[t] ? std::move(plan.tensors[t].values) : std::vector<double>();
        }
        plan.scratch = placeScratch(plan.tensors, uses);
        return plan;
    }

private:
    using Place = std::list<Pass>::iterator;

    [[nodiscard]] bool isConstant(std::size_t tensor) const { return tensors_[tensor].role == Role::Constant; }

    /// The tensor that holds an operand in the order of the loops. If that is a new one, `copy` fills or empties
    /// it.
    std::size_t inOrder(const Operation& product, std::size_t operand, const std::vector<Loop>& loops,
                        std::optional<Operation>& copy) {
        const std::size_t own = product.tensors[operand];
        if (coversInOrder(loops, operand, tensors_[own].size)) {
            return own;
        }
        const std::size_t side = operand == 0 ? 0 : 1;
        Operation made{.loops = loops};
        made.tensors[side] = own;
        made.tensors[1 - side] = tensors_.size();
        std::size_t step = 1;
        for (auto loop = made.loops.rbegin(); loop != made.loops.rend(); step *= (loop++)->count) {
            const std::size_t given = loop->steps[operand];
            loop->steps = side == 0 ? Operands{given, step} : Operands{step, given};
        }
        simplify(made.loops);
        copy = std::move(made);
        tensors_.push_back({Role::Scratch, step});
        return tensors_.size() - 1;
    }

    /// A product with one constant matrix is a dense layer, between copies if its rows are scattered.
    bool addDense(const Operation& product) {
        const std::size_t weights = isConstant(product.tensors[1]) ? 1 : 2;
        const std::size_t data = 3 - weights;
        std::vector<Loop> rows;
        std::vector<Loop> columns;
        for (const Loop& loop : product.loops) {
            (loop.steps[weights] == 0 ? rows : columns).push_back(loop);
        }
        Layer layer{countOf(product.inner), countOf(columns)};
        if (!isConstant(product.tensors[weights]) || layer.inputs == 0 ||
            std::max(countOf(rows), layer.outputs) > kMaxTensor / layer.inputs ||
            std::ranges::any_of(columns, [&](const Loop& loop) { return loop.steps[data] != 0; })) {
            return false;
        }
        const auto joined = [](std::vector<Loop> first, const std::vector<Loop>& second) {
            first.insert(first.end(), second.begin(), second.end());
            return first;
        };
        const std::vector<double>& values = tensors_[product.tensors[weights]].values;
        walk(joined(product.inner, columns), {},
             [&](const Operands& at) { layer.weights.push_back(static_cast<float>(values[at[weights]])); });
        layer.bias.resize(layer.outputs);
        if (precision_ == Precision::F16 && !decisive_[product.tensors[0]]) {
            useHalf(layer);
        }
        std::optional<Operation> gather;
        std::optional<Operation> scatter;
        Chain chain{inOrder(product, data, joined(rows, product.inner), gather),
                    inOrder(product, 0, joined(rows, columns), scatter), countOf(rows)};
        chain.layers.push_back(std::move(layer));
        if (gather) {
            passes_.emplace_back(std::move(*gather));
        }
        passes_.emplace_back(std::move(chain));
        if (scatter) {
            passes_.emplace_back(std::move(*scatter));
        }
        return true;
    }

    /// Which of a map's operands varies, if only one does.
    [[nodiscard]] std::size_t sourceOf(const Operation& map) const { return isConstant(map.tensors[1]) ? 2 : 1; }

    /// The pass as a step of a chain, if it does the same to every row of that width and moves no number.
    [[nodiscard]] std::optional<Step> stepOf(const Pass& pass, std::size_t width) const {
        const auto* map = std::get_if<Operation>(&pass);
        if (map == nullptr || map->kind != Operation::Kind::Map || sourceOf(*map) >= map->operands()) {
            return std::nullopt;
        }
        const std::size_t source = sourceOf(*map);
        const std::size_t other = 3 - source;
        const auto isWhole = [&](std::size_t i) {
            return coversInOrder(map->loops, i, tensors_[map->tensors[i]].size);
        };
        if (!isWhole(0) || !isWhole(source) || (map->operands() > 2 && !isConstant(map->tensors[other]))) {
            return std::nullopt;
        }
        Step step{map->function, map->alpha, {}, source == 2};
        bool repeats = true;
        if (map->operands() > 2) {
            walk(map->loops, map->offsets, [&](const Operands& at) {
                const auto value = static_cast<float>(tensors_[map->tensors[other]].values[at[other]]);
                if (at[0] < width) {
                    step.operand.push_back(value);
                }
                repeats = repeats && step.operand[at[0] % width] == value;
            });
        }
        return repeats ? std::optional(step) : std::nullopt;
    }

    /// Whether a tensor only carries numbers from one pass to a single other one.
    [[nodiscard]] bool isLink(std::size_t tensor) const {
        return tensors_[tensor].role == Role::Scratch && readers_[tensor].size() == 1 &&
               writers_[tensor].size() == 1;
    }

    bool takeNext(Chain& chain) {
        if (!isLink(chain.to)) {
            return false;
        }
        const auto next = readers_[chain.to].front();
        const std::size_t result = tensorsOf(*next).front();
        Layer& last = chain.layers.back();
        auto* other = std::get_if<Chain>(&*next);
        if (std::optional<Step> step = stepOf(*next, last.outputs)) {
            if (step->function == Function::Add && last.after.empty() &&
                std::ranges::count(last.bias, 0) == std::ssize(last.bias)) {
                last.bias = std::move(step->operand);
            } else {
                last.after.push_back(std::move(*step));
            }
        } else if (other != nullptr && other->rows == chain.rows && joins_(chain, other->layers.front())) {
            chain.layers.push_back(std::move(other->layers.front()));
        } else {
            return false;
        }
        std::ranges::replace(writers_[result], next, writers_[chain.to].front());
        chain.to = result;
        passes_.erase(next);
        return true;
    }

    bool takePrevious(Chain& chain) {
        if (!isLink(chain.from)) {
            return false;
        }
        const auto previous = writers_[chain.from].front();
        std::optional<Step> step = stepOf(*previous, chain.layers.front().inputs);
        if (!step) {
            return false;
        }
        const Operation& map = std::get<Operation>(*previous);
        const std::size_t source = map.tensors[sourceOf(map)];
        std::ranges::replace(readers_[source], previous, readers_[chain.from].front());
        chain.from = source;
        chain.before.insert(chain.before.begin(), std::move(*step));
        passes_.erase(previous);
        return true;
    }

    std::vector<Tensor> tensors_;
    std::vector<bool> decisive_;
    Precision precision_;
    const Joins& joins_;
    std::list<Pass> passes_;
    /// The passes that read each tensor; kept up to date only for tensors that are not constant.
    std::vector<std::vector<Place>> readers_;
    std::vector<std::vector<Place>> writers_;
};

}  // namespace

Plan makePlan(const Program& program, Precision precision, const Joins& joins) {
    return Planner(program, precision, joins).plan();
}

}  // namespace beambench::inference
