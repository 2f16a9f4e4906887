// Maps, reductions and look-ups.

#include <algorithm>

#include "engine/inference/cpu/passes.hpp"

namespace beambench::inference::cpu {
namespace {

/// Loops in the order in which the kernels run them best: two for a kernel, and the others around it.
class Nest {
public:
    Nest(const Loop& outermost, std::span<const Loop> loops) {
        add(outermost);
        std::ranges::for_each(loops, [&](const Loop& loop) { add(loop); });
        // Of loops that are equally good, the innermost wins.
        columns = take([](const Loop& loop) { return costOf(loop); });
        rows = take([](const Loop& /*loop*/) { return 0.0F; });
    }

    [[nodiscard]] std::span<const Loop> outer() const { return std::span(outer_).first(depth_); }

    template <class Number>
    [[nodiscard]] Rows<Number> rowsOf(Number* first, const Operands& at, std::size_t operand) const {
        return {first + at[operand], rows.steps[operand], columns.steps[operand]};
    }

    Loop rows;
    Loop columns;

private:
    /// The time for a number if the vectors lie along that loop, roughly.
    static float costOf(const Loop& loop) {
        constexpr std::size_t kLanes = 8;
        constexpr std::size_t kScattered = 8;
        const bool fills = loop.count >= kLanes;
        std::size_t cost = fills && loop.steps[0] == 1 ? 2 : 2 + kScattered;
        for (const std::size_t step : {loop.steps[1], loop.steps[2]}) {
            cost += step == 0 || (fills && step <= 2) ? step / 2 : kScattered;
        }
        // The indices of a scattered vector have 32 bits.
        const bool reaches = std::ranges::max(loop.steps) * std::min(loop.count, kPanel) <= INT32_MAX;
        return reaches ? static_cast<float>(cost * groupsOf(loop.count, kLanes)) / static_cast<float>(loop.count)
                       : HUGE_VALF;
    }

    void add(const Loop& loop) {
        const auto continues = [&](std::size_t outer, std::size_t own) { return outer == own * loop.count; };
        if (depth_ > 0 && std::ranges::equal(outer_[depth_ - 1].steps, loop.steps, continues)) {
            outer_[depth_ - 1] = {outer_[depth_ - 1].count * loop.count, loop.steps};
        } else if (loop.count != 1) {
            outer_[depth_++] = loop;
        }
    }

    template <class Cost>
    Loop take(const Cost& cost) {
        std::size_t best = depth_;
        float least = HUGE_VALF;
        for (std::size_t d = depth_; d-- > 0;) {
            if (const float own = cost(outer_[d]); own < least) {
                best = d;
                least = own;
            }
        }
        if (best == depth_) {
            return {};
        }
        const Loop taken = outer_[best];
        std::shift_left(outer_.begin() + best, outer_.begin() + depth_--, 1);
        return taken;
    }

    std::array<Loop, kMaxLoops> outer_;
    std::size_t depth_ = 0;
};

class OperationRoutine final : public Routine {
public:
    explicit OperationRoutine(Operation operation) : operation_(std::move(operation)) {
        if (operation_.kind != Operation::Kind::Reduce) {
            return;
        }
        std::vector<Loop> inner = operation_.inner;
        if (!inner.empty() && inner.back().steps[1] == 1 && inner.back().count >= kPanel) {
            run_ = inner.back().count;
            inner.pop_back();
        }
        walk(inner, {}, [&](const Operands& at) { offsets_.push_back(static_cast<std::uint32_t>(at[1])); });
    }

    void run(const Memory& memory) const override {
        const Nest nest({memory.items, {memory.result.step, memory.sources[0].step, memory.sources[1].step}},
                        operation_.loops);
        walk(nest.outer(), operation_.offsets, [&](const Operands& at) {
            const Mapping task{operation_.function,
                               operation_.alpha,
                               nest.rows.count,
                               nest.columns.count,
                               nest.rowsOf(memory.result.first, at, 0),
                               nest.rowsOf(memory.sources[0].first, at, 1),
                               nest.rowsOf(memory.sources[1].first, at, 2)};
            if (operation_.kind == Operation::Kind::Map) {
                map(task);
            } else if (operation_.kind == Operation::Kind::Reduce) {
                reduce({task.function, task.alpha, task.rows, task.columns, task.result, task.a, offsets_, run_});
            } else {
                gather(task);
            }
        });
    }

private:
    void gather(const Mapping task) const {
        const Loop along = operation_.inner.empty() ? Loop() : operation_.inner.front();
        for (std::size_t row = 0; row < task.rows; ++row) {
            for (std::size_t c = 0; c < task.columns; ++c) {
                task.result[row][c * task.result.columnStep] =
                    gathered(along, task.a[row], c * task.a.columnStep, task.b[row][c * task.b.columnStep]);
            }
        }
    }

    Operation operation_;
    std::vector<std::uint32_t> offsets_;  ///< this and the next are as Reduction has them
    std::size_t run_ = 1;
};

}  // namespace

std::unique_ptr<Routine> operationRoutine(const Operation& operation) {
    return std::make_unique<OperationRoutine>(operation);
}

void copy(std::span<const Loop> loops, float* to, const float* from) {
    const Nest nest({}, loops);
    walk(nest.outer(), {}, [&](const Operands& at) {
        map({Function::Copy, 0, nest.rows.count, nest.columns.count, nest.rowsOf(to, at, 0),
             nest.rowsOf(from, at, 1)});
    });
}

}  // namespace beambench::inference::cpu
