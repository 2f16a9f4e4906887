// The tables that every run has: their columns, and their rows in one event.

#include "db/export/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "db/export/cells.hpp"
#include "db/export/raw_table.hpp"
#include "db/export/sample_times.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {
namespace {

Cell flag(std::uint32_t flags, std::uint32_t bit) {
    return whole((flags & bit) != 0);
}

float heightOf(const SampleScale& scale, double counts) {
    return static_cast<float>(counts * scale.step);
}

Cell sixDigits(double value) {
    return wire::parseNumber<float>(fmt::format("{:.6g}", value)).value_or(NAN);
}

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
                     sampleCell(at.scales.of(trace.channel), island.sample(trace, i))});
            }
        }
        ++index;
    }
}

void writePulses(const Place& at, const TakeRow& row) {
    if (!at.reconstruction) {
        return;
    }
    const SampleTimes times(at.scales, at.banks);
    for (const calo::Pulse& pulse : at.reconstruction->pulses) {
        const SampleScale& scale = at.scales.of(pulse.channel);
        row({at.fill, at.crate, whole(pulse.channel), pulse.time(), times.nsOf(pulse.channel, pulse.time()),
             heightOf(scale, pulse.height),
             static_cast<float>(scale.ofStored(double{pulse.pedestal} + at.reconstruction->adcOffset)),
             pulse.freedom > 0 ? heightOf(scale, std::sqrt(pulse.squares / static_cast<float>(pulse.freedom)))
                               : NAN,
             flag(pulse.flags, calo::kPulseSaturated), flag(pulse.flags, calo::kPulseOverlaps)});
    }
}

void writePositrons(const Place& at, const TakeRow& row) {
    if (!at.reconstruction) {
        return;
    }
    const SampleTimes times(at.scales, at.banks);
    const std::vector<calo::Pulse>& pulses = at.reconstruction->pulses;
    for (const calo::Positron& positron : at.reconstruction->positrons) {
        row({at.fill, at.crate, positron.time, times.nsOf(positron, pulses), positron.mev, positron.x, positron.y,
             whole(positron.pulses), flag(positron.flags, calo::kPulseSaturated)});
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
    const SampleScale& scale = at.scales.ofSum();
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
        row({at.fill, at.crate, whole(bin),
             inSourceUnit(scale, bins[bin], static_cast<double>(bins[bin]) * scale.step)});
    }
}

void writePedestals(const Place& at, const TakeRow& row) {
    const std::vector<StoredChannel> channels = at.banks.channels();
    for (std::size_t c = 0; c < channels.size(); ++c) {
        const auto& [pedestal, noise, flags] = channels[c];
        if ((flags & calo::kAbsent) == 0) {
            row({at.fill, at.crate, whole(c), at.scales.of(c).ofStored(pedestal),
                 sixDigits(noise.value_or(NAN) * at.scales.of(c).step), flag(flags, calo::kSaturated),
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
        const std::size_t c = i / histogram.ranges.size();
        row({at.flush, at.crate, whole(c), whole(i % histogram.ranges.size()),
             inSourceUnit(at.scales.of(c), histogram.bins[i], scaledBin(at, histogram, i)),
             histogram.channelFills.empty() ? Cell(NAN) : histogram.channelFills[c],
             scaledPedestalSum(at, histogram, c)});
    }
}

void writeHistogramBins(const Place& at, const TakeRow& row) {
    const StoredHistogram histogram = at.banks.histogram().value_or(StoredHistogram{});
    for (std::int64_t bin = 0; const StoredHistogram::Range& range : histogram.ranges) {
        row({at.flush, at.crate, bin++, whole(range.firstSample), whole(range.length)});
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
        {"samples",
         {kFill, kCrate, {"island"}, kChannel, {"sample"}, {"value", kSampleUnit}},
         writeSamples,
         true,
         true},
        {"raw", {kFill, kCrate, kChannel, {"sample"}, {"value", kSampleUnit}}, writeRaw, true, true},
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
        {"histogram_bins",
         {{"flush"}, kCrate, {"bin"}, {"first_sample", "samples"}, {"length", "samples"}},
         writeHistogramBins},
    };
}

}  // namespace

std::span<const TableForm> exportTables() {
    static const std::vector<TableForm> tables = makeTables();
    return tables;
}

std::vector<std::string> exportTableNames() {
    std::vector<std::string> names;
    std::ranges::transform(exportTables(), std::back_inserter(names),
                           [](const TableForm& t) { return std::string(t.name); });
    names.emplace_back(kChannelsTable);
    return names;
}

}  // namespace beambench::db
