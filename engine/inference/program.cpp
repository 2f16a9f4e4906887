#include "engine/inference/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "beambench/errors.hpp"

namespace beambench::inference {

std::size_t sizeOf(std::span<const std::size_t> shape) {
    if (shape.size() > kMaxRank) {
        throw InputError(fmt::format("a tensor has {} axes, and the limit is {}", shape.size(), kMaxRank));
    }
    std::size_t size = 1;
    for (const std::size_t axis : shape) {
        if (axis > kMaxTensor / size) {
            throw InputError(
                fmt::format("a tensor of {} is past the limit of {} numbers", describe(shape), kMaxTensor));
        }
        size *= std::max<std::size_t>(axis, 1);
    }
    return std::ranges::count(shape, 0) > 0 ? 0 : size;
}

std::string describe(std::span<const std::size_t> shape) {
    return fmt::format("[{}]", fmt::join(shape, ", "));
}

std::size_t countOf(std::span<const Loop> loops) {
    std::size_t count = 1;
    for (const Loop& loop : loops) {
        count *= loop.count;
    }
    return count;
}

void simplify(std::vector<Loop>& loops) {
    std::vector<Loop> kept;
    for (const Loop& loop : loops) {
        if (loop.count == 1) {
            continue;
        }
        const auto continues = [&](std::size_t outer, std::size_t own) { return outer == own * loop.count; };
        if (!kept.empty() && std::ranges::equal(kept.back().steps, loop.steps, continues)) {
            kept.back() = {kept.back().count * loop.count, loop.steps};
        } else {
            kept.push_back(loop);
        }
    }
    loops = std::move(kept);
}

bool coversInOrder(std::span<const Loop> loops, std::size_t operand, std::size_t size) {
    std::size_t step = 1;
    for (auto loop = loops.rbegin(); loop != loops.rend(); step *= (loop++)->count) {
        if (loop->count != 1 && loop->steps.at(operand) != step) {
            return false;
        }
    }
    return step == size;
}

bool isWide(const Operation& operation, const std::vector<Tensor>& tensors) {
    return std::ranges::any_of(std::span(operation.tensors).first(operation.operands()),
                               [&](std::size_t t) { return tensors[t].wide; });
}

Storage storageOf(const Tensor& tensor, const Config& config) {
    const bool isPort = tensor.role == Role::Input || tensor.role == Role::Output;
    if (tensor.wide && (config.doubles || !isPort)) {
        return Storage::Double;
    }
    return isPort && config.rows == Precision::F16 ? Storage::Half : Storage::Float;
}

void convert(Source from, Sink to, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
        to.set(i, from[i]);
    }
}

void roundToFloat(std::span<double> numbers) {
    for (double& number : numbers) {
        number = static_cast<float>(number);
    }
}

double workOf(const Operation& operation) {
    const std::size_t terms = operation.kind == Operation::Kind::Gather ? 1 : countOf(operation.inner);
    return static_cast<double>(countOf(operation.loops)) * static_cast<double>(terms);
}

double workOf(const Program& program) {
    double work = 1;
    for (const Operation& operation : program.operations) {
        work += workOf(operation);
    }
    return work;
}

void prune(Program& program) {
    std::vector<bool> needed;
    for (const Tensor& tensor : program.tensors) {
        needed.push_back(tensor.role == Role::Input || tensor.role == Role::Output);
    }
    std::vector<Operation> operations;
    for (Operation& operation : std::views::reverse(program.operations)) {
        if (needed[operation.tensors[0]]) {
            for (std::size_t i = 1; i < operation.operands(); ++i) {
                needed[operation.tensors[i]] = true;
            }
            operations.push_back(std::move(operation));
        }
    }
    std::ranges::reverse(operations);

    std::vector<Tensor> tensors;
    std::vector<std::size_t> numbers;
    for (std::size_t t = 0; t < needed.size(); ++t) {
        numbers.push_back(tensors.size());
        if (needed[t]) {
            tensors.push_back(std::move(program.tensors[t]));
        }
    }
    for (Operation& operation : operations) {
        for (std::size_t i = 0; i < operation.tensors.size(); ++i) {
            operation.tensors[i] = i < operation.operands() ? numbers[operation.tensors[i]] : 0;
        }
    }
    program.tensors = std::move(tensors);
    program.operations = std::move(operations);
}

std::vector<bool> decisiveIn(const Program& program) {
    std::vector<bool> decisive(program.tensors.size());
    for (const Operation& operation : std::views::reverse(program.operations)) {
        for (std::size_t i = 1; i < operation.operands(); ++i) {
            if (decisive[operation.tensors[0]] || jumps(operation.function)) {
                decisive[operation.tensors[i]] = true;
            }
        }
    }
    return decisive;
}

std::size_t placeScratch(std::vector<Tensor>& tensors, const std::vector<std::vector<std::size_t>>& uses) {
    std::vector<std::size_t> lastPass(tensors.size());
    for (std::size_t pass = 0; pass < uses.size(); ++pass) {
        for (const std::size_t t : uses[pass]) {
            lastPass[t] = pass;
        }
    }
    const auto roomOf = [&](std::size_t t) {
        return roundUp((tensors[t].size * (tensors[t].wide ? 2 : 1)) + 1, kAlignment / sizeof(float));
    };
    std::vector<bool> placed(tensors.size());
    std::map<std::size_t, std::size_t> tenants;  // which tensor occupies each offset
    std::size_t most = 0;
    for (std::size_t pass = 0; pass < uses.size(); ++pass) {
        for (const std::size_t t : uses[pass]) {
            if (tensors[t].role != Role::Scratch || placed[t]) {
                continue;
            }
            std::size_t place = 0;
            for (auto next = tenants.begin(); next != tenants.end() && next->first < place + roomOf(t); ++next) {
                place = next->first + roomOf(next->second);
            }
            tensors[t].place = place;
            placed[t] = true;
            tenants.emplace(place, t);
            most = std::max(most, place + roomOf(t));
        }
        std::erase_if(tenants, [&](const auto& tenant) { return lastPass[tenant.second] == pass; });
    }
    if (most > kMaxScratch) {
        throw InputError(
            fmt::format("a row of this model needs {} numbers at once, and the limit is {}", most, kMaxScratch));
    }
    return most;
}

}  // namespace beambench::inference
