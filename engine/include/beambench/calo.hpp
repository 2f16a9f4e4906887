#pragma once

// The calorimeter engine: pedestals, islands and pulses (T-method), and the Q-sum and Q histogram (Q-method).
// docs/engine.md defines every result.
//
// A fill is one record of all channels. A channel's pedestal is its level without a signal. A sample is marked if
// it is beyond the threshold, and an island is a stretch of samples around marks. The Q-sum adds all channels up
// in coarse time bins, and the Q histogram adds each channel up over many fills.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "beambench/backend.hpp"

namespace beambench::calo {

inline constexpr std::uint32_t kMaxChannels = 16384;
/// The largest decimation, and the most samples for a pedestal.
inline constexpr std::uint32_t kMaxGroupSamples = 65536;
inline constexpr std::uint64_t kMaxFillSamples = std::uint64_t{1} << 29;  ///< over all channels
inline constexpr std::uint32_t kMaxTemplateSamples = 4096;
inline constexpr double kMaxTemplateTolerance = 10;

enum class Polarity : std::uint8_t { Positive, Negative };

[[nodiscard]] constexpr int signOf(Polarity polarity) {
    return polarity == Polarity::Positive ? 1 : -1;
}

/// Whether the threshold applies to each crystal by itself, or to the sum of all.
enum class ThresholdOn : std::uint8_t { AnyCrystal, Sum };
/// Which channels an island holds: all, a single one, or those with marks and their neighbours.
enum class IslandForm : std::uint8_t { Whole, PerCrystal, Truncated };

/// A pulse's shape, in any scale and polarity. Its time and height are those of its peak.
struct PulseTemplate {
    std::vector<double> values;
    double step = 1;  ///< the time between two values, in samples
    /// How far real pulses may differ from this shape: the root of their summed squared residuals, divided by
    /// their height. The fit adds a further pulse only if that explains more than this.
    double tolerance = 0.02;

    bool operator==(const PulseTemplate&) const = default;
};

struct Channel {
    int x = 0;  ///< the crystal's column; crystals are neighbours when x and y each differ by at most 1
    int y = 0;
    std::optional<double> threshold;  ///< replaces Config::threshold for this channel
    /// A masked channel marks no sample. It is still stored, and counts in the Q-sum.
    bool masked = false;
    /// An index into Config::templates. Without one, the channel's pulses are not fitted.
    std::optional<std::size_t> pulseTemplate;
    std::optional<Polarity> polarity;  ///< replaces Config::polarity for this channel
};

struct Config {
    std::vector<Channel> channels;
    std::uint32_t samples = 560000;       ///< in each channel of a fill
    std::uint32_t pedestalSamples = 100;  ///< the pedestal is the mean of this many first samples
    double threshold = 60;                ///< in ADC counts from the pedestal
    Polarity polarity = Polarity::Positive;
    ThresholdOn thresholdOn = ThresholdOn::AnyCrystal;
    IslandForm islandForm = IslandForm::Whole;
    std::uint32_t presamples = 8;    ///< samples that an island keeps before a mark
    std::uint32_t postsamples = 16;  ///< samples that an island keeps after a mark
    std::uint32_t maskBegin = 0;     ///< no sample in [maskBegin, maskEnd) is marked
    std::uint32_t maskEnd = 0;
    std::uint32_t sumDecimation = 32;        ///< samples in a bin of the Q-sum
    std::uint32_t histogramDecimation = 16;  ///< samples in a bin of the Q histogram
    std::uint32_t histogramFlush = 100;      ///< fills in one Q histogram
    std::int16_t adcMin = -2048;             ///< a sample at or beyond either end is saturated
    std::int16_t adcMax = 2047;
    std::vector<PulseTemplate> templates;
    double pulseThreshold = 12;  ///< the least height of a fitted pulse, in ADC counts
    /// The most fills that may be submitted and not yet collected, up to 64. With a GPU, each needs about one
    /// fill's size in pinned host memory, and twice that on the GPU.
    std::uint32_t maxDepth = 8;

    [[nodiscard]] Polarity polarityOf(std::size_t channel) const {
        return channels[channel].polarity.value_or(polarity);
    }
};

[[nodiscard]] inline std::uint32_t maxPulsesInFill(const Config& config) {
    return static_cast<std::uint32_t>(4096 + (config.channels.size() * config.samples / 64));
}

struct Fill {
    /// Config::samples samples for each channel. An empty span is a channel that is absent from this fill.
    std::span<const std::span<const std::int16_t>> channels;
    /// Optional: one buffer that holds all the channels, so that a GPU fetches them in one copy.
    std::span<const std::byte> storage;
    /// The samples are in GPU memory already, each channel 8-byte aligned. CUDA only.
    bool onDevice = false;
};

// The flags of a ChannelSummary.
inline constexpr std::uint32_t kAbsent = 1;
inline constexpr std::uint32_t kSaturated = 2;
inline constexpr std::uint32_t kPulseInPedestal = 4;

/// The exact sums over the samples that a channel's pedestal is taken from, and the channel's flags.
struct ChannelSummary {
    std::int64_t sum = 0;
    std::int64_t sumOfSquares = 0;
    std::uint32_t flags = 0;

