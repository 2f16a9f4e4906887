// The recurrent layers. Each is written out step by step, since the length of a sequence is known at load.

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/operators.hpp"

namespace beambench::inference {
namespace {

/// The places of the inputs that the three layers share, and of those that only an LSTM has.
constexpr std::size_t kWeights = 1;
constexpr std::size_t kRecurrence = 2;
constexpr std::size_t kBiases = 3;
constexpr std::size_t kLengths = 4;
constexpr std::size_t kFirstState = 5;
constexpr std::size_t kPeepholes = 7;

/// The hidden state, and for an LSTM the cell's too. Each has a row for each row of the batch.
using State = std::vector<Term>;

/// The parameters of one direction.
class Direction {
public:
    Direction(const Site& site, std::size_t index, std::size_t gates)
        : site_(site), index_(index), gates_(gates), width_(site.input(kRecurrence, 3).shape[2]) {}

    [[nodiscard]] const Site& site() const { return site_; }
    [[nodiscard]] std::size_t width() const { return width_; }

    [[nodiscard]] Term parameter(std::size_t input, const Shape& shape) const {
        return site_.term(input, 1).sliced(0, index_, 1).as(shape);
    }
    /// The biases that go with the input (0) or with the hidden state (1).
    [[nodiscard]] Term bias(std::size_t which) const {
        const std::size_t all = gates_ * width_;
        return site_.hasInput(kBiases) ? parameter(kBiases, {2, all}).sliced(0, which, 1)
                                       : site_.term(0).number(0).expanded({1, all});
    }
    /// What a hidden state adds to `count` gates, from the gate `first` on.
    [[nodiscard]] Term recurrence(const Term& hidden, std::size_t first, std::size_t count) const {
        const Term weights =
            parameter(kRecurrence, {gates_ * width_, width_}).sliced(0, first * width_, count * width_);
        const Term biases = gate(bias(1), first, count);
        return hidden.times(weights, true) + biases;
    }
    [[nodiscard]] Term gate(const Term& all, std::size_t first, std::size_t count = 1) const {
        return all.sliced(1, first * width_, count * width_);
    }

    /// Applies the layer's activation number `which`, of the `count` that a direction has.
    [[nodiscard]] Term activated(const Term& sum, std::size_t which, std::size_t count) const {
        std::string name = which == 0 && count > 1 ? "Sigmoid" : "Tanh";
        if (site_.has("activations")) {
            const std::vector<std::string>& names = site_.texts("activations");
            name = (index_ * count) + which < names.size() ? names[(index_ * count) + which] : "";
        }
        // An LSTM's third activation is of its cell, and not of a gate.
        const double limit = site_.number("clip", HUGE_VAL);
        const Term x = which < 2 && site_.has("clip") ? sum.clipped(-limit, limit) : sum;
        for (const auto& [known, function] :
             {std::pair{"Sigmoid", Function::Sigmoid}, {"Tanh", Function::Tanh}, {"Relu", Function::Relu}}) {
            if (name == known) {
                return x.map(function);
            }
        }
        if (name != "HardSigmoid") {
            throw InputError("each of its activations must be Sigmoid, HardSigmoid, Tanh or Relu");
        }
        const std::size_t place = (index_ * count) + which;
        return ((x * parameterOf("activation_alpha", place, 0.2)) + parameterOf("activation_beta", place, 0.5))
            .clipped(0, 1);
    }

private:
    /// These lists have a number only for each activation that takes one.
    [[nodiscard]] double parameterOf(const std::string& attribute, std::size_t place, double usual) const {
        const auto earlier = static_cast<std::size_t>(
            std::ranges::count(std::span(site_.texts("activations")).first(place), "HardSigmoid"));
        return site_.has(attribute) && earlier < site_.numbers(attribute).size()
                   ? site_.numbers(attribute)[earlier]
                   : usual;
    }

