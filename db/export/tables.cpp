#include "db/export/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "beambench/errors.hpp"
#include "beambench/names.hpp"
#include "db/io/csv_writer.hpp"
#include "db/midas/built_event.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {
namespace {

template <class Integer>
Cell whole(Integer value) {
    return static_cast<std::int64_t>(value);
}

Cell flag(std::uint32_t flags, std::uint32_t bit) {
    return whole((flags & bit) != 0);
}

/// Counts stay whole numbers. Others are rounded to the digits that their steps are good for.
Cell inSourceUnit(const Place& at, std::int64_t counts, double value) {
    return at.scale.isPlain() ? Cell(counts)
                              : wire::parseNumber<double>(fmt::format("{:.12g}", value)).value_or(NAN);
}

float heightOf(const Place& at, double counts) {
    return static_cast<float>(counts * at.scale.step);
}

Cell sixDigits(double value) {
    return wire::parseNumber<float>(fmt::format("{:.6g}", value)).value_or(NAN);
}

/// Turns a fill's times in samples into ns.
class SampleTimes {
public:
    explicit SampleTimes(const Place& at)
        : sampleNs_(at.sampleNs),
          widthsNs_(at.banks.widthsNs()),
          samples_(widthsNs_.empty() ? 0
                                     : widthsNs_.size() / std::max<std::size_t>(at.banks.channels().size(), 1)) {}

    [[nodiscard]] bool areEven() const { return samples_ == 0; }

    [[nodiscard]] double nsOf(std::size_t channel, double time) const {
        if (areEven() || (channel + 1) * samples_ > widthsNs_.size() || std::isnan(time)) {
            return time * sampleNs_;
        }
        const float* widths = &widthsNs_[channel * samples_];
        const auto sample = static_cast<std::size_t>(std::clamp(time, 0.0, static_cast<double>(samples_ - 1)));
        return std::accumulate(widths, widths + sample, 0.0) +
               ((time - static_cast<double>(sample)) * widths[sample]);
    }

private:
    double sampleNs_;
    std::vector<float> widthsNs_;
    std::size_t samples_;
};

void writeIslands(const Place& at, const TakeRow& row) {
    for (const StoredIsland& island : at.banks.islands()) {
        row({at.fill, at.crate, whole(island.firstSample), whole(island.length)});
    }
}

void writeSamples(const Place& at, const TakeRow& row) {
    std::int64_t index = 0;
    for (const StoredIsland& island : presentIslands(at.banks)) {
        for (const StoredIsland::Trace& trace : island.traces) {
            for (std::size_t i = 0; i < island.length; ++i) {
                row({at.fill, at.crate, index, whole(trace.channel), whole(island.firstSample + i),
                     inSourceUnit(at, island.sample(trace, i), at.scale.ofStored(island.sample(trace, i)))});
            }
        }
        ++index;
    }
}

void writePulses(const Place& at, const TakeRow& row) {
    if (!at.reconstruction) {
        return;
    }
    const SampleTimes times(at);
    for (const calo::Pulse& pulse : at.reconstruction->pulses) {
        row({at.fill, at.crate, whole(pulse.channel), pulse.time(), times.nsOf(pulse.channel, pulse.time()),
             heightOf(at, pulse.height),
             static_cast<float>(at.scale.ofStored(double{pulse.pedestal} + at.reconstruction->adcOffset)),
             pulse.freedom > 0 ? heightOf(at, std::sqrt(pulse.squares / static_cast<float>(pulse.freedom))) : NAN,
             flag(pulse.flags, calo::kPulseSaturated), flag(pulse.flags, calo::kPulseOverlaps)});
    }
}

void writePositrons(const Place& at, const TakeRow& row) {
    if (!at.reconstruction) {
        return;
    }
    const SampleTimes times(at);
    const std::vector<calo::Pulse>& pulses = at.reconstruction->pulses;
    for (const calo::Positron& positron : at.reconstruction->positrons) {
        // Each channel has its own widths. A positron goes by those of the pulse that is nearest in time.
        const auto distance = [&](const calo::Pulse& pulse) { return std::abs(pulse.time() - positron.time); };
        const std::size_t channel =
            times.areEven() || pulses.empty() ? 0 : std::ranges::min(pulses, {}, distance).channel;
        row({at.fill, at.crate, positron.time, times.nsOf(channel, positron.time), positron.mev, positron.x,
             positron.y, whole(positron.pulses), flag(positron.flags, calo::kPulseSaturated)});
    }
}

void writeMissing(const Place& at, const TakeRow& row) {
    for (const std::int64_t crate : at.missing) {
        row({at.fill, crate, at.banks.info().value_or(EventInfo{}).trigger});
    }
}

void writePileup(const Place& at, const TakeRow& row) {
    if (const auto scores = at.banks.pileup()) {
        for (std::size_t island = 0; island < scores->ofIslands.size(); ++island) {
            row({at.fill, at.crate, whole(island), scores->ofIslands[island], whole(scores->model)});
        }
    }
}

void writeQSum(const Place& at, const TakeRow& row) {
    const std::vector<std::int64_t> bins = at.banks.qSum();
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
        row({at.fill, at.crate, whole(bin),
             inSourceUnit(at, bins[bin], static_cast<double>(bins[bin]) * at.scale.step)});
    }
}