    [[nodiscard]] double pedestal(std::uint32_t window) const { return static_cast<double>(sum) / window; }
    /// The sample variance, in counts squared.
    [[nodiscard]] double variance(std::uint32_t window) const {
        const double spread = static_cast<double>((sumOfSquares * window) - (sum * sum)) / window;
        return window > 1 ? spread / (window - 1) : 0;
    }
    bool operator==(const ChannelSummary&) const = default;
};

struct Island {
    std::uint32_t firstSample = 0;
    std::uint32_t length = 0;
    std::uint32_t channelCount = 0;
    std::uint32_t channelOffset = 0;  ///< for Result::channelsOf
    std::uint32_t sampleOffset = 0;   ///< for Result::samplesOf
};

// The flags of a Pulse.
inline constexpr std::uint16_t kPulseSaturated = 1;
inline constexpr std::uint16_t kPulseOverlaps = 2;  ///< another pulse is within twice the template's width

struct Pulse {
    std::uint32_t channel = 0;
    std::uint32_t peakSample = 0;  ///< the sample nearest to the pulse's time
    float offset = 0;              ///< the time from peakSample, in samples
    float height = 0;              ///< in ADC counts from the pedestal; positive for either polarity
    // The next three describe the fit, so they are the same for pulses that were fitted together.
    float pedestal = 0;
    float squares = 0;           ///< the sum of the squared residuals
    std::uint32_t freedom = 0;   ///< the fit's degrees of freedom
    std::int16_t peakValue = 0;  ///< the raw sample at peakSample
    std::uint16_t flags = 0;

    [[nodiscard]] double time() const { return peakSample + static_cast<double>(offset); }
    bool operator==(const Pulse&) const = default;
};

/// The Q histogram: raw samples added up over the fills since the last flush.
struct Histogram {
    std::uint32_t fills = 0;
    std::uint32_t binsPerChannel = 0;
    std::span<const std::int32_t> bins;           ///< channel by channel
    std::span<const std::int64_t> pedestalSums;   ///< ChannelSummary::sum added up over the same fills
    std::span<const std::uint32_t> channelFills;  ///< the fills in which each channel was present
};

/// The results of one fill. They point into the engine's memory, and are valid until its next call.
struct Result {
    std::span<const ChannelSummary> channels;
    std::span<const Island> islands;  ///< in time order, then by channel
    std::span<const std::uint32_t> islandChannels;
    std::span<const std::int16_t> islandSamples;
    std::span<const std::int64_t> qSum;
    std::optional<Histogram> histogram;  ///< set if this fill completed a Q histogram
    std::span<const Pulse> pulses;       ///< channel by channel, each in time order
    /// Set if the fill had more pulses than maxPulsesInFill, or too many samples to fit. `pulses` is then empty.
    bool tooManyPulses = false;
    /// Set if some signal lasted far longer than its template, as a flash does, and so was not fitted.
    bool hasLongSignal = false;

    [[nodiscard]] std::span<const std::uint32_t> channelsOf(const Island& island) const {
        return islandChannels.subspan(island.channelOffset, island.channelCount);
    }
    /// The island's raw samples, channel by channel. An absent channel's are 0, as is its pedestal.
    [[nodiscard]] std::span<const std::int16_t> samplesOf(const Island& island) const {
        return islandSamples.subspan(island.sampleOffset, std::size_t{island.length} * island.channelCount);
    }
};

/// Only one thread may use an engine at a time.
class Engine {
public:
    Engine() = default;
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    virtual ~Engine() = default;

    [[nodiscard]] virtual Backend backend() const = 0;
    [[nodiscard]] virtual std::string device() const = 0;

    /// How many fills may be submitted and not yet collected.
    [[nodiscard]] virtual std::size_t depth() const = 0;
    /// Starts on a fill, whose samples must stay in place until it is collected.
    virtual void submit(const Fill& fill) = 0;
    /// Waits for the oldest submitted fill, and returns its results.
    virtual Result collect() = 0;
    /// Returns the unfinished histogram, if it holds a fill. Every fill must have been collected.
    virtual std::optional<Histogram> flush() = 0;

    Result process(const Fill& fill) {
        submit(fill);
        return collect();
    }
};

/// Turns Auto into the best backend at hand. Throws BackendUnavailable for one that is named but absent.
[[nodiscard]] Backend chooseBackend(Backend wanted);

/// Throws InputError for a configuration that is contradictory or past a limit.
[[nodiscard]] std::unique_ptr<Engine> makeEngine(const Config& config, Backend backend = Backend::Auto);

}  // namespace beambench::calo
