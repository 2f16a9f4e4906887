#include "db/export_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "beambench/errors.hpp"
#include "db/io/csv_writer.hpp"
#include "db/midas/banks.hpp"

namespace beambench::db {
namespace {

struct Place {
    std::int64_t fill;
    unsigned crate;
    std::uint64_t flush;
};

void writeIslands(const BankReader& banks, Place at, CsvWriter& csv) {
    for (const StoredIsland& island : banks.islands()) {
        csv.row(at.fill, at.crate, island.firstSample, island.length);
    }
}

void writeSamples(const BankReader& banks, Place at, CsvWriter& csv) {
    std::size_t index = 0;
    for (const StoredIsland& island : banks.islands()) {
        for (const StoredIsland::Trace& trace : island.traces) {
            for (std::size_t i = 0; i < island.length; ++i) {
                csv.row(at.fill, at.crate, index, trace.channel, island.firstSample + i, island.sample(trace, i));
            }
        }
        ++index;
    }
}

void writeQSum(const BankReader& banks, Place at, CsvWriter& csv) {
    const std::vector<std::int64_t> bins = banks.qSum();
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
        csv.row(at.fill, at.crate, bin, bins[bin]);
    }
}

void writePedestals(const BankReader& banks, Place at, CsvWriter& csv) {
    const std::vector<StoredChannel> channels = banks.channels();
    for (std::size_t c = 0; c < channels.size(); ++c) {
        const auto& [pedestal, noise, flags] = channels[c];
        if ((flags & calo::kAbsent) == 0) {
            csv.row(at.fill, at.crate, c, pedestal, noise ? fmt::format("{:.6g}", *noise) : "",
                    (flags & calo::kSaturated) != 0 ? 1 : 0, (flags & calo::kPulseInPedestal) != 0 ? 1 : 0);
        }
    }
}

void writeFills(const BankReader& banks, Place at, CsvWriter& csv) {
    if (const auto info = banks.info(); info && info->fill >= 0) {
        csv.row(at.fill, at.crate, info->trigger, info->clock, info->unixNs, info->clockInSync, info->lostBefore,
                wire::damage::describe(static_cast<std::uint32_t>(info->damage)));
    }
}

void writeHistogram(const BankReader& banks, Place at, CsvWriter& csv) {
    const StoredHistogram histogram = banks.histogram().value_or(StoredHistogram{});
    for (std::size_t i = 0; i < histogram.bins.size(); ++i) {
        const std::size_t c = i / histogram.binsPerChannel;
        csv.row(at.flush, at.crate, c, i % histogram.binsPerChannel, histogram.bins[i], histogram.channelFills[c],
                histogram.pedestalSums[c]);
    }
}

struct TableForm {
    std::string_view name;
    std::string_view header;
    void (*write)(const BankReader&, Place, CsvWriter&);
};

constexpr std::array<TableForm, 6> kTables{{
    {"islands", "fill,crate,first_sample,length", writeIslands},
    {"samples", "fill,crate,island,channel,sample,value", writeSamples},
    {"qsum", "fill,crate,bin,value", writeQSum},
    {"pedestals", "fill,crate,channel,pedestal,noise,saturated,pulse_in_pedestal", writePedestals},
    {"fills", "fill,crate,trigger,clock,unix_ns,clock_in_sync,lost_before,damage", writeFills},
    {"histogram", "flush,crate,channel,bin,sum,fills,pedestal_sum", writeHistogram},
}};

}  // namespace

std::vector<std::string> exportTableNames() {
    std::vector<std::string> names;
    std::ranges::transform(kTables, std::back_inserter(names),
                           [](const TableForm& t) { return std::string(t.name); });
    return names;
}

std::uint64_t exportTable(RunReader& run, std::string_view table, const std::filesystem::path& csv,
                          Existing existing) {
    const auto* form = std::ranges::find(kTables, table, &TableForm::name);
    if (form == kTables.end()) {
        throw InputError(
            fmt::format("there is no table '{}': use {}", table, fmt::join(exportTableNames(), ", ")));
    }
    if (std::error_code absent; std::filesystem::equivalent(run.file().path(), csv, absent)) {
        run.file().fail("cannot be replaced by its own export");
    }
    CsvWriter writer(csv, existing, form->header);
    std::int64_t fills = 0;  // for g-2's own files, which do not number them
    std::uint64_t flushes = 0;
    while (const auto event = run.next()) {
        const std::uint64_t rowsBefore = writer.rows();
        bool isFill = false;
        for (const unsigned crate : BankReader::cratesIn(*event)) {
            const BankReader banks(run.file(), *event, crate);
            form->write(banks, {banks.info().value_or(EventInfo{.fill = fills}).fill, crate, flushes}, writer);
            isFill = isFill || banks.hasResults();
        }
        fills += isFill ? 1 : 0;
        flushes += writer.rows() > rowsBefore ? 1U : 0U;
    }
    writer.flush();
    return writer.rows();
}

}  // namespace beambench::db
