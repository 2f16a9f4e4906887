// Any product, such as a convolution or the two of attention, as a series of matrix products.
//
// The result's last loops are the columns, and the source that varies along them is the right-hand matrix. One
// loop of the other source gives the rows. A matrix is copied first if its numbers are scattered.

#include <algorithm>
#include <ranges>

#include "engine/inference/cpu/passes.hpp"

namespace beambench::inference::cpu {
namespace {

/// The loops for a copy of an operand, whose innermost loop fills neighbouring places `step` apart.
std::vector<Loop> packing(std::span<const Loop> loops, std::size_t operand, std::size_t step) {
    std::vector<Loop> all(loops.begin(), loops.end());
    for (Loop& loop : std::views::reverse(all)) {
        loop.steps = {step, loop.steps[operand]};
        step *= loop.count;
    }
    return all;
}

class ProductRoutine final : public Routine {
public:
    explicit ProductRoutine(const Operation& product) : outer_(product.loops), inputs_(countOf(product.inner)) {
        right_ = !outer_.empty() && outer_.back().steps[2] == 0 ? 1 : 2;
        left_ = 3 - right_;
        inPlace_ = !outer_.empty() && outer_.back().steps[left_] == 0 && outer_.back().steps[right_] == 1 &&
                   4 * outer_.back().count > 3 * roundUp(outer_.back().count, kPanel) &&
                   outer_.back().count >= kPanel;
        const std::vector<Loop> columns = inPlace_ ? takeLines() : takeColumns();
        columns_ = countOf(columns);
        const auto rows = std::ranges::max_element(
            outer_, {}, [&](const Loop& loop) { return loop.steps[right_] == 0 ? loop.count : 0; });
        if (rows != outer_.end() && rows->steps[right_] == 0) {
            rows_ = *rows;
            outer_.erase(rows);
        }
        if (!coversInOrder(product.inner, left_, inputs_)) {
            leftCopy_ = packing(product.inner, left_, 1);
            leftCopy_.insert(leftCopy_.begin(), {rows_.count, {inputs_, rows_.steps[left_]}});
        }
        const std::vector<Loop> packed = packing(product.inner, right_, pitchOf(columns_));
        if (!inPlace_) {
            rightCopy_ = packed;
            std::ranges::copy(packing(columns, right_, 1), std::back_inserter(rightCopy_));
        }
        walk(inPlace_ ? product.inner : packed, {}, [&](const Operands& at) {
            offsets_.push_back(static_cast<std::uint32_t>(at[inPlace_ ? right_ : 0]));
        });
    }

    [[nodiscard]] std::size_t room() const override {
        return rightRoom() + resultRoom() + (leftCopy_.empty() ? 0 : rows_.count * inputs_);
    }

    void run(const Memory& memory) const override {
        // The places past the last column are multiplied too, and must not be slow numbers.
        std::fill_n(memory.room, columns_ % kPanel != 0 ? rightRoom() : 0, 0);
        for (std::size_t item = 0; item < memory.items; ++item) {
            walk(outer_, {}, [&](const Operands& at) {
                multiplyOne(memory.result[item] + at[0], memory.sources[left_ - 1][item] + at[left_],
                            memory.sources[right_ - 1][item] + at[right_], memory.room);
            });
        }
    }

private:
    [[nodiscard]] std::size_t rightRoom() const { return inPlace_ ? 0 : inputs_ * pitchOf(columns_); }
    [[nodiscard]] std::size_t resultRoom() const {
        return !inPlace_ && columns_ % kPanel != 0 ? rows_.count * pitchOf(columns_) : 0;
    }

    /// Takes the innermost loop. If that is one panel, the loop around it can lead from panel to panel.
    std::vector<Loop> takeLines() {
        std::vector<Loop> columns{outer_.back()};
        outer_.pop_back();
        if (columns[0].count == kPanel && !outer_.empty() && outer_.back().steps[left_] == 0) {
            panelStep_ = columns.insert(columns.begin(), outer_.back())->steps[right_];
            outer_.pop_back();
        }
        return columns;
    }

    /// Takes as many columns as fit into the cache, with a part of a loop if need be.
    std::vector<Loop> takeColumns() {
        constexpr std::size_t kCachedNumbers = 1 << 14;
        constexpr std::size_t kFewColumns = 64;
        const std::size_t most = std::max(kCachedNumbers / std::max<std::size_t>(inputs_, 1), kFewColumns);
        std::vector<Loop> columns;
        while (!outer_.empty() && outer_.back().steps[left_] == 0) {
            Loop& loop = outer_.back();
            const std::size_t part = partOf(loop.count, most / countOf(columns), columns.empty());
            columns.insert(columns.begin(), {part, loop.steps});
            if (part < loop.count) {
                loop = {loop.count / part, {loop.steps[0] * part, loop.steps[1] * part, loop.steps[2] * part}};
                break;
            }
            outer_.pop_back();
        }
        return columns;
    }

    /// The largest divisor of `count` up to `most`. The innermost loop stays whole if that would not fill vectors.
    static std::size_t partOf(std::size_t count, std::size_t most, bool innermost) {
        std::size_t part = std::clamp<std::size_t>(most, 1, count);
        while (count % part != 0) {
            --part;
        }
        return innermost && part < 2 * kPanel ? count : part;
    }

    void multiplyOne(float* result, const float* left, const float* right, float* room) const {
        float* const sums = room + rightRoom();
        Dense task{.rows = rows_.count,
                   .inputs = inputs_,
                   .outputs = columns_,
                   .weights = {right, 0, panelStep_},
                   .weightOffsets = offsets_.data(),
                   .in = {left, rows_.steps[left_]},
                   .out = {result, rows_.steps[0]}};
        if (!inPlace_) {
            copy(rightCopy_, room, right);
            task.weights.first = room;
        }
        if (!leftCopy_.empty()) {
            copy(leftCopy_, sums + resultRoom(), left);
            task.in = {sums + resultRoom(), inputs_};
        }
        if (resultRoom() > 0) {
            task.out = {sums, pitchOf(columns_)};
        }
        // In place, nothing past the last column may be touched, so the last panel overlaps the one before it.
        task.outputs -= inPlace_ ? columns_ % kPanel : 0;
        multiply(task);
        if (task.outputs < columns_) {
            task.outputs = kPanel;
            task.weights.first += columns_ - kPanel;
            task.out.first += columns_ - kPanel;
            multiply(task);
        }
        if (resultRoom() > 0) {
            copy(std::array{Loop{rows_.count, {rows_.steps[0], task.out.step}}, Loop{columns_, {1, 1}}}, result,
                 sums);
        }
    }

    std::vector<Loop> outer_;  ///< each turn is one matrix product
    Loop rows_;
    std::size_t inputs_;
    std::size_t columns_ = 1;
    std::size_t panelStep_ = kPanel;
    std::size_t left_ = 1;  ///< this and the next are numbers of operands
    std::size_t right_ = 2;
    bool inPlace_ = false;                ///< whether the right-hand matrix is read where it is
    std::vector<std::uint32_t> offsets_;  ///< of its rows
    std::vector<Loop> leftCopy_;          ///< empty if the left-hand matrix is read where it is
    std::vector<Loop> rightCopy_;
};

}  // namespace

std::unique_ptr<Routine> productRoutine(const Operation& product) {
    return std::make_unique<ProductRoutine>(product);
}

}  // namespace beambench::inference::cpu
