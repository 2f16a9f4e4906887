#include "engine/inference/plan.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <utility>

#include "engine/inference/halves.hpp"

namespace beambench::inference {
namespace {

std::vector<Loop> joined(std::vector<Loop> first, const std::vector<Loop>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

/// The column that a number belongs to. `columns` are the loops over the columns, with their steps in the tensor.
std::size_t columnOf(std::size_t place, const std::vector<Loop>& columns) {
    std::size_t column = 0;
    for (const Loop& loop : columns) {
        column = (column * loop.count) + (place / loop.steps[0] % loop.count);
    }
    return column;
}

/// Adds steps behind others.
void append(Steps& steps, Steps more) {
    const std::size_t shift = steps.size();
    for (Step& step : more) {
        for (std::size_t& argument : step.arguments) {
            argument += argument == Step::kOperand ? 0 : shift;
        }
        steps.push_back(std::move(step));
    }
}

class Planner {
public:
    Planner(const Program& program, const Abilities& abilities) : program_(program), abilities_(abilities) {
        readers_.resize(program.tensors.size());
        writers_.resize(program.tensors.size());
        for (const Operation& operation : program.operations) {
            std::optional<Chain> chain = abilities.joins ? chainOf(operation) : std::nullopt;
            const auto pass = passes_.insert(passes_.end(), chain ? Pass(std::move(*chain)) : Pass(operation));
            const std::vector<std::size_t> used = tensorsOf(*pass);
            for (std::size_t i = 0; i < used.size(); ++i) {
                (i == 0 ? writers_ : readers_)[used[i]].push_back(pass);
            }
        }
    }

    Plan plan() {
        // Every layer takes its own steps first, so that a backend sees whole layers when it is asked to join
        // them.
        for (const auto take : {&Planner::takeSteps, &Planner::takeLayer, &Planner::takePrevious}) {
            for (Pass& pass : passes_) {
                auto* chain = std::get_if<Chain>(&pass);
                while (chain != nullptr && (this->*take)(*chain)) {
                }
            }
        }
        Plan plan{{}, {std::move_iterator(passes_.begin()), std::move_iterator(passes_.end())}};
        for (const Tensor& tensor : program_.tensors) {
            plan.tensors.push_back({tensor.role, tensor.size, {}, tensor.place, tensor.wide});
        }
        for (const Pass& pass : plan.passes) {
            for (const std::size_t t : tensorsOf(pass)) {
                plan.tensors[t].values = tensor(t).values;
            }
        }
        return plan;
    }

private:
    using Place = std::list<Pass>::iterator;
    /// For some tensors, the number of their value in a list of steps.
    using Values = std::map<std::size_t, std::size_t>;

    [[nodiscard]] const Tensor& tensor(std::size_t index) const { return program_.tensors[index]; }
    [[nodiscard]] bool isConstant(std::size_t index) const { return tensor(index).role == Role::Constant; }

    /// A product with one constant matrix is a dense layer.
    [[nodiscard]] std::optional<Chain> chainOf(const Operation& product) const {
        const std::size_t weights = isConstant(product.tensors[1]) ? 1 : 2;
        const std::size_t data = 3 - weights;
        if (product.kind != Operation::Kind::Product || !isConstant(product.tensors[weights]) ||
            isWide(product, program_.tensors)) {
            return std::nullopt;
        }
        Places places{.inputs = product.inner};
        for (const Loop& loop : product.loops) {
            (loop.steps[weights] == 0 ? places.rows : places.outputs).push_back(loop);
        }
        Chain chain{product.tensors[data], product.tensors[0], countOf(places.rows)};
        Layer layer{countOf(places.inputs), countOf(places.outputs)};
        const bool isPlain = coversInOrder(joined(places.rows, places.inputs), data, tensor(chain.from).size) &&
                             coversInOrder(joined(places.rows, places.outputs), 0, tensor(chain.to).size);
        if ((!isPlain && !abilities_.scattered) || layer.inputs == 0 ||
            layer.outputs > kMaxTensor / layer.inputs ||
            std::ranges::any_of(places.outputs, [&](const Loop& loop) { return loop.steps[data] != 0; })) {
            return std::nullopt;
        }
        const std::vector<double>& values = tensor(product.tensors[weights]).values;
        layer.weights.reserve(layer.inputs * layer.outputs);
        walk(joined(places.inputs, places.outputs), {},
             [&](const Operands& at) { layer.weights.push_back(static_cast<float>(values[at[weights]])); });
        layer.bias.resize(layer.outputs);
        layer.half = product.half;
        layer.bytes = product.bytes;
        layer.unit = product.half && product.bytes == Bytes::None ? unitOf(values) : 1;
        chain.layers.push_back(std::move(layer));
        if (!isPlain) {
            for (std::vector<Loop>* loops : {&places.rows, &places.inputs, &places.outputs}) {
                for (Loop& loop : *loops) {
                    loop.steps = {loop.steps[0], loop.steps[data]};
                }
            }
            chain.scattered = std::move(places);
        }
        return chain;
    }

    /// The constant that a map gives to each column, if it is the same in every row.
    [[nodiscard]] std::optional<std::vector<float>> operandOf(const Operation& map, std::size_t operand,
                                                              const std::vector<Loop>& columns) const {
        const std::vector<double>& values = tensor(map.tensors[operand]).values;
        std::vector<float> found(countOf(columns), NAN);  // No constant is NaN.
        bool repeats = true;
        walk(map.loops, map.offsets, [&](const Operands& at) {
            const auto value = static_cast<float>(values[at[operand]]);
            const float before = std::exchange(found[columnOf(at[0], columns)], value);
            repeats = repeats && (std::isnan(before) || before == value);
        });
        return repeats ? std::optional(found) : std::nullopt;
    }

    /// The pass as a step, if it takes only those values and constants, does the same to every row, and moves no
    /// number.
    [[nodiscard]] std::optional<Step> stepOf(const Pass& pass, const Values& values,
                                             const std::vector<Loop>& columns) const {
        const auto* map = std::get_if<Operation>(&pass);
        const auto isWhole = [&](std::size_t i) {
            return coversInOrder(map->loops, i, tensor(map->tensors[i]).size);
        };
        if (map == nullptr || map->kind != Operation::Kind::Map || isWide(*map, program_.tensors) || !isWhole(0)) {
            return std::nullopt;
        }
        Step step{map->function, map->alpha};
        for (std::size_t i = 1; i < map->operands(); ++i) {
            if (values.contains(map->tensors[i]) && isWhole(i)) {
                step.arguments[i - 1] = values.at(map->tensors[i]);
            } else if (auto operand = isConstant(map->tensors[i]) ? operandOf(*map, i, columns) : std::nullopt) {
                step.arguments[i - 1] = Step::kOperand;
                step.operand = std::move(*operand);
            } else {
                return std::nullopt;
            }
        }
        step.arguments[1] = step.arguments[map->operands() - 2];
        return step;
    }

    [[nodiscard]] bool isTemporary(std::size_t index) const {
        return tensor(index).role == Role::Scratch && writers_[index].size() == 1;
    }
    /// Whether a tensor only carries numbers from one pass to a single other one.
    [[nodiscard]] bool isLink(std::size_t index) const {
        return isTemporary(index) && readers_[index].size() == 1;
    }

    /// Lets the chain write what a later pass wrote.
    void extend(Chain& chain, Place last) {
        const std::size_t result = tensorsOf(*last).front();
        std::ranges::replace(writers_[result], last, writers_[chain.to].front());
        chain.to = result;
    }

    /// Takes the fewest maps after which a single value goes on: one for Relu, and two for x * sigmoid(x).
    bool takeSteps(Chain& chain) {
        Layer& layer = chain.layers.back();
        const std::vector<Loop> columns =
            chain.scattered ? chain.scattered->outputs : std::vector<Loop>{{layer.outputs, {1}}};
        Values values{{chain.to, 0}};
        Steps steps;
        std::vector<Place> taken;
        std::vector<Place> waiting;  // the passes that read a value, and are not taken yet
        for (std::size_t newest = chain.to; taken.empty() || !waiting.empty();) {
            if (!isTemporary(newest) || layer.after.size() + steps.size() >= kMostSteps) {
                return false;
            }
            waiting.insert(waiting.end(), readers_[newest].begin(), readers_[newest].end());
            std::optional<Step> step;
            const auto next = std::ranges::find_if(
                waiting, [&](Place pass) { return (step = stepOf(*pass, values, columns)).has_value(); });
            if (!step) {
                return false;
            }
            std::erase(waiting, taken.emplace_back(*next));
            steps.push_back(std::move(*step));
            values[newest = tensorsOf(*taken.back()).front()] = steps.size();
        }
        if (steps.size() == 1 && steps[0].function == Function::Add && !steps[0].operand.empty() &&
            layer.after.empty() && std::ranges::count(layer.bias, 0) == std::ssize(layer.bias)) {
            layer.bias = std::move(steps[0].operand);
        } else {
            append(layer.after, std::move(steps));
        }
        extend(chain, taken.back());
        for (const Place pass : taken) {
            passes_.erase(pass);
        }
        return true;
    }

    bool takeLayer(Chain& chain) {
        if (chain.scattered || !isLink(chain.to)) {
            return false;
        }
        const auto next = readers_[chain.to].front();
        auto* other = std::get_if<Chain>(&*next);
        if (other == nullptr || other->scattered || other->rows != chain.rows ||
            !abilities_.joins(chain, other->layers.front())) {
            return false;
        }
        chain.layers.push_back(std::move(other->layers.front()));
        extend(chain, next);
        passes_.erase(next);
        return true;
    }

    bool takePrevious(Chain& chain) {
        if (chain.scattered || !isLink(chain.from) || chain.before.size() >= kMostSteps) {
            return false;
        }
        const auto previous = writers_[chain.from].front();
        const std::vector<std::size_t> used = tensorsOf(*previous);
        const std::size_t source = isConstant(used[1]) ? used.back() : used[1];
        std::optional<Step> step = isConstant(source)
                                       ? std::nullopt
                                       : stepOf(*previous, {{source, 0}}, {{chain.layers.front().inputs, {1}}});
        if (!step) {
            return false;
        }
        std::ranges::replace(readers_[source], previous, readers_[chain.from].front());
        chain.from = source;
        append(chain.before, std::exchange(chain.before, {std::move(*step)}));
        passes_.erase(previous);
        return true;
    }

    const Program& program_;
    const Abilities& abilities_;
    std::list<Pass> passes_;
    /// The passes that read each tensor; kept up to date only for tensors that are still in use and not constant.
    std::vector<std::vector<Place>> readers_;
    std::vector<std::vector<Place>> writers_;
};

}  // namespace

std::vector<std::size_t> tensorsOf(const Pass& pass) {
    if (const auto* chain = std::get_if<Chain>(&pass)) {
        return {chain->to, chain->from};
    }
    const auto& operation = std::get<Operation>(pass);
    return {operation.tensors.begin(), operation.tensors.begin() + operation.operands()};
}

Plan makePlan(const Program& program, const Abilities& abilities) {
    return Planner(program, abilities).plan();
}

}  // namespace beambench::inference
