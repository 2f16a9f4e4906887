#pragma once

// ptxas refuses launch bounds that ask for more blocks than a multiprocessor of the target GPU can hold.

#include <algorithm>

namespace beambench::cuda {

/// `wanted`, or as many blocks of `threads` threads as fit on one multiprocessor if that is fewer. The limits are
/// from the CUDA Programming Guide. For capabilities after 9.0 they are the lowest that any such GPU has.
[[nodiscard]] constexpr unsigned blocksThatFit(unsigned wanted, unsigned threads, int capability) {
    if (capability == 80 || capability == 90) {
        return std::min({wanted, 32U, 2048 / threads});
    }
    return std::min({wanted, capability < 89 ? 16U : 24U, (capability < 80 ? 1024 : 1536) / threads});
}

/// The compute capability that nvcc is compiling for, such as 86. The host's pass ignores launch bounds.
#ifdef __CUDA_ARCH__
constexpr int kCompiledCapability = __CUDA_ARCH__ / 10;
#else
constexpr int kCompiledCapability = 90;
#endif

}  // namespace beambench::cuda
