// The start of every model's GPU code. NVRTC compiles it from the copy that is embedded in the program. The
// generated code only names the types that these templates take.

#include "engine/inference/cuda/device/chain.hpp"
#include "engine/inference/cuda/device/operations.hpp"
