#pragma once

// From a program to the text of its kernels and the constants that they read. It needs no GPU.

#include "engine/inference/plan.hpp"

namespace beambench::inference::gpu {

struct Target {
    int capability = 0;           ///< the compute capability, such as 90 for 9.0
    std::size_t sharedBytes = 0;  ///< the shared memory that a block may have
};

/// Kernel i is called passI. It takes the result, two sources, and a count of units.
struct Kernel {
    std::size_t result = 0;  ///< this and the sources are indices of tensors
    std::size_t a = 0;
    std::optional<std::size_t> b;
    std::size_t constants = 0;  ///< the offset of a chain's constants, which it takes in place of b
    std::size_t unitsInItem = 1;
    /// Blocks past `units * spread / unitsInBlock` would have no work.
    std::size_t spread = 1;
    std::size_t unitsInBlock = 1;
    unsigned threads = 0;
    unsigned slices = 1;  ///< the y dimension of the grid
    std::size_t sharedBytes = 0;
};

struct Code {
    /// The source depends on the model's structure but not on its weights, so a model that was trained again need
    /// not be compiled again.
    std::string text;
    std::vector<Kernel> kernels;
    std::vector<Tensor> tensors;  ///< the place of a constant is its offset in `constants`
    std::vector<std::byte> constants;
    std::size_t scratch = 0;  ///< the floats of scratch memory for each item
};

[[nodiscard]] Code generate(const Program& program, const Config& config, const Target& target);

}  // namespace beambench::inference::gpu
