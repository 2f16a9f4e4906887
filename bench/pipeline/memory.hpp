#pragma once

#include <string>

#include "bench/settings/settings.hpp"

namespace beambench::bench {

/// The memory that a run needs and has, in bytes.
struct MemoryBudget {
    double needed = 0;  ///< about what a live run takes, for the crates that it reads itself
    double available = 0;

    [[nodiscard]] bool suffices() const { return needed <= available; }
    [[nodiscard]] std::string text() const;
};

inline constexpr const char* kMemoryRemedy =
    "lower crate.samples or pipeline.raw_ring_mb, or give some crates to front ends on other hosts";

/// Throws InputError for settings that cannot go together.
[[nodiscard]] MemoryBudget memoryBudgetOf(const Settings& settings);

/// The size in bytes of a ring between two stages, for fills of `fillBytes`. A ring takes all of its memory at the
/// start, so it gets only what it can use. With many crates, each ring holds `fillsAmongMany` fills, and the
/// crate's own buffer holds the rest of a train.
[[nodiscard]] std::size_t ringBytes(std::uint32_t megabytes, bool amongMany, std::size_t fillBytes,
                                    std::size_t fillsAmongMany);
[[nodiscard]] std::size_t fillBytesOf(std::size_t channels, std::size_t samples);
inline constexpr std::size_t kRawFillsAmongMany = 4;

}  // namespace beambench::bench
