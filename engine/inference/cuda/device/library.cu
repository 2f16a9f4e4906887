// What a model's code begins with. NVRTC compiles it, from the copy that is embedded in the program; the code
// itself only names the types that these templates take.

#include "engine/inference/cuda/device/chain.hpp"
#include "engine/inference/cuda/device/operations.hpp"