void writePedestals(const Place& at, const TakeRow& row) {
    const std::vector<StoredChannel> channels = at.banks.channels();
    for (std::size_t c = 0; c < channels.size(); ++c) {
        const auto& [pedestal, noise, flags] = channels[c];
        if ((flags & calo::kAbsent) == 0) {
            row({at.fill, at.crate, whole(c), at.scale.ofStored(pedestal),
                 sixDigits(noise.value_or(NAN) * at.scale.step), flag(flags, calo::kSaturated),
                 flag(flags, calo::kPulseInPedestal)});
        }
    }
}

void writeFills(const Place& at, const TakeRow& row) {
    if (const auto info = at.banks.info(); info && info->fill >= 0) {
        row({at.fill, at.crate, info->trigger, info->clock, info->unixNs, info->clockInSync, info->lostBefore,
             wire::damage::describe(static_cast<std::uint32_t>(info->damage))});
    }
}

void writeStamps(const Place& at, const TakeRow& row) {
    if (const std::optional<double> ns = at.banks.stampNs()) {
        row({at.fill, at.crate, *ns});
    }
}

void writeHistogram(const Place& at, const TakeRow& row) {
    const StoredHistogram histogram = at.banks.histogram().value_or(StoredHistogram{});
    for (std::size_t i = 0; i < histogram.bins.size(); ++i) {
        const std::size_t c = i / histogram.binsPerChannel;
        row({at.flush, at.crate, whole(c), whole(i % histogram.binsPerChannel),
             inSourceUnit(at, histogram.bins[i], scaledBin(at, histogram, i)), histogram.channelFills[c],
             scaledPedestalSum(at, histogram, c)});
    }
}

std::vector<TableForm> makeTables() {
    using enum Column::Type;
    constexpr Column kFill{"fill"};
    constexpr Column kCrate{"crate"};
    constexpr Column kChannel{"channel"};
    constexpr Column kTime{"time", "samples", Double};
    constexpr Column kTimeNs{"time_ns", "ns", Double};
    return {
        {"islands", {kFill, kCrate, {"first_sample", "samples"}, {"length", "samples"}}, writeIslands},
        {"samples", {kFill, kCrate, {"island"}, kChannel, {"sample"}, {"value", kSampleUnit}}, writeSamples, true},
        {"pulses",
         {kFill,
          kCrate,
          kChannel,
          kTime,
          kTimeNs,
          {"amplitude", kSampleUnit, Float},
          {"pedestal", kSampleUnit, Float},
          {"residual_rms", kSampleUnit, Float},
          {"saturated"},
          {"overlaps"}},
         writePulses},
        {"positrons",
         {kFill,
          kCrate,
          kTime,
          kTimeNs,
          {"energy_mev", "MeV", Float},
          {"x", "crystals", Float},
          {"y", "crystals", Float},
          {"pulses"},
          {"saturated"}},
         writePositrons},
        {"missing", {kFill, kCrate, {"trigger"}}, writeMissing},
        {"pileup", {kFill, kCrate, {"island"}, {"score", "", Float}, {"model"}}, writePileup},
        {"qsum", {kFill, kCrate, {"bin"}, {"value", kSampleUnit}}, writeQSum, true},
        {"pedestals",
         {kFill,
          kCrate,
          kChannel,
          {"pedestal", kSampleUnit, Double},
          {"noise", kSampleUnit, Float},
          {"saturated"},
          {"pulse_in_pedestal"}},
         writePedestals},
        {"fills",
         {kFill,
          kCrate,
          {"trigger"},
          {"clock", "25 ns"},
          {"unix_ns", "ns"},
          {"clock_in_sync"},
          {"lost_before"},
          {"damage", "", Text}},
         writeFills},
        {"stamps", {kFill, kCrate, kTimeNs}, writeStamps},
        {"histogram",
         {{"flush"},
          kCrate,
          kChannel,
          {"bin"},
          {"sum", kSampleUnit},
          {"fills"},
          {"pedestal_sum", kSampleUnit, Double}},
         writeHistogram,
         true},
    };
}

}  // namespace

