#include "bench/support/energy.hpp"

#include <fstream>
#include <utility>

#include "engine/cuda/device.hpp"

namespace beambench::bench {
namespace {

template <class T>
std::optional<T> valueIn(const std::filesystem::path& file) {
    T value{};
    return std::ifstream(file) >> value ? std::optional(value) : std::nullopt;
}

}  // namespace

EnergyMeter::EnergyMeter(Backend backend, const std::filesystem::path& powercap) {
    if (backend == Backend::Cuda) {
        gpuStart_ = cuda::joules();
        return;
    }
    std::error_code absent;
    for (const auto& zone : std::filesystem::directory_iterator(powercap, absent)) {
        // AMD's packages are named intel-rapl too. The other zones are parts of a package, or a second view of it.
        const bool isPackage = zone.path().filename().string().starts_with("intel-rapl:") &&
                               valueIn<std::string>(zone.path() / "name").value_or("").starts_with("package");
        if (const std::optional<double> count = valueIn<double>(zone.path() / "energy_uj"); isPackage && count) {
            packages_[zone.path()] = *count;
        }
    }
}

std::optional<double> EnergyMeter::joules() {
    if (gpuStart_) {
        const std::optional<double> now = cuda::joules();
        return now > gpuStart_ ? std::optional(now.value_or(0) - *gpuStart_) : std::nullopt;
    }
    for (auto& [zone, last] : packages_) {
        const double now = valueIn<double>(zone / "energy_uj").value_or(last);
        const double step = now - std::exchange(last, now);
        microjoules_ += step < 0 ? step + valueIn<double>(zone / "max_energy_range_uj").value_or(0) : step;
    }
    return microjoules_ > 0 ? std::optional(microjoules_ / 1e6) : std::nullopt;
}

}  // namespace beambench::bench
