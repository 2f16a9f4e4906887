#pragma once

#include <cmath>
#include <map>
#include <vector>

#include "db/waveforms/waveform_file.hpp"

namespace beambench::db {

inline constexpr std::size_t kBaselineSamples = 32;
/// A sample of this size or more stands for one beyond the instrument's range, as SCPI's 9.9e37 does.
inline constexpr double kBeyondRange = 9e37;

inline constexpr std::size_t kOutermostSamples = 32;

/// The exponent of the greatest power of two that divides a number other than 0.
[[nodiscard]] int lowestBitOf(double value);

/// Statistics of the samples that are within the instrument's range.
struct SampleSpread {
    long double sum = 0;
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    int lowestBit = 1024;         ///< all samples are multiples of two to this power
    double leastStep = HUGE_VAL;  ///< the least step between neighbours that is not 0; only for floats
    std::uint64_t beyondRange = 0;
    std::uint64_t count = 0;
    /// The lowest and highest level that two neighbouring samples both reach. One wild sample does not move these.
    double pairLeast = HUGE_VAL;
    double pairMost = -HUGE_VAL;

    [[nodiscard]] bool areWhole() const { return lowestBit >= 0; }
    void add(const SampleSpread& other);
};

struct WaveformContent {
    struct Channel {
        std::uint64_t waveforms = 0;
        double baselines = 0;  ///< each waveform's mean of its first samples, added up
        std::string name;
        std::string unit;
        /// A histogram of the noise in those first samples, in logarithmic bins.
        std::map<int, std::uint64_t> noises;

        /// The rms noise of the median waveform, to within a tenth.
        [[nodiscard]] double noise() const;
    };

    std::uint64_t fills = 0;
    std::uint64_t samples = 0;  ///< the length of the longest waveform
    std::uint64_t shortest = 0;
    std::uint64_t waveforms = 0;
    std::map<std::uint32_t, Channel> channels;
    SampleSpread spread;
    std::vector<double> lowest;   ///< the kOutermostSamples least samples, from the least on
    std::vector<double> highest;  ///< as many of the greatest samples, from the greatest on
    WaveformTraits traits;
    std::uint64_t hits = 0;  ///< the records that are listed hits
    std::map<std::uint32_t, std::uint64_t> hitsOfChannels;

    /// Whether it has only hits. Its channels are then theirs.
    [[nodiscard]] bool isList() const { return hits > 0 && waveforms == 0; }
};

/// Gathers the statistics of a file's records. Throws InputError, naming the file, for a NaN or beyond the limits
/// of a fill.
class WaveformTally {
public:
    explicit WaveformTally(std::filesystem::path file) : file_(std::move(file)) {}

    void take(std::uint32_t channel, std::uint64_t first, const Samples& samples);
    void takeHit(std::uint32_t channel);
    /// Counts the samples that were taken since the last call as `fills` whole fills.
    void commit(std::uint64_t fills = 1);
    [[nodiscard]] const WaveformContent& content() const { return content_; }

private:
    struct Pending {
        std::uint64_t start = 0;
        std::uint64_t samples = 0;
        double baselineSum = 0;
        double baselineSteps = 0;
    };

    [[nodiscard]] SampleSpread spreadOfReals(std::uint32_t channel, std::uint64_t first,
                                             std::span<const double> samples) const;
    void noteOutermost(double sample);
    [[noreturn]] void fail(std::string_view cause) const;

    std::filesystem::path file_;
    WaveformContent content_;
    std::map<std::uint32_t, Pending> pending_;
    SampleSpread pendingSpread_;
};

/// Reads the file to its end, or until `isEnough` returns true, and says what it holds.
[[nodiscard]] WaveformContent survey(WaveformFile& file, const std::filesystem::path& path,
                                     const std::function<bool(const WaveformContent&)>& isEnough = {});

}  // namespace beambench::db