std::vector<StoredIsland> presentIslands(const BankReader& banks) {
    const std::vector<StoredChannel> channels = banks.channels();
    std::vector<StoredIsland> islands = banks.islands();
    for (StoredIsland& island : islands) {
        std::erase_if(island.traces, [&](const StoredIsland::Trace& trace) {
            return trace.channel < channels.size() && (channels[trace.channel].flags & calo::kAbsent) != 0;
        });
    }
    return islands;
}

double scaledBin(const Place& at, const StoredHistogram& histogram, std::size_t index) {
    const auto first = static_cast<double>(index % histogram.binsPerChannel * histogram.decimation);
    const double samples = std::min<double>(histogram.decimation, histogram.samples - first);
    return (static_cast<double>(histogram.bins[index]) * at.scale.step) +
           (static_cast<double>(histogram.channelFills[index / histogram.binsPerChannel]) * samples *
            at.scale.zero);
}

double scaledPedestalSum(const Place& at, const StoredHistogram& histogram, std::size_t channel) {
    return (histogram.pedestalSums[channel] * at.scale.step) +
           (static_cast<double>(histogram.channelFills[channel]) * at.scale.zero);
}

std::span<const TableForm> exportTables() {
    static const std::vector<TableForm> tables = makeTables();
    return tables;
}

std::vector<std::string> exportTableNames() {
    std::vector<std::string> names;
    std::ranges::transform(exportTables(), std::back_inserter(names),
                           [](const TableForm& t) { return std::string(t.name); });
    return names;
}

void forEachPlace(RunReader& run, const Reconstruct& reconstruct, const std::function<void(const Place&)>& visit) {
    const std::optional<RunHeader>& header = run.header();
    const double sampleNs = header ? header->sampleNs.value_or(NAN) : wire::wfd5::kSampleNs;
    const SampleScale scale = header ? header->scale : SampleScale{};
    std::int64_t fills = 0;  // for g-2's own files, which do not number them
    std::int64_t flushes = 0;
    while (const auto event = run.next()) {
        bool isFill = false;
        bool isFlush = false;
        std::vector<std::int64_t> missing = buildInfoOf(*event).value_or(BuildInfo{}).missing;
        for (const unsigned crate : BankReader::cratesIn(*event)) {
            const BankReader banks(run.file(), *event, crate);
            visit({banks, banks.info().value_or(EventInfo{.fill = fills}).fill, crate, flushes, sampleNs, scale,
                   reconstruct ? reconstruct(banks) : banks.reconstruction(), std::exchange(missing, {})});
            isFill = isFill || banks.hasResults();
            isFlush = isFlush || banks.hasHistogram();
        }
        fills += isFill ? 1 : 0;
        flushes += isFlush ? 1 : 0;
    }
}

std::uint64_t exportTable(RunReader& run, std::string_view table, const std::filesystem::path& csv,
                          Existing existing, const Reconstruct& reconstruct) {
    const auto form = findNamed("table", table, exportTables(), &TableForm::name);

    std::vector<std::string_view> names;
    std::ranges::transform(form->columns, std::back_inserter(names), &Column::name);
    CsvWriter writer(csv, existing, fmt::to_string(fmt::join(names, ",")));
    const TakeRow row = [&](std::initializer_list<Cell> cells) {
        for (const Cell& cell : cells) {
            std::visit([&](auto value) { writer.cell(value); }, cell);
        }
        writer.endRow();
    };
    forEachPlace(run, reconstruct, [&](const Place& place) { form->write(place, row); });
    writer.commit();
    return writer.rows();
}

}  // namespace beambench::db
