#include "bench/pipeline/memory.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "bench/readout/digitizer.hpp"
#include "bench/settings/crates.hpp"

namespace beambench::bench {
namespace {

/// The least of what the machine has free, and of what its container and its limits allow.
double availableBytes() {
    double bytes = HUGE_VAL;
    std::ifstream kernel("/proc/meminfo");
    for (std::string word; kernel >> word;) {
        if (double kilobytes = 0; word == "MemAvailable:" && kernel >> kilobytes) {
            bytes = kilobytes * 1024;
        }
    }
    if (double most = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> most) {
        bytes = std::min(bytes, most);
    }
    if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0) {
        bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
    }
    return bytes;
}

}  // namespace

std::size_t fillBytesOf(std::size_t channels, std::size_t samples) {
    return (channels * (samples + 128) * sizeof(std::int16_t)) + 65536;
}

std::size_t ringBytes(std::uint32_t megabytes, bool amongMany, std::size_t fillBytes, std::size_t fillsAmongMany) {
    constexpr std::size_t kLiveFills = 512;
    return std::min(std::size_t{megabytes} * 1'000'000, fillBytes * (amongMany ? fillsAmongMany : kLiveFills));
}

std::string MemoryBudget::text() const {
    return fmt::format("a run needs about {:.1f} GB of memory, and {:.1f} GB are available", needed / 1e9,
                       available / 1e9);
}

MemoryBudget memoryBudgetOf(const Settings& settings) {
    // A fragment may hold a fill twice, raw and as islands, with their tables. The engine, the builder and an
    // emulator were measured to take the rest.
    constexpr double kLargestFragmentInFills = 2.9;
    constexpr double kEngineInFills = 2.2;
    const bool amongMany = settings.usesEventBuilder();
    const std::size_t crates = amongMany ? cratesOf(settings, 0).size() : 1;
    if (crates == 0) {
        return {0, availableBytes()};
    }
    const RecordShape shape = digitizerKindOf(settings.digitizer).shapeOf(settings);
    const std::size_t fill = fillBytesOf(shape.map.size(), shape.samples);
    const auto raw = static_cast<double>(
        std::max(fill, ringBytes(settings.pipeline.rawRingMb, amongMany, fill, kRawFillsAmongMany)));
    const auto results = static_cast<double>(ringBytes(settings.pipeline.resultRingMb, amongMany, fill, 1));
    const double each = raw + std::max(results, kLargestFragmentInFills * static_cast<double>(fill)) +
                        (kEngineInFills * static_cast<double>(fill));
    return {static_cast<double>(crates) * each, availableBytes()};
}

}  // namespace beambench::bench
