// Turns the scanner's marks into islands.

#include <algorithm>
#include <bit>
#include <cstring>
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
        scanner_.scan(fill, histogram);
        islands_.clear();
        islandChannels_.resize(rules_.channels);
        sampleCount_ = 0;
        for (std::uint32_t set = 0; set < rules_.markSets(); ++set) {
            findIslands(set);
        }
        copyIslands();
        if (rules_.form == IslandForm::PerCrystal) {
            sortByTime(islands_);
        }
        return {scanner_.summaries(), islands_, islandChannels_, {islandSamples_.get(), sampleCount_},
                scanner_.qSum(),      {}};
    }

    void complete(std::span<std::int32_t> histogram) override { scanner_.complete(histogram); }

    /// Turns one set of marks into islands, and clears the marks for the next fill.
    void findIslands(std::uint32_t set) {
        std::optional<Marks> open;
        const std::span<std::uint64_t> words = scanner_.marks(set);
        for (std::uint32_t w = 0; w < words.size(); ++w) {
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
        if (open) {
            addIsland(*open, set);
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
        sampleCount_ += island.length * island.channelCount;
        islands_.push_back(island);
    }

    /// Whether a channel passes its threshold at the times [begin, end).
    [[nodiscard]] bool passesIn(std::uint32_t c, std::uint32_t begin, std::uint32_t end) const {
        if (begin >= end || scanner_.cut(c) == kNever) {
            return false;
        }
        const auto [least, most] = cpu::extremesOf(channels_[c].subspan(begin, end - begin));
        return (plan().channels[c].sign > 0 ? most : -least) > scanner_.cut(c);
    }

    void truncate(Island& island) {
        const std::uint32_t begin = island.firstSample;
        const std::uint32_t end = begin + island.length;
        // These samples have left the cache, so all channels' are asked for at once.
        for (const std::span<const std::int16_t> samples : channels_) {
            if (!samples.empty()) {
                __builtin_prefetch(&samples[begin]);
                __builtin_prefetch(&samples[end - 1]);
            }
        }
        std::ranges::fill(isKept_, 0);
        bool anyHit = false;
        for (std::uint32_t c = 0; c < rules_.channels; ++c) {
            if (passesIn(c, begin, std::min(end, rules_.maskBegin)) ||
                passesIn(c, std::max(begin, rules_.maskEnd), end)) {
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

    /// These samples have left the cache, so each island's are fetched while the one before it is copied.
    void copyIslands() {
        for (std::size_t i = 0; i < islands_.size(); ++i) {
            const Island& island = islands_[i];
            const Island& next = islands_[std::min(i + 1, islands_.size() - 1)];
            std::int16_t* to = &islandSamples_[island.sampleOffset];
            for (std::uint32_t k = 0; k < island.channelCount; ++k, to += island.length) {
                const auto from = channels_[islandChannels_[island.channelOffset + k]];
                if (from.empty()) {
                    std::fill_n(to, island.length, 0);
                    continue;
                }
                __builtin_prefetch(&from[next.firstSample]);
                __builtin_prefetch(&from[next.firstSample + next.length - 1]);
                std::memcpy(to, &from[island.firstSample], island.length * sizeof(std::int16_t));
            }
        }
    }

    Rules rules_;
    cpu::Scanner scanner_;
    std::span<const std::span<const std::int16_t>> channels_;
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
