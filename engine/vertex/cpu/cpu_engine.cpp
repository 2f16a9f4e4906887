#include <algorithm>
#include <bit>
#include <chrono>
#include <numeric>

#include "engine/vertex/backends.hpp"
#include "engine/vertex/fit.hpp"
#include "engine/vertex/peaks.hpp"

namespace beambench::vertex {
namespace {

struct Entry {
    std::uint64_t key;
    std::uint32_t source;
};

/// A stable sort by the key's bits from `first` to `end`.
void radixSort(std::span<Entry> entries, std::vector<Entry>& spare, unsigned first, unsigned end) {
    constexpr unsigned kBits = 8;
    spare.resize(std::max(spare.size(), entries.size()));
    std::span<Entry> from = entries;
    std::span<Entry> to = std::span(spare).first(entries.size());
    for (unsigned shift = first; shift < end; shift += kBits) {
        std::array<std::uint32_t, 1U << kBits> places{};
        const auto placeOf = [&](const Entry& entry) -> std::uint32_t& {
            return places[(entry.key >> shift) % places.size()];
        };
        for (const Entry& entry : from) {
            ++placeOf(entry);
        }
        std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
        for (const Entry& entry : from) {
            to[placeOf(entry)++] = entry;
        }
        std::swap(from, to);
    }
    if (from.data() != entries.data()) {
        std::ranges::copy(from, entries.begin());
    }
}

std::uint64_t cellKey(const Entry& entry) {
    return entry.key >> kStepBits;
}

class CpuEngine final : public Engine {
public:
    explicit CpuEngine(const Config& config) : config_(config) {}

    [[nodiscard]] Backend backend() const override { return Backend::Cpu; }
    [[nodiscard]] std::string device() const override { return "CPU, one thread"; }

    [[nodiscard]] Result find(std::span<const Line> lines, const Beam& beam) override {
        const Plan plan = makePlan(config_.cuts, beam, lines.size());
        Tally tally{};
        sortIntoCells(lines, plan, tally);
        arrange(lines, beam);
        const Frame frame{
            plan,          steps_.data(),     sources_.data(), paths_.data(),
            times_.data(), densities_.data(), cells_.data(),   static_cast<std::uint32_t>(cells_.size())};
        findPeaks(frame);

        const auto start = std::chrono::steady_clock::now();
        candidates_.clear();
        for (const std::uint32_t peak : peaks_) {
            candidates_.push_back(PeakFit(Alone{}, frame, peak).run());
        }
        const std::chrono::duration<double> fitTime = std::chrono::steady_clock::now() - start;

        const Fits fits{peaks_.data(), candidates_.data(), static_cast<std::uint32_t>(peaks_.size())};
        std::vector<Found> vertices;
        std::vector<Claim> claims(config_.assignsLines ? lines.size() : 0);
        for (std::uint32_t i = 0; i < fits.count; ++i) {
            const Verdict verdict = judge(Alone{}, frame, fits, i);
            ++tally.verdicts.at(static_cast<std::size_t>(verdict));
            if (verdict == Verdict::Accepted) {
                vertices.push_back(fits.found(frame, i));
            }
            if (verdict == Verdict::Accepted && config_.assignsLines) {
                PeakFit(Alone{}, frame, peaks_[i]).forLinesOf(candidates_[i], [&](std::uint32_t source) {
                    claims[source] = std::max(claims[source], vertices.back().claim());
                });
            }
        }
        return makeResult(std::move(vertices), claims, tally, fitTime.count());
    }

private:
    void sortIntoCells(std::span<const Line> lines, const Plan& plan, Tally& tally) {
        Extent extent;
        entries_.clear();
        for (std::uint32_t source = 0; source < lines.size(); ++source) {
            const Projection projection = project(lines[source], plan);
            ++tally.fates[static_cast<std::size_t>(projection.fate)];
            if (projection.fate == Fate::Kept) {
                extent.add({lines[source].t, lines[source].tErr});
                entries_.push_back({projection.step, source});
            }
        }
        const Grid grid(extent);
        for (Entry& entry : entries_) {
            entry.key = grid.keyOf(lines[entry.source].t, stepOf(entry.key));
        }
        if (!std::ranges::is_sorted(entries_, {}, cellKey)) {
            radixSort(entries_, spare_, kStepBits,
                      static_cast<unsigned>(std::bit_width(grid.keyOf(extent.latest, 0))));
        }
    }

    /// Sorts the lines of one cell of time after another, while they are in the cache.
    void arrange(std::span<const Line> lines, const Beam& beam) {
        constexpr std::size_t kFewForRadix = 96;
        const std::size_t count = entries_.size();
        steps_.resize(count);
        sources_.resize(count);
        paths_.resize(count);
        times_.resize(count);
        densities_.resize(count);
        cells_.clear();
        for (std::uint32_t first = 0, end = 0; first < count; first = end) {
            while (end < count && cellKey(entries_[end]) == cellKey(entries_[first])) {
                ++end;
            }
            const std::span<Entry> cell = std::span(entries_).subspan(first, end - first);
            if (cell.size() < kFewForRadix) {
                std::ranges::sort(cell, {}, [](const Entry& entry) { return std::pair(entry.key, entry.source); });
            } else {
                radixSort(cell, spare_, 0, kStepBits);
            }
            gather(lines, beam, first, end);
            cells_.push_back(makeCell(Alone{}, times_.data(), first, end));
        }
    }

    void gather(std::span<const Line> lines, const Beam& beam, std::uint32_t first, std::uint32_t end) {
        constexpr std::uint32_t kAhead = 16;
        for (std::uint32_t i = first; i < end; ++i) {
            const Line& coming = lines[entries_[std::min<std::size_t>(i + kAhead, entries_.size() - 1)].source];
            __builtin_prefetch(&coming.x);
            __builtin_prefetch(&coming.tErr);
            const Line& line = lines[entries_[i].source];
            steps_[i] = stepOf(entries_[i].key);
            sources_[i] = entries_[i].source;
            paths_[i] = pathOf(line, beam);
            times_[i] = {line.t, line.tErr};
        }
    }

    void findPeaks(const Frame& frame) {
        peaks_.clear();
        // A cell's peaks need the densities of the next.
        for (std::uint32_t next = 0; next <= frame.cellCount; ++next) {
            if (next < frame.cellCount) {
                for (std::uint32_t line = cells_[next].first; line < cells_[next].end; ++line) {
                    densities_[line] = densityAt(frame, line, next);
                }
            }
            if (next > 0) {
                for (std::uint32_t line = cells_[next - 1].first; line < cells_[next - 1].end; ++line) {
                    if (mayBePeak(frame, line, next - 1) && isPeak(frame, line, next - 1)) {
                        peaks_.push_back(line);
                    }
                }
            }
        }
    }

    Config config_;
    std::vector<Entry> entries_;
    std::vector<Entry> spare_;
    std::vector<std::uint32_t> steps_;
    std::vector<std::uint32_t> sources_;
    std::vector<Path> paths_;
    std::vector<Interval> times_;
    std::vector<float> densities_;
    std::vector<Cell> cells_;
    std::vector<std::uint32_t> peaks_;
    std::vector<Candidate> candidates_;
};

}  // namespace

std::unique_ptr<Engine> makeCpuEngine(const Config& config) {
    return std::make_unique<CpuEngine>(config);
}

}  // namespace beambench::vertex
