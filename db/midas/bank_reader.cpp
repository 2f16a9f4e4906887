#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "beambench/errors.hpp"
#include "db/io/bytes.hpp"
#include "db/midas/banks.hpp"

namespace beambench::db {
namespace {

using calo::IslandForm;

/// The crate that a bank belongs to, if it is one of g-2's or the bench's main banks. Other experiments use
/// similar names, so the other banks, such as CV and CW, are not enough to show a crate.
std::optional<unsigned> crateOf(const midas::Bank& bank) {
    const std::string_view name = bank.name;
    const auto isIn = [&](std::size_t at, std::string_view letters) {
        return letters.find(name[at]) != std::string_view::npos;
    };
    if (name.size() != 4 || !isIn(2, "0123456789") || !isIn(3, "0123456789")) {
        return std::nullopt;
    }
    const bool isKnown = name.starts_with("CD") ? isTableBank(bank.data) : isIn(0, "CLPA") && isIn(1, "IRPSTQF");
    if (!isKnown && !bankSetOf(bank)) {
        return std::nullopt;
    }
    return static_cast<unsigned>(((name[2] - '0') * 10) + (name[3] - '0'));
}

bool hasType(const midas::Bank& bank, midas::Type type) {
    return bank.type == static_cast<std::uint32_t>(type);
}

/// g-2's files do not say whether islands are whole or per crystal, but only one form adds up to the bank's size.
bool addsUpAsWhole(std::span<const std::byte> islands, std::uint64_t crystals) {
    while (islands.size() >= 8) {
        const std::uint64_t bytes = 8 + (crystals * load<std::uint32_t>(&islands[4]) * sizeof(std::int16_t));
        if (bytes > islands.size()) {
            return false;
        }
        islands = islands.subspan(bytes);
    }
    return islands.empty();
}

/// The start of a Q histogram's bank.
struct HistogramHeader {
    std::uint32_t bins;         ///< of all channels together
    std::uint32_t firstSample;  ///< from 1
    std::uint32_t lastSample;
    std::uint32_t decimation;
    std::uint32_t intervals;   ///< the samples are divided into this many equal parts
    std::uint32_t multiplier;  ///< each part's bins are this many times as wide as those of the part before
    std::uint32_t channels;
};

/// Returns nothing unless the header describes `count` bins. g-2 drops the samples that do not fill a part's last
/// bin, where the bench keeps a short bin.
std::optional<std::vector<StoredHistogram::Range>> rangesOfBins(const HistogramHeader& header, std::size_t count) {
    if (header.firstSample == 0 || header.lastSample < header.firstSample || header.decimation == 0 ||
        header.multiplier == 0 || header.intervals == 0 || header.intervals > count) {
        return std::nullopt;
    }
    const std::uint32_t start = header.firstSample - 1;
    const std::uint32_t partSamples = (header.lastSample - start) / header.intervals;
    std::vector<StoredHistogram::Range> ranges;
    std::uint64_t width = header.decimation;
    for (std::uint32_t part = 0; part < header.intervals && width <= partSamples; ++part) {
        const std::uint64_t bins = partSamples / width;
        if (bins > count - ranges.size()) {
            return std::nullopt;
        }
        for (std::uint64_t bin = 0; bin < bins; ++bin) {
            ranges.push_back({static_cast<std::uint32_t>(start + (((part * bins) + bin) * width)),
                              static_cast<std::uint32_t>(width)});
        }
        width *= header.multiplier;
    }
    if (const std::uint32_t rest = partSamples % header.decimation;
        header.intervals == 1 && rest != 0 && ranges.size() < count) {
        ranges.push_back({header.lastSample - rest, rest});
    }
    return ranges.size() == count ? std::optional(std::move(ranges)) : std::nullopt;
}

}  // namespace

class BankReader::Cursor {
public:
    Cursor(const BankReader& owner, const midas::Bank& bank) : owner_(owner), name_(bank.name), rest_(bank.data) {}

