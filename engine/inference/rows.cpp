// Proves that a batch's rows are independent, and takes the batch out.
//
// Every tensor that varies has a row step s: its number e belongs to row e / s % batch. An operation keeps rows
// apart if one of its loops goes through the rows of all its operands together, and no other loop leaves a row.

#include <algorithm>

#include "engine/inference/program.hpp"

namespace beambench::inference {
namespace {

class Splitter {
public:
    Splitter(const Program& program, std::size_t batch)
        : program_(program), batch_(batch), rowSteps_(program.tensors.size()) {
        for (std::size_t t = 0; t < rowSteps_.size(); ++t) {
            const Tensor& tensor = program.tensors[t];
            rowSteps_[t] = tensor.role == Role::Input || tensor.role == Role::Output ? tensor.size / batch : 0;
        }
    }

    std::optional<std::string> split() {
        // An operation that only writes constants learns its rows from the others that write to that tensor.
        for (const bool constants : {false, true}) {
            for (Operation& operation : program_.operations) {
                if ((leaderOf(operation) == 0) == constants && !split(operation)) {
                    return operation.node;
                }
            }
        }
        for (Tensor& tensor : program_.tensors) {
            tensor.size /= tensor.role == Role::Constant ? 1 : batch_;
        }
        prune(program_);
        return std::nullopt;
    }

    Program take() { return std::move(program_); }

private:
    [[nodiscard]] bool isConstant(std::size_t tensor) const {
        return program_.tensors[tensor].role == Role::Constant;
    }

    /// The first source that varies, or else the result.
    [[nodiscard]] std::size_t leaderOf(const Operation& operation) const {
        for (std::size_t i = 1; i < operation.operands(); ++i) {
            if (!isConstant(operation.tensors[i])) {
                return i;
            }
        }
        return 0;
    }

    bool split(Operation& operation) {
        const std::size_t leader = leaderOf(operation);
        const std::size_t rowStep = rowSteps_[operation.tensors[leader]];
        const auto loop = std::ranges::find_if(operation.loops, [&](const Loop& own) {
            const std::size_t step = own.steps[leader];
            return step != 0 && rowStep != 0 && rowStep % step == 0 && own.count % (batch_ * rowStep / step) == 0;
        });
        if (loop == operation.loops.end()) {
            return false;
        }
        const std::size_t turnsInRow = rowStep / loop->steps[leader];
        for (std::size_t i = 0; i < operation.operands(); ++i) {
            if (!split(operation, i, *loop, turnsInRow)) {
                return false;
            }
        }
        loop->count /= batch_;
        return true;
    }

    bool split(Operation& operation, std::size_t i, const Loop& overRows, std::size_t turnsInRow) {
        std::size_t& tensor = operation.tensors[i];
        const std::size_t rowStep = overRows.steps[i] * turnsInRow;
        if (rowStep == 0) {
            return isConstant(tensor);
        }
        const std::size_t period = rowStep * batch_;
        std::size_t& offset = operation.offsets[i];
        std::size_t reach = (offset % period) + rowStep - overRows.steps[i];
        offset = (offset / period * rowStep) + (offset % period);
        for (std::vector<Loop>* loops : {&operation.loops, &operation.inner}) {
            for (Loop& loop : *loops) {
                if (&loop != &overRows && loop.steps[i] % period == 0) {
                    loop.steps[i] /= batch_;
                } else if (&loop != &overRows) {
                    reach += (loop.count - 1) * loop.steps[i];
                }
            }
        }
        if (reach >= rowStep || program_.tensors[tensor].size % period != 0) {
            return false;
        }
        if (isConstant(tensor)) {
            return keepOneRow(tensor, rowStep);
        }
        std::size_t& known = rowSteps_[tensor];
        known = known != 0 ? known : rowStep;
        return known == rowStep;
    }

    /// Reduces a constant to a single row, if it is the same in every row.
    bool keepOneRow(std::size_t& tensor, std::size_t rowStep) {
        const std::vector<double>& all = program_.tensors[tensor].values;
        std::vector<double> one;
        for (std::size_t e = 0; e < all.size(); ++e) {
            if (e / rowStep % batch_ == 0) {
                one.push_back(all[e]);
            } else if (all[e] != all[e - rowStep]) {
                return false;
            }
        }
        tensor = program_.tensors.size();
        program_.tensors.push_back({Role::Constant, one.size(), std::move(one)});
        return true;
    }

    Program program_;
    std::size_t batch_;
    std::vector<std::size_t> rowSteps_;  ///< 0 while unknown
};

}  // namespace

std::optional<std::string> splitRows(Program& program, std::size_t batch) {
    Splitter splitter(program, batch);
    std::optional<std::string> mixer = splitter.split();
    if (!mixer) {
        program = splitter.take();
    }
    return mixer;
}

}  // namespace beambench::inference
