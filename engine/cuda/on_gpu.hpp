#pragma once

#include <optional>

#include "beambench/errors.hpp"
#include "engine/cuda/device.hpp"

namespace beambench::cuda {

/// While it exists, that GPU is the thread's, and what other libraries had queued on it is done.
class OnGpu {
public:
    /// Without a GPU it does nothing.
    explicit OnGpu(std::optional<int> gpu) {
        if (const int before = gpu ? enterGpu(*gpu) : 0; gpu && before != gpu) {
            before_ = before;
        }
    }
    OnGpu(const OnGpu&) = delete;
    OnGpu& operator=(const OnGpu&) = delete;

    ~OnGpu() {
        try {
            chooseGpu(before_);
        } catch (const BackendUnavailable&) {  // NOLINT(bugprone-empty-catch)
            // The earlier GPU has failed meanwhile, and its next use will say so.
        }
    }

private:
    std::optional<int> before_;
};

}  // namespace beambench::cuda