    [[noreturn]] void fail(std::string_view cause) const {
        throw InputError(fmt::format("{}: the event at byte {}, bank {}: {}", owner_.file_.string(),
                                     owner_.event_.offset, name_, cause));
    }

    void require(bool condition, std::string_view cause) const {
        if (!condition) {
            fail(cause);
        }
    }

    const std::byte* take(std::uint64_t count, std::size_t size) {
        require(count <= rest_.size() / size, "it is shorter than its own counts say");
        return std::exchange(rest_, rest_.subspan(count * size)).data();
    }

    template <class T>
    T next() {
        return load<T>(take(1, sizeof(T)));
    }

    template <class T>
    std::vector<std::int64_t> integers(std::uint64_t count) {
        const std::byte* first = take(count, sizeof(T));
        std::vector<std::int64_t> values(count);
        for (std::size_t i = 0; i < count; ++i) {
            values[i] = load<T>(first + (i * sizeof(T)));
        }
        return values;
    }

    [[nodiscard]] std::span<const std::byte> rest() const { return rest_; }

private:
    const BankReader& owner_;
    std::string_view name_;
    std::span<const std::byte> rest_;
};

std::int32_t StoredIsland::sample(const Trace& trace, std::size_t index) const {
    const std::byte* at = trace.samples + (index * sizeof(std::int16_t));
    return isUnsigned ? load<std::uint16_t>(at) : load<std::int16_t>(at);
}

std::vector<unsigned> BankReader::cratesIn(const midas::Event& event) {
    std::vector<unsigned> crates;
    for (const midas::Bank& bank : event.banks) {
        if (const auto crate = crateOf(bank); crate && std::ranges::count(crates, *crate) == 0) {
            crates.push_back(*crate);
        }
    }
    std::ranges::sort(crates);
    return crates;
}

const midas::Bank* BankReader::find(char prefix, char letter) const {
    const std::array name{prefix, letter, static_cast<char>('0' + (crate_ / 10)),
                          static_cast<char>('0' + (crate_ % 10))};
    const auto found = std::ranges::find_if(event_.banks, [&](const midas::Bank& bank) {
        return bank.name.size() == name.size() && std::memcmp(bank.name.data(), name.data(), name.size()) == 0;
    });
    return found == event_.banks.end() ? nullptr : &*found;
}

bool BankReader::hasResults() const {
    return std::ranges::any_of(event_.banks, [&](const midas::Bank& bank) {
        return bankSetOf(bank) && bank.name[1] != 'F' && bank.name[1] != 'Q' && crateOf(bank) == crate_;
    });
}

std::int32_t BankReader::adcOffset() const {
    const midas::Bank* islands = find(set_, 'T');
    return islands != nullptr && hasType(*islands, midas::Type::U16) ? kUnsignedOffset : 0;
}

std::optional<EventInfo> BankReader::info() const {
    const midas::Bank* bank = find('C', 'I');
    return bank != nullptr ? std::optional(Cursor(*this, *bank).next<EventInfo>()) : std::nullopt;
}

std::optional<std::span<const std::byte>> BankReader::raw() const {
    for (const char prefix : std::string_view("CLPA")) {
        if (const midas::Bank* bank = find(prefix, 'R')) {
            return bank->data;
        }
    }
    return std::nullopt;
}

std::optional<StoredWaveforms> BankReader::waveforms() const {
    const midas::Bank* bank = find('C', 'V');
    if (bank == nullptr || !info()) {
        return std::nullopt;
    }
    Cursor in(*this, *bank);
    in.require(hasType(*bank, midas::Type::I16) || hasType(*bank, midas::Type::U16),
               "its samples do not have 16 bits");
    const auto [channels, samples, flags, present] = in.next<std::array<std::uint32_t, 4>>();
    in.require(samples > 0 && channels <= calo::kMaxChannels &&
                   std::uint64_t{channels} * samples <= calo::kMaxFillSamples,
               "its number of channels or samples is out of range");
    StoredWaveforms stored{channels, flags, {.length = samples, .isUnsigned = hasType(*bank, midas::Type::U16)}};
    std::vector<StoredIsland::Trace>& traces = stored.present.traces;
    while (traces.size() < present) {
        const auto channel = in.next<std::uint32_t>();
        in.require(channel < channels && (traces.empty() || channel > traces.back().channel),
                   "its channels are out of range or out of order");
        traces.push_back({channel, in.take(samples, sizeof(std::int16_t))});
    }
    in.require(in.rest().empty(), "it is longer than its own counts say");
    return stored;
}

std::vector<StoredTable> BankReader::tables() const {
    const midas::Bank* bank = find('C', 'D');
    if (bank == nullptr || (!isTableBank(bank->data) && !info())) {
        return {};
    }
    try {
        return parseTableBank(bank->data);
    } catch (const InputError& error) {
        Cursor(*this, *bank).fail(error.what());
    }
}

const StoredTable* BankReader::table(TableFollower& follower) const {
    const midas::Bank* bank = find('C', 'D');
    try {
        return bank != nullptr ? follower.find(bank->data) : nullptr;
    } catch (const InputError& error) {
        Cursor(*this, *bank).fail(error.what());
    }
}

std::optional<std::uint32_t> BankReader::onlyChannel() const {
    const midas::Bank* bank = find(set_, 'N');
    if (bank == nullptr) {
        return std::nullopt;
    }
    std::optional<std::uint32_t> only;
    std::uint32_t channels = 0;
    for (Cursor in(*this, *bank); !in.rest().empty(); ++channels) {
        const auto [sum, squares, flags] = in.next<std::array<std::int64_t, 3>>();
        if ((flags & calo::kAbsent) == 0 && std::exchange(only, channels)) {
            return std::nullopt;
        }
    }
    return channels > 1 ? only : std::nullopt;
}

void BankReader::fail(std::string_view cause) const {
    throw InputError(
        fmt::format("{}: the event at byte {}, crate {}: {}", file_.string(), event_.offset, crate_, cause));
}

std::vector<StoredChannel> BankReader::channels() const {
    std::vector<StoredChannel> channels;
    const auto event = info();
    if (const midas::Bank* exact = find(set_, 'N'); exact != nullptr && event) {
        const auto window = static_cast<double>(event->pedestalSamples);
        for (Cursor in(*this, *exact); !in.rest().empty();) {
            const auto [sum, squares, flags] = in.next<std::array<std::int64_t, 3>>();
            const double mean = static_cast<double>(sum) / window;
            const double spread = std::max(static_cast<double>(squares) - (mean * static_cast<double>(sum)), 0.0);
            channels.push_back(
                {mean, std::sqrt(spread / std::max(window - 1, 1.0)), static_cast<std::uint32_t>(flags)});
        }
    } else if (const midas::Bank* rounded = find(set_, 'P')) {
        Cursor in(*this, *rounded);
        const auto count = in.next<float>();
        while (static_cast<float>(channels.size()) < count) {
            channels.push_back({.pedestal = in.next<float>()});
        }
    }
    return channels;
}

std::vector<std::int64_t> BankReader::qSum() const {
    const midas::Bank* bank = find(set_, 'S');
    if (bank == nullptr) {
        return {};
    }
    Cursor in(*this, *bank);
    return hasType(*bank, midas::Type::I64) ? in.integers<std::int64_t>(in.next<std::uint64_t>())
                                            : in.integers<std::int32_t>(in.next<std::uint32_t>());
}

std::vector<StoredIsland> BankReader::islands() const {
    std::vector<StoredIsland> islands;
    for (const char letter : {'T', 'U'}) {
        if (const midas::Bank* bank = find(set_, letter)) {
            readIslands(*bank, islands);
        }
    }
    std::ranges::stable_sort(islands, {}, &StoredIsland::firstSample);
    return islands;
}

/// Reads to the bank's end and ignores its counts, because they wrap round or count something else.
void BankReader::readIslands(const midas::Bank& bank, std::vector<StoredIsland>& islands) const {
    Cursor in(*this, bank);
    const bool truncated = in.next<std::uint32_t>() == 0xBABEDEAD;
    in.take(truncated ? 6 : 2, 1);
    const auto crystals = in.next<std::uint16_t>();
    in.take(4, 1);
    const auto event = set_ == kMainBankSet ? info() : std::nullopt;
    const bool whole = !truncated && (event ? event->islandForm == static_cast<std::int64_t>(IslandForm::Whole)
                                            : addsUpAsWhole(in.rest(), crystals));
    while (!in.rest().empty()) {
        StoredIsland island{
            in.next<std::uint32_t>(), in.next<std::uint32_t>(), {}, hasType(bank, midas::Type::U16)};
        in.require(island.length > 0, "an island has no samples");
        const std::uint32_t listed = truncated ? in.next<std::uint32_t>() : 1;
        for (std::uint32_t k = 0; k < (whole ? crystals : listed); ++k) {
            const std::uint32_t channel = whole ? k : in.next<std::uint32_t>();
            island.traces.push_back({channel, in.take(island.length, sizeof(std::int16_t))});
        }
        islands.push_back(std::move(island));
    }
}

std::optional<StoredHistogram> BankReader::histogram() const {
    constexpr std::uint32_t kFillsInSequence = 8;
    const midas::Bank* bank = find(set_, 'Q');
    if (bank == nullptr) {
        return std::nullopt;
    }
    Cursor in(*this, *bank);
    const auto header = in.next<HistogramHeader>();
    in.require(header.channels > 0 && header.bins > 0 && header.bins % header.channels == 0,
               "its number of bins is no multiple of its number of channels");
    StoredHistogram histogram;
    bool isUnsigned = false;
    if (const midas::Bank* ledger = find(set_, 'M'); ledger != nullptr && set_ == kMainBankSet) {
        Cursor beside(*this, *ledger);
        const auto [fills, window, unsignedSamples] = beside.next<std::array<std::int64_t, 3>>();
        isUnsigned = unsignedSamples != 0;
        for (std::uint32_t c = 0; c < header.channels; ++c) {
            histogram.channelFills.push_back(beside.next<std::int64_t>());
            histogram.pedestalSums.push_back(static_cast<double>(beside.next<std::int64_t>()) /
                                             static_cast<double>(window));
        }
    }
    histogram.bins = isUnsigned ? in.integers<std::uint32_t>(header.bins) : in.integers<std::int32_t>(header.bins);
    const std::uint32_t perChannel = header.bins / header.channels;
    auto ranges = rangesOfBins(header, perChannel);
    if (!ranges) {
        in.fail(perChannel % kFillsInSequence == 0 && rangesOfBins(header, perChannel / kFillsInSequence)
                    ? "it keeps a histogram for each of the 8 fills of the accelerator's cycle, which beambench "
                      "cannot read"
                    : "its number of bins does not fit its range of samples");
    }
    histogram.ranges = std::move(*ranges);
    return histogram;
}

std::optional<Reconstruction> BankReader::reconstruction() const {
    const midas::Bank* fits = find(set_, 'F');
    if (fits == nullptr) {
        return std::nullopt;
    }
    Reconstruction found{.adcOffset = adcOffset()};
    std::optional<Cursor> ours;
    if (const midas::Bank* bank = find(set_, 'G')) {
        found.tooManyPulses = ours.emplace(*this, *bank).next<std::uint32_t>() != 0;
    }
    Cursor in(*this, *fits);
    for (std::uint32_t c = 0, channels = in.next<std::uint32_t>(); c < channels; ++c) {
        for (auto left = in.next<std::uint32_t>(); left > 0; --left) {
            const auto fit = in.next<StoredFit>();
            const auto [flags, freedom] = ours ? ours->next<std::array<std::uint32_t, 2>>() : std::array{0U, 0U};
            // g-2's fit time also has its template's offset subtracted, which is not stored, so the phase cannot
            // give it.
            found.pulses.push_back({c, static_cast<std::uint32_t>(fit.peakIndex),
                                    ours ? 0.5F - fit.phase : fit.time - static_cast<float>(fit.peakIndex),
                                    fit.energy, fit.pedestal - static_cast<float>(found.adcOffset), fit.chi2,
                                    freedom,
                                    static_cast<std::int16_t>(std::int64_t{fit.peakValue} - found.adcOffset),
                                    static_cast<std::uint16_t>(flags)});
        }
    }
    if (const midas::Bank* bank = find(set_, 'E')) {
        Cursor positrons(*this, *bank);
        for (auto left = positrons.next<std::uint32_t>(); left > 0; --left) {
            const calo::Positron& positron = found.positrons.emplace_back(positrons.next<calo::Positron>());
            positrons.require(std::isfinite(positron.time) && std::isfinite(positron.mev),
                              "a positron's time or energy is not finite");
        }
    }
    return found;
}

std::optional<Scores<std::vector<float>>> BankReader::pileup() const {
    const midas::Bank* bank = find(set_, 'Y');
    if (bank == nullptr) {
        return std::nullopt;
    }
    Cursor in(*this, *bank);
    Scores<std::vector<float>> scores{in.next<std::int32_t>()};
    while (!in.rest().empty()) {
        scores.ofIslands.push_back(in.next<float>());
    }
    return scores;
}

std::optional<double> BankReader::stampNs() const {
    const midas::Bank* bank = find('C', 'X');
    return bank != nullptr && info() ? std::optional(Cursor(*this, *bank).next<double>()) : std::nullopt;
}

std::vector<float> BankReader::widthsNs() const {
    std::vector<float> widths;
    if (const midas::Bank* bank = find('C', 'W'); bank != nullptr && info()) {
        for (Cursor in(*this, *bank); !in.rest().empty();) {
            widths.push_back(in.next<float>());
        }
    }
    return widths;
}

std::optional<StoredResult> BankReader::result(std::size_t channels) const {
    const midas::Bank* exact = find(set_, 'N');
    const auto event = info();
    if (exact == nullptr || !event) {
        return std::nullopt;
    }
    StoredResult result;
    Cursor in(*this, *exact);
    const std::int64_t offset = adcOffset();
    const std::int64_t window = event->pedestalSamples;
    in.require(window > 0 && window <= calo::kMaxGroupSamples, "its pedestal window is out of range");
    while (result.channels.size() < channels) {
        const auto [stored, squares, flags] = in.next<std::array<std::int64_t, 3>>();
        in.require(stored >= -(window << 16) && stored <= window << 16 && squares >= 0 && squares <= window << 32,
                   "a pedestal is out of range");
        const std::int64_t sum = stored - (offset * window);
        result.channels.push_back({sum, squares - (offset * (sum + stored)), static_cast<std::uint32_t>(flags)});
    }
    for (const StoredIsland& island : islands()) {
        result.islands.push_back({island.firstSample, island.length,
                                  static_cast<std::uint32_t>(island.traces.size()),
                                  static_cast<std::uint32_t>(result.islandChannels.size()),
                                  static_cast<std::uint32_t>(result.islandSamples.size())});
        for (const StoredIsland::Trace& trace : island.traces) {
            in.require(trace.channel < channels, "an island has a channel that the run does not have");
            result.islandChannels.push_back(trace.channel);
            for (std::size_t i = 0; i < island.length; ++i) {
                result.islandSamples.push_back(static_cast<std::int16_t>(island.sample(trace, i) - offset));
            }
        }
    }
    return result;
}

}  // namespace beambench::db
