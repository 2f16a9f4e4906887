#include "bench/tagger/island_features.hpp"

#include <algorithm>
#include <cmath>

namespace beambench::bench {
namespace {

constexpr std::size_t kWindow = 24;
constexpr std::ptrdiff_t kBeforePeak = 8;
constexpr int kReach = 2;
constexpr int kCrystalsAcross = (2 * kReach) + 1;
constexpr std::size_t kCells = std::size_t{kCrystalsAcross} * kCrystalsAcross;
constexpr float kLeastTimed = 15;  ///< in ADC counts; a lower peak may be noise

constexpr std::size_t kOthersAt = kWindow;
constexpr std::size_t kHeightsAt = 2 * kWindow;
constexpr std::size_t kTimesAt = kHeightsAt + kCells;
constexpr std::size_t kScalarsAt = kTimesAt + kCells;
static_assert(kScalarsAt + 4 == kIslandFeatures);

struct Crystal {
    const calo::Channel* channel;
    std::span<const std::int16_t> samples;
    float pedestal;
    float sign;
    std::ptrdiff_t peak = 0;

    [[nodiscard]] float at(std::ptrdiff_t i) const {
        return i < 0 || i >= std::ssize(samples)
                   ? 0
                   : sign * (static_cast<float>(samples[static_cast<std::size_t>(i)]) - pedestal);
    }
    [[nodiscard]] float height() const { return at(peak); }
    /// The top of a parabola through the highest three samples.
    [[nodiscard]] float time() const {
        const float bend = (2 * at(peak)) - at(peak - 1) - at(peak + 1);
        return static_cast<float>(peak) + (bend > 0 ? (at(peak + 1) - at(peak - 1)) / (2 * bend) : 0);
    }
};

void describe(std::span<const Crystal> crystals, std::span<float> row) {
    const Crystal& hottest = *std::ranges::max_element(crystals, {}, &Crystal::height);
    const float height = std::max(hottest.height(), 1.0F);
    float beyond = 0;
    for (const Crystal& crystal : crystals) {
        const float share = std::sqrt(std::max(crystal.height(), 0.0F) / height);
        const std::int64_t x = std::int64_t{crystal.channel->x} - hottest.channel->x;
        const std::int64_t y = std::int64_t{crystal.channel->y} - hottest.channel->y;
        if (std::max(std::abs(x), std::abs(y)) > kReach) {
            beyond = std::max(beyond, share);
        } else {
            const auto cell = static_cast<std::size_t>(((y + kReach) * kCrystalsAcross) + x + kReach);
            row[kHeightsAt + cell] = share;
            row[kTimesAt + cell] =
                crystal.height() > kLeastTimed ? std::min(std::abs(crystal.time() - hottest.time()), 4.0F) : 0;
        }
        if (&crystal == &hottest || crystal.height() > kLeastTimed) {
            const std::span window = row.subspan(&crystal == &hottest ? 0 : kOthersAt, kWindow);
            std::ptrdiff_t i = hottest.peak - kBeforePeak;
            for (float& sample : window) {
                sample += crystal.at(i++) / height;
            }
        }
    }
    row[kScalarsAt] = std::log(height);
    row[kScalarsAt + 1] = std::min(static_cast<float>(hottest.samples.size()) / kWindow, 4.0F);
    row[kScalarsAt + 2] = std::min(static_cast<float>(hottest.peak) / kWindow, 4.0F);
    row[kScalarsAt + 3] = beyond;
}

}  // namespace

void describeIslands(const calo::Config& config, const calo::Result& result, std::vector<float>& rows) {
    rows.assign(result.islands.size() * kIslandFeatures, 0);

    std::vector<Crystal> crystals;
    for (std::size_t i = 0; i < result.islands.size(); ++i) {
        const calo::Island& island = result.islands[i];
        const std::span<const std::uint32_t> channels = result.channelsOf(island);
        crystals.clear();
        for (std::size_t c = 0; c < channels.size(); ++c) {
            const calo::Channel& channel = config.channels[channels[c]];
            const std::span samples = result.samplesOf(island).subspan(c * island.length, island.length);
            if (!channel.masked) {
                const int sign = signOf(config.polarityOf(channels[c]));
                const auto peak = sign > 0 ? std::ranges::max_element(samples) : std::ranges::min_element(samples);
                crystals.push_back(
                    {&channel, samples,
                     static_cast<float>(result.channels[channels[c]].pedestal(config.pedestalSamples)),
                     static_cast<float>(sign), peak - samples.begin()});
            }
        }
        if (!crystals.empty()) {
            describe(crystals, std::span(rows).subspan(i * kIslandFeatures, kIslandFeatures));
        }
    }
}

}  // namespace beambench::bench
