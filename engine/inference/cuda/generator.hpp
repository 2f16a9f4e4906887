#pragma once

// From a program to the text of its kernels and the constants that they read. It needs no GPU.

#include "engine/inference/cuda/code.hpp"

namespace beambench::inference::gpu {

[[nodiscard]] Code generate(const Program& program, const Config& config, const Target& target);

}  // namespace beambench::inference::gpu
