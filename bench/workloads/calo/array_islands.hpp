#pragma once

// The calorimeter engine on an array in memory.

#include "bench/readout/source.hpp"
#include "db/waveforms/memory_waveforms.hpp"

namespace beambench::bench {

/// Values are in the unit of the array's samples.
struct ArrayIslands {
    std::vector<double> pedestals;  ///< fill by fill, and in each fill channel by channel
    std::vector<double> noise;      ///< the rms of the samples that gave each pedestal
    // These four have a value for each island.
    std::vector<std::int64_t> fill;
    std::vector<std::int64_t> firstSample;
    std::vector<std::int64_t> length;
    std::vector<std::int64_t> channel;  ///< empty unless each island holds a single channel
    std::vector<std::int64_t> qSum;     ///< fill by fill, in steps of `step`
    double step = 1;
    std::vector<std::int64_t> negativeChannels;
    double threshold = 0;
    std::uint32_t pedestalSamples = 0;
    Backend backend = Backend::Cpu;
};

/// Finds the islands that `process` finds in a .npy file of the same array. It keeps its engine for the next array
/// of the same kind.
class IslandFinder {
public:
    IslandFinder(Settings settings, Backend backend) : settings_(std::move(settings)), backend_(backend) {}

    /// int16 samples are read in place. Only those may be in the GPU's memory. Throws InputError.
    [[nodiscard]] ArrayIslands find(db::WaveformArray array, bool onDevice);
    /// The seconds that the engine alone takes for the int16 array that find() has just had.
    [[nodiscard]] double timeBareEngine(const db::WaveformArray& array, bool onDevice);

private:
    [[nodiscard]] ArrayIslands findInPlace(const db::WaveformArray& array, bool onDevice);
    [[nodiscard]] ArrayIslands findScaled(const db::WaveformArray& array);
    /// Makes the engine ready, and gives a result without fills.
    [[nodiscard]] ArrayIslands begin(const calo::Config& config, const Settings& suited,
                                     const db::SampleScale& scale);

    Settings settings_;
    Backend backend_;
    calo::Config config_;
    std::unique_ptr<calo::Engine> engine_;
};

}  // namespace beambench::bench
