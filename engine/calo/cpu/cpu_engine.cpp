// Turns the scanner's marks into islands.

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "engine/calo/backends.hpp"
#include "engine/calo/cpu/kernels.hpp"
#include "engine/calo/cpu/scanner.hpp"

namespace beambench::calo {
namespace {

/// Reserves room for the worst possible fill. Pages that no fill reaches never take up physical memory.
template <class T>
using Room = std::unique_ptr<T[]>;  // NOLINT(*-avoid-c-arrays)

template <class T>
Room<T> makeRoom(std::size_t count) {
    return std::make_unique_for_overwrite<T[]>(count);  // NOLINT(*-avoid-c-arrays)
}

class CpuEngine final : public HostEngine {
public:
    explicit CpuEngine(const Config& config)
        : HostEngine(config),
          rules_(plan().rules),
          scanner_(plan()),
          open_(rules_.markSets()),
          isHit_(rules_.channels),
          isKept_(rules_.channels),
          islandSamples_(makeRoom<std::int16_t>(plan().fillSamples())) {
        islands_.reserve(plan().maxIslands());
        islandChannels_.reserve(plan().maxIslandChannels());
        islandChannels_.resize(rules_.channels);
        std::iota(islandChannels_.begin(), islandChannels_.end(), 0U);
    }

    [[nodiscard]] Backend backend() const override { return Backend::Cpu; }
    [[nodiscard]] std::string device() const override { return "CPU, " + cpu::instructionSet(); }

private:
    /// The first and the last mark of an island.
    struct Marks {
        std::uint32_t first;
        std::uint32_t last;
    };

    Result compute(const Fill& fill, std::span<std::int32_t> histogram) override {
        channels_ = fill.channels;
        islands_.clear();
        islandChannels_.resize(rules_.channels);
        sampleCount_ = 0;
        scanner_.scan(fill, histogram, [&](std::uint32_t begin, std::uint32_t end) {
            for (std::uint32_t set = 0; set < rules_.markSets(); ++set) {
                findIslands(set, begin, end);
            }
        });
        if (rules_.form == IslandForm::PerCrystal) {
            sortByTime(islands_);
        }
        return {scanner_.summaries(), islands_, islandChannels_, {islandSamples_.get(), sampleCount_},
                scanner_.qSum(),      {}};
    }

    void complete(std::span<std::int32_t> histogram) override { scanner_.complete(histogram); }

    /// Turns the words [begin, end) of one set of marks into islands, and clears them for the next fill. The last
    /// island stays open if a mark in a later word could join it.
    void findIslands(std::uint32_t set, std::uint32_t begin, std::uint32_t end) {
        std::optional<Marks>& open = open_[set];
        const std::span<std::uint64_t> words = scanner_.marks(set);
        for (std::uint32_t w = begin; w < end; ++w) {
            while (words[w] != 0) {
                // Adding the lowest bit clears the unbroken row of marks that it begins.
                const std::uint64_t rest = words[w] & (words[w] + (words[w] & (0 - words[w])));
                const std::uint32_t first =
                    (w * cpu::kWordSamples) + static_cast<std::uint32_t>(std::countr_zero(words[w]));
                const std::uint32_t last = first + static_cast<std::uint32_t>(std::popcount(words[w] ^ rest)) - 1;
                words[w] = rest;
                if (open && !rules_.joins(open->last, first)) {
                    addIsland(*open, set);
                    open.reset();
                }
                open = {open ? open->first : first, last};
            }
        }
        if (open && (end == words.size() || !rules_.joins(open->last, end * cpu::kWordSamples))) {
            addIsland(*open, set);
            open.reset();
        }
    }

    void addIsland(Marks marks, std::uint32_t set) {
        const std::uint32_t first = rules_.islandBegin(marks.first);
        Island island{.firstSample = first,
                      .length = rules_.islandEnd(marks.last) - first,
                      .channelCount = rules_.form == IslandForm::PerCrystal ? 1 : rules_.channels,
                      .channelOffset = set,
                      .sampleOffset = sampleCount_};
        if (rules_.form == IslandForm::Truncated) {
            truncate(island);
        }
        copySamples(island);
        sampleCount_ += island.length * island.channelCount;
        islands_.push_back(island);
    }

    void truncate(Island& island) {
        std::ranges::fill(isHit_, 0);
        scanner_.flagHits(island.firstSample, island.firstSample + island.length, isHit_);
        std::ranges::fill(isKept_, 0);
        bool anyHit = false;
        for (std::uint32_t c = 0; c < rules_.channels; ++c) {
            if (isHit_[c] != 0) {
                anyHit = true;
                for (std::uint32_t n = plan().neighbourBegin[c]; n < plan().neighbourBegin[c + 1]; ++n) {
                    isKept_[plan().neighbours[n]] = 1;
                }
            }
        }
        island.channelOffset = static_cast<std::uint32_t>(islandChannels_.size());
        for (std::uint32_t c = 0; c < rules_.channels; ++c) {
            if (!anyHit || isKept_[c] != 0) {
                islandChannels_.push_back(c);
            }
        }
        island.channelCount = static_cast<std::uint32_t>(islandChannels_.size()) - island.channelOffset;
    }

    /// An absent channel gets zeros.
    void copySamples(const Island& island) {
        std::int16_t* to = islandSamples_.get() + island.sampleOffset;
        for (const std::uint32_t c :
             std::span(islandChannels_).subspan(island.channelOffset, island.channelCount)) {
            to = channels_[c].empty() ? std::fill_n(to, island.length, 0)
                                      : std::copy_n(&channels_[c][island.firstSample], island.length, to);
        }
    }

    Rules rules_;
    cpu::Scanner scanner_;
    std::span<const std::span<const std::int16_t>> channels_;
    std::vector<std::optional<Marks>> open_;  ///< for each set of marks
    std::vector<std::uint8_t> isHit_;
    std::vector<std::uint8_t> isKept_;
    std::vector<Island> islands_;
    std::vector<std::uint32_t> islandChannels_;
    Room<std::int16_t> islandSamples_;
    std::uint32_t sampleCount_ = 0;
};

}  // namespace

std::unique_ptr<Engine> makeCpuEngine(const Config& config) {
    return std::make_unique<CpuEngine>(config);
}

}  // namespace beambench::calo
