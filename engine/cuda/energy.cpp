// NVML comes with the driver, so it is loaded when it is first needed.

#include <dlfcn.h>

#include <array>

#include "engine/cuda/runtime.hpp"

namespace beambench::cuda {
namespace {

template <class Function>
Function* nvml(const char* name) {
    static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    return library != nullptr ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
}

}  // namespace

std::optional<double> joules() {
    static const bool started = nvml<int()>("nvmlInit_v2") != nullptr && nvml<int()>("nvmlInit_v2")() == 0;
    const auto find = nvml<int(const char*, void**)>("nvmlDeviceGetHandleByPciBusId_v2");
    const auto read = nvml<int(void*, unsigned long long*)>("nvmlDeviceGetTotalEnergyConsumption");
    int device = 0;
    std::array<char, 32> bus{};
    void* card = nullptr;
    unsigned long long millijoules = 0;
    // NVML and CUDA may number the cards differently.
    if (!started || find == nullptr || read == nullptr || failed(cudaGetDevice(&device)) ||
        failed(cudaDeviceGetPCIBusId(bus.data(), bus.size(), device)) || find(bus.data(), &card) != 0 ||
        read(card, &millijoules) != 0) {
        return std::nullopt;
    }
    return static_cast<double>(millijoules) / 1000;
}

}  // namespace beambench::cuda
