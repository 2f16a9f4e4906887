#pragma once

#include "beambench/amplitude.hpp"
#include "engine/cuda/device.hpp"

namespace beambench::bench {

/// Events and their results in one block of the memory that a backend reads fastest, or of the GPU's own.
struct Batch {
    Batch(Backend backend, bool onDevice, amplitude::Process process, std::size_t count) {
        const std::size_t momenta = count * particlesOf(process);
        const std::size_t bytes = (momenta * sizeof(amplitude::Momentum)) + (2 * count * sizeof(double));
        memory = onDevice ? cuda::allocateDevice(bytes) : allocateBuffer(backend, bytes);
        double* numbers = memory.as<double>() + (4 * momenta);
        points = {{memory.as<amplitude::Momentum>(), momenta}, {numbers, count}, {}, onDevice};
        me2 = {numbers + count, count};
    }

    Buffer memory;
    amplitude::Points points;
    std::span<double> me2;
};

}  // namespace beambench::bench
