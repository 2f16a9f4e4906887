#pragma once

// A plan's passes on the CPU, over a block of items.

#include <memory>

#include "engine/inference/cpu/kernels.hpp"
#include "engine/inference/plan.hpp"

namespace beambench::inference::cpu {

/// The memory of a pass. Each row is one item, and a constant has a step of 0.
struct Memory {
    std::size_t items = 0;
    Rows<float> result;
    std::array<Rows<const float>, 2> sources;
    float* room = nullptr;
};

/// A pass in FP32, made ready to run.
class Routine {
public:
    Routine() = default;
    Routine(const Routine&) = delete;
    Routine& operator=(const Routine&) = delete;
    virtual ~Routine() = default;

    /// How many floats of scratch memory run() needs.
    [[nodiscard]] virtual std::size_t room() const { return 0; }
    virtual void run(const Memory& memory) const = 0;
};

[[nodiscard]] std::unique_ptr<Routine> chainRoutine(const Chain& chain);
[[nodiscard]] std::unique_ptr<Routine> productRoutine(const Operation& product);
/// For any other kind of operation.
[[nodiscard]] std::unique_ptr<Routine> operationRoutine(const Operation& operation);

/// Copies numbers, by loops whose step 0 is in `to` and whose step 1 is in `from`.
void copy(std::span<const Loop> loops, float* to, const float* from);

/// The distance between rows of that many numbers. Rows that are an odd number of cache lines apart do not evict
/// each other from the cache.
[[nodiscard]] constexpr std::size_t pitchOf(std::size_t columns) {
    return (groupsOf(columns, kPanel) | 1) * kPanel;
}

}  // namespace beambench::inference::cpu
