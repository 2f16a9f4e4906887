#pragma once

#include "bench/digitizers/utca/memory_crate.hpp"
#include "bench/emulation/emulation.hpp"

namespace beambench::bench {

/// An experiment's emulated crates, on one emulated timing system.
class EmulatedCrates {
public:
    enum class Ports : std::uint8_t { Free, AsSet };

    /// The settings must have their seed.
    EmulatedCrates(const Settings& settings, Ports ports);
    EmulatedCrates(const EmulatedCrates&) = delete;
    EmulatedCrates& operator=(const EmulatedCrates&) = delete;
    ~EmulatedCrates();

    /// The settings, with the emulated crates' addresses filled in.
    [[nodiscard]] const Settings& settings() const { return settings_; }
    [[nodiscard]] emulator::TimingSystem& timing() const { return *timing_; }
    /// Null unless emulator.memory_fills takes the place of the sockets.
    [[nodiscard]] MemoryCrate* inMemory(std::uint32_t crate) const;

private:
    Settings settings_;
    std::vector<std::unique_ptr<emulator::CrateEmulator>> crates_;
    std::vector<std::unique_ptr<MemoryCrate>> inMemory_;
    std::mutex mutex_;  ///< for the crates' threads, which pass lines on to the timing system
    std::unique_ptr<emulator::TimingSystem> timing_;
};

}  // namespace beambench::bench
