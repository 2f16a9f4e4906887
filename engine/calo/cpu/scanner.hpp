#pragma once

// One pass over a fill's samples, which gives the pedestals, the marks, the Q-sum and the histogram.
//
// The channels are added up sample by sample in 16 bits. That is exact while each stays in a quiet band around its
// pedestal. The few words of samples that leave the band are added up in 32 bits instead, and only those are
// searched for marks.

#include <functional>
#include <optional>
#include <vector>

#include "engine/calo/cpu/sample_bins.hpp"
#include "engine/calo/plan.hpp"

namespace beambench::calo::cpu {

class Scanner {
public:
    /// The plan must outlive it.
    explicit Scanner(const Plan& plan);

    /// Is told that the words [begin, end) now have all their marks. Their samples are still in the cache.
    using TakeWords = std::function<void(std::uint32_t begin, std::uint32_t end)>;

    /// Gives all the fill's words to `take`, some at a time and in their order.
    void scan(const Fill& fill, std::span<std::int32_t> histogram, const TakeWords& take);
    /// Adds to the histogram what scan() has held back. Call it before the histogram is used.
    void complete(std::span<std::int32_t> histogram);

    [[nodiscard]] std::span<const ChannelSummary> summaries() const { return summaries_; }
    [[nodiscard]] std::span<const std::int64_t> qSum() const { return qSum_; }
    /// For truncated islands. Sets the entry of each channel that passes its threshold at an unmasked time in
    /// [begin, end).
    void flagHits(std::uint32_t begin, std::uint32_t end, std::span<std::uint8_t> isHit) const;
    /// A bit for each sample. The caller must clear them before the next scan.
    [[nodiscard]] std::span<std::uint64_t> marks(std::uint32_t set) {
        return std::span(marks_).subspan(set * wordsPerSet_, wordsPerSet_);
    }

private:
    /// A channel that is present in this fill.
    struct Lane {
        std::uint32_t channel;
        const std::int16_t* samples;
        std::int32_t base;  ///< its pedestal, as a whole number
        std::int16_t quietMin;
        std::int16_t quietMax;
    };

    /// The samples of one word at which one channel passes its threshold.
    struct Hit {
        std::uint64_t bits;
        std::uint32_t channel;
        std::uint32_t previous;  ///< another hit in the same word, or kNoHit
    };
    static constexpr std::uint32_t kNoHit = UINT32_MAX;

    void measurePedestal(std::uint32_t channel, std::span<const std::int16_t> samples);
    /// Whether it matters which channels pass their own threshold: to make islands, or to choose their crystals.
    [[nodiscard]] bool usesChannelCuts() const;
    void listLanes(const Fill& fill, bool masked);
    void scanTile(std::span<std::int32_t> histogram);
    void scanLanes(std::size_t begin, std::size_t end, std::span<std::int32_t> histogram);
    void scanLane(std::size_t index, std::span<std::int32_t> histogram);
    void examine(const Lane& lane, std::uint32_t word);
    void markSums();
    /// `word` counts from the start of the tile.
    [[nodiscard]] std::uint64_t unmasked(std::uint32_t word, std::uint64_t bits) const;
    void mark(std::uint32_t set, std::uint32_t word, std::uint64_t bits);
    void addWideSums();
    void finishQSum(std::int64_t pedestalSum);

    const Plan& plan_;
    Rules rules_;
    std::uint32_t tileSamples_;
    std::size_t wordsPerSet_;

    std::vector<ChannelSummary> summaries_;
    /// A sample is over the threshold if its sign times its value is above this. It is kNever for a channel that
    /// is masked or absent.
    std::vector<std::int32_t> cuts_;
    std::vector<Lane> lanes_;  ///< the masked ones last
    std::size_t unmasked_ = 0;
    std::int32_t sumCut_ = 0;  ///< for the sum of the unmasked lanes, without their bases

    std::uint32_t first_ = 0;  ///< the tile's first sample
    std::uint32_t length_ = 0;
    Buffer sumsRoom_;  ///< holds `sums_`, aligned to a cache line
    /// For each sample of the tile, these two add up to the sum of sample - base over the lanes so far.
    std::span<std::int16_t> sums_;
    std::vector<std::int32_t> wideSums_;
    std::vector<std::uint8_t> isWide_;  ///< for each word, whether `wideSums_` has any of it
    std::vector<std::uint32_t> alerts_;

    std::optional<SampleBins> sampleBins_;  ///< only if each sample has a bin of its own
    std::vector<std::uint64_t> marks_;
    std::vector<Hit> hits_;
    std::vector<std::uint32_t> lastHits_;  ///< for each word of the fill; empty unless the islands are truncated
    std::vector<std::int32_t> narrowQSum_;
    std::vector<std::int64_t> qSum_;
};

}  // namespace beambench::calo::cpu
