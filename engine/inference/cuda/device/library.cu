// All the templates that a model's kernels use, in one unit for the lint. NVRTC compiles them from the copies that
// are embedded in the program.

#include "engine/inference/cuda/device/chain.hpp"
#include "engine/inference/cuda/device/sweeps.hpp"
#include "engine/inference/cuda/device/tiles.hpp"