    const Site& site_;
    std::size_t index_;
    std::size_t gates_;
    std::size_t width_;
};

/// `fed` is what one step's input adds to all the gates.
using Cell = State (*)(const Direction&, const Term& fed, const State&);

State plainCell(const Direction& own, const Term& fed, const State& state) {
    return {own.activated(own.recurrence(state[0], 0, 1) + fed, 0, 1)};
}

/// The gates are in the order update, reset, candidate.
State gruCell(const Direction& own, const Term& fed, const State& state) {
    const Term& hidden = state[0];
    const Term sums = own.recurrence(hidden, 0, 2);
    const Term gates = own.activated(sums + own.gate(fed, 0, 2), 0, 2);
    const Term reset = own.gate(gates, 1);
    const Term carried = own.site().flag("linear_before_reset") ? own.recurrence(hidden, 2, 1) * reset
                                                                : own.recurrence(hidden * reset, 2, 1);
    const Term candidate = own.activated(carried + own.gate(fed, 2), 1, 2);
    const Term update = own.gate(gates, 0);
    return {candidate + (update * (hidden - candidate))};
}

/// The gates are in the order input, output, forget, candidate.
State lstmCell(const Direction& own, const Term& fed, const State& state) {
    if (own.site().flag("input_forget")) {
        throw InputError("its input_forget is not supported");
    }
    const Term sums = own.recurrence(state[0], 0, 4) + fed;
    const auto opening = [&](std::size_t which, const Term& seen) {
        Term sum = own.gate(sums, which);
        if (own.site().hasInput(kPeepholes)) {
            sum = sum + (seen * own.gate(own.parameter(kPeepholes, {1, 3 * own.width()}), which));
        }
        return own.activated(sum, 0, 3);
    };
    const Term kept = opening(2, state[1]) * state[1];
    const Term candidate = own.activated(own.gate(sums, 3), 1, 3);
    const Term cell = kept + (opening(0, state[1]) * candidate);
    const Term shown = opening(1, cell);
    return {shown * own.activated(cell, 2, 3), cell};
}

/// Swaps the first two axes if the node has the batch first, since the steps below want it second.
Term inOrder(const Site& site, const Term& term) {
    if (term.rank() != 3) {
        throw InputError(fmt::format("it has an input of {}, where it needs three axes", describe(term.shape())));
    }
    return site.flag("layout") ? term.transposed({1, 0, 2}) : term;
}

/// Takes `state` through the sequence. Returns the hidden states of all steps, as [step, 1, batch, width].
Term unrolled(const Direction& own, Cell cell, const Term& fed, bool backwards, State& state) {
    const Site& site = own.site();
    const std::size_t steps = fed.shape()[0];
    const std::size_t batch = fed.shape()[1];
    std::vector<Term> outputs;
    for (std::size_t i = 0; i < steps; ++i) {
        const std::size_t step = backwards ? steps - 1 - i : i;
        State next = cell(own, fed.sliced(0, step, 1).as({batch, fed.shape()[2]}), state);
        Term output = next[0];
        if (site.hasInput(kLengths)) {
            const Term counts =
                fed.number(static_cast<double>(step)).with(Function::Less, site.term(kLengths).as({batch, 1}));
            output = output.with(Function::Keep, counts);
            for (std::size_t s = 0; s < next.size(); ++s) {
                next[s] = counts.choose(next[s], state[s]);
            }
        }
        outputs.push_back(output.as({1, 1, batch, own.width()}));
        state = next;
    }
    if (backwards) {
        std::ranges::reverse(outputs);
    }
    return Term::joined(outputs, 0);
}

template <Cell Own, std::size_t Gates, std::size_t States>
Values lowerRecurrent(const Site& site) {
    const std::string way = site.text("direction", "forward");
    const std::size_t directions = way == "bidirectional" ? 2 : 1;
    if (way != "forward" && way != "reverse" && directions == 1) {
        throw InputError("its direction must be forward, reverse or bidirectional");
    }
    const Term x = inOrder(site, site.term(0));
    const std::size_t batch = x.shape()[1];
    for (std::size_t i = kWeights; i < site.inputs(); ++i) {
        const bool isState = i >= kFirstState && i < kPeepholes;
        if (site.hasInput(i) && i != kLengths &&
            site.input(i, 2).shape[isState && site.flag("layout") ? 1 : 0] != directions) {
            throw InputError(fmt::format("its input {} does not have {} directions", i, directions));
        }
    }
    if (x.shape()[0] == 0) {
        throw InputError("its sequence is empty");
    }
    // The hidden states of all steps, and then each state after the last step. Each has a part for each direction.
    std::array<std::vector<Term>, 1 + States> parts;
    for (std::size_t d = 0; d < directions; ++d) {
        const Direction own(site, d, Gates);
        const Shape shape{batch, own.width()};
        State state;
        for (std::size_t s = kFirstState; s < kFirstState + States; ++s) {
            state.push_back(site.hasInput(s) ? inOrder(site, site.term(s)).sliced(0, d, 1).as(shape)
                                             : x.number(0).expanded(shape));
        }
        const Term fed = x.times(own.parameter(kWeights, {Gates * own.width(), x.shape()[2]}), true);
        parts[0].push_back(unrolled(own, Own, fed + own.bias(0), d == 1 || way == "reverse", state));
        for (std::size_t s = 0; s < States; ++s) {
            parts[1 + s].push_back(state[s].as({1, batch, own.width()}));
        }
    }
    const Term all = Term::joined(parts[0], 1);
    Values out{site.flag("layout") ? all.transposed({2, 0, 1, 3}) : all};
    for (std::size_t s = 0; s < States; ++s) {
        out.push_back(inOrder(site, Term::joined(parts[1 + s], 0)));
    }
    return out;
}

}  // namespace

Operators recurrentOperators() {
    return {
        {"GRU", lowerRecurrent<gruCell, 3, 1>, 6},
        {"LSTM", lowerRecurrent<lstmCell, 4, 2>, 8},
        {"RNN", lowerRecurrent<plainCell, 1, 1>, 6},
    };
}

}  // namespace beambench::inference
