#include "db/export/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

#include "beambench/errors.hpp"
#include "beambench/names.hpp"
#include "db/io/csv_writer.hpp"
#include "db/midas/built_event.hpp"
#include "drivers/wire/number.hpp"
#include "drivers/wire/unpacker.hpp"

namespace beambench::db {
namespace {

template <class Integer>
Cell whole(Integer value) {
    return static_cast<std::int64_t>(value);
}

Cell flag(std::uint32_t flags, std::uint32_t bit) {
    return whole((flags & bit) != 0);
}

/// Plain ADC counts stay whole numbers. Scaled values are rounded to 12 digits, which hides the rounding of
/// doubles.
Cell inSourceUnit(const SampleScale& scale, std::int64_t counts, double value) {
    return scale.isPlain() ? Cell(counts) : wire::parseNumber<double>(fmt::format("{:.12g}", value)).value_or(NAN);
}

Cell sampleCell(const SampleScale& scale, std::int32_t counts) {
    return inSourceUnit(scale, counts, scale.ofStored(counts));
}

float heightOf(const SampleScale& scale, double counts) {
    return static_cast<float>(counts * scale.step);
}

Cell sixDigits(double value) {
    return wire::parseNumber<float>(fmt::format("{:.6g}", value)).value_or(NAN);
}

/// Turns a fill's times in samples into ns.
class SampleTimes {
public:
    explicit SampleTimes(const Place& at)
        : scales_(at.scales),
          widthsNs_(at.banks.widthsNs()),
          samples_(widthsNs_.empty() ? 0
                                     : widthsNs_.size() / std::max<std::size_t>(at.banks.channels().size(), 1)) {}

    [[nodiscard]] bool areAlikeInAllChannels() const { return samples_ == 0 && scales_.shareTimeAxis(); }

    [[nodiscard]] double nsOf(std::size_t channel, double time) const {
        return scales_.firstSampleNs(channel) + nsAfterFirstSample(channel, time);
    }

private:
    [[nodiscard]] double nsAfterFirstSample(std::size_t channel, double time) const {
        if (samples_ == 0 || (channel + 1) * samples_ > widthsNs_.size() || std::isnan(time)) {
            return time * scales_.sampleNs(channel);
        }
        const float* widths = &widthsNs_[channel * samples_];
        const auto sample = static_cast<std::size_t>(std::clamp(time, 0.0, static_cast<double>(samples_ - 1)));
        return std::accumulate(widths, widths + sample, 0.0) +
               ((time - static_cast<double>(sample)) * widths[sample]);
    }

    const ChannelScales& scales_;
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
                     sampleCell(at.scales.of(trace.channel), island.sample(trace, i))});
            }
        }
        ++index;
    }
}

/// A front-panel readout holds several fills, and a laser or pedestal trigger none.
void writeRawOfCrate(const Place& at, std::span<const std::byte> payloads, const TakeRow& row) {
    using wire::wfd5::TriggerType;
    if (payloads.size() > wire::kMaxEventBytes) {
        at.banks.fail("it has more raw data than a crate can send");
    }
    std::vector<std::byte> aligned(payloads.begin(), payloads.end());
    const wire::CrateEvent event = wire::indexPayloads(aligned);
    if (event.type != TriggerType::Muon && event.type != TriggerType::Readout) {
        return;
    }
    event.swapBigEndianSamples();
    const wire::ChannelMap map = at.map.empty() ? wire::standardMap(wire::kCalorimeterChannels) : at.map;
    for (std::uint32_t c = 0; c < map.size(); ++c) {
        const wire::ChannelIndex* input = map[c].slot != 0 ? event.channel(map[c].slot, map[c].channel) : nullptr;
        const std::uint32_t waveforms = input != nullptr ? input->waveforms : 0;
        for (std::uint32_t w = 0; w < (event.type == TriggerType::Muon ? std::min(waveforms, 1U) : waveforms);
             ++w) {
            const Cell fill = whole(static_cast<std::uint64_t>(at.fill) + w);
            for (std::int64_t sample = 0; const std::int16_t counts : event.samples(*input, w)) {
                row({fill, at.crate, whole(c), sample++, sampleCell(at.scales.of(c), counts)});
            }
        }
    }
}

void writeRaw(const Place& at, const TakeRow& row) {
    if (const auto payloads = at.banks.raw()) {
        writeRawOfCrate(at, *payloads, row);
    }
    const StoredIsland present = at.banks.waveforms().value_or(StoredWaveforms{}).present;
    for (const StoredIsland::Trace& trace : present.traces) {
        for (std::size_t i = 0; i < present.length; ++i) {
            row({at.fill, at.crate, whole(trace.channel), whole(i),
                 sampleCell(at.scales.of(trace.channel), present.sample(trace, i))});
        }
    }
}

void writePulses(const Place& at, const TakeRow& row) {
    if (!at.reconstruction) {
        return;
    }
    const SampleTimes times(at);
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
    const SampleTimes times(at);
    const std::vector<calo::Pulse>& pulses = at.reconstruction->pulses;
    for (const calo::Positron& positron : at.reconstruction->positrons) {
        // Where the channels' time axes differ, a positron takes that of the pulse that is nearest in time.
        const auto distance = [&](const calo::Pulse& pulse) { return std::abs(pulse.time() - positron.time); };
        const std::size_t channel =
            times.areAlikeInAllChannels() || pulses.empty() ? 0 : std::ranges::min(pulses, {}, distance).channel;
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
        const std::size_t c = i / histogram.binsPerChannel;
        row({at.flush, at.crate, whole(c), whole(i % histogram.binsPerChannel),
             inSourceUnit(at.scales.of(c), histogram.bins[i], scaledBin(at, histogram, i)),
             histogram.channelFills[c], scaledPedestalSum(at, histogram, c)});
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
        {"raw", {kFill, kCrate, kChannel, {"sample"}, {"value", kSampleUnit}}, writeRaw, true},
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

/// A CSV file with a heading for each column.
class CsvTable {
public:
    CsvTable(const std::filesystem::path& path, Existing existing, std::span<const Column> columns)
        : writer_(path, existing, headingOf(columns)) {}

    void add(std::span<const Cell> cells) {
        for (const Cell& cell : cells) {
            std::visit([&](auto value) { writer_.cell(value); }, cell);
        }
        writer_.endRow();
    }

    [[nodiscard]] TakeRow taker() {
        return [this](std::initializer_list<Cell> cells) { add(cells); };
    }

    /// Returns the number of rows.
    std::uint64_t commit() {
        writer_.commit();
        return writer_.rows();
    }

private:
    static std::string headingOf(std::span<const Column> columns) {
        std::vector<std::string_view> names;
        std::ranges::transform(columns, std::back_inserter(names), &Column::name);
        return fmt::to_string(fmt::join(names, ","));
    }

    CsvWriter writer_;
};

std::uint64_t exportChannels(RunReader& run, const std::filesystem::path& path, Existing existing) {
    const std::optional<RunHeader>& header = run.header();
    if (!header) {
        run.file().fail("was not written by beambench, so it does not describe its channels");
    }
    CsvTable csv(path, existing, channelColumns());
    for (const CrateEntry& crate : cratesOf(*header)) {
        writeChannels(crate, csv.taker());
    }
    return csv.commit();
}

std::uint64_t exportFromTableBanks(RunReader& run, std::string_view name, const std::filesystem::path& path,
                                   Existing existing) {
    FoundTables found;
    std::unique_ptr<CsvTable> csv;  // made at the table's first event, which gives the columns
    forEachPlace(run, {}, [&](const Place& place) {
        for (const StoredTable& table : place.banks.tables()) {
            const bool isNew = found.add(place.banks, table);
            if (!sameName(table.name, name)) {
                continue;
            }
            if (isNew) {
                csv = std::make_unique<CsvTable>(path, existing, columnsOf(table));
            }
            writeRows(place, table, [&](std::span<const Cell> cells) { csv->add(cells); });
        }
    });
    if (!csv) {
        std::vector<std::string> names = exportTableNames();
        std::ranges::copy(found.names(), std::back_inserter(names));
        throw InputError(describeUnknownName("table", name, names));
    }
    return csv->commit();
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
    const std::size_t channel = index / histogram.binsPerChannel;
    const SampleScale& scale = at.scales.of(channel);
    return (static_cast<double>(histogram.bins[index]) * scale.step) +
           (static_cast<double>(histogram.channelFills[channel]) * samples * scale.zero);
}

double scaledPedestalSum(const Place& at, const StoredHistogram& histogram, std::size_t channel) {
    const SampleScale& scale = at.scales.of(channel);
    return (histogram.pedestalSums[channel] * scale.step) +
           (static_cast<double>(histogram.channelFills[channel]) * scale.zero);
}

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

std::span<const Column> channelColumns() {
    using enum Column::Type;
    static constexpr auto kColumns = std::to_array<Column>({{"crate"},
                                                            {"channel"},
                                                            {"label", "", Text},
                                                            {"slot"},
                                                            {"board_channel"},
                                                            {"x", "crystals"},
                                                            {"y", "crystals"},
                                                            {"step", "", Double},
                                                            {"zero", "", Double},
                                                            {"unit", "", Text},
                                                            {"sample_ns", "ns", Double},
                                                            {"first_sample_ns", "ns", Double}});
    return kColumns;
}

void writeChannels(const CrateEntry& crate, const TakeRow& row) {
    for (std::size_t c = 0; c < crate.map.size(); ++c) {
        const wire::Cable& cable = crate.map[c];
        const ChannelDescription& own = crate.channels.at(c);
        const std::string unit = own.scaleWithin({}).unitName();
        row({whole(crate.number), whole(c), own.label, whole(cable.slot), whole(cable.channel), whole(cable.x),
             whole(cable.y), own.step, own.zero, unit, own.sampleNs.value_or(NAN), own.firstSampleNs});
    }
}

std::vector<CrateEntry> cratesOf(const RunHeader& header) {
    std::vector<CrateEntry> crates;
    for (const CrateEntry& listed : header.crates) {
        crates.push_back(header.crate(listed.number));
    }
    if (crates.empty()) {
        const auto number = std::ranges::find(header.settings, "crate.number", &SettingList::value_type::first);
        crates.push_back(header.crate(
            number != header.settings.end() ? wire::parseNumber<std::uint32_t>(number->second).value_or(1) : 1));
    }
    return crates;
}

bool FoundTables::add(const BankReader& banks, const StoredTable& table) {
    if (columns_.size() == kMaxTablesInRun && !columns_.contains(table.name)) {
        banks.fail(fmt::format("the run has more than the limit of {} tables", kMaxTablesInRun));
    }
    const auto [known, isNew] = columns_.try_emplace(table.name, table.columns);
    if (known->second != table.columns) {
        banks.fail(fmt::format("the table {} has other columns than in the events before", table.name));
    }
    return isNew;
}

std::vector<std::string> FoundTables::names() const {
    std::vector<std::string> names;
    std::ranges::transform(columns_, std::back_inserter(names), [](const auto& table) { return table.first; });
    return names;
}

std::vector<Column> columnsOf(const StoredTable& table) {
    std::vector<Column> columns{{"fill"}, {"crate"}};
    for (const TableColumn& stored : table.columns) {
        Column& column = columns.emplace_back(Column{stored.name, stored.unit});
        if (stored.type == ColumnType::Float) {
            column.type = Column::Type::Float;
        } else if (stored.type == ColumnType::Double) {
            column.type = Column::Type::Double;
        }
    }
    return columns;
}

void writeRows(const Place& at, const StoredTable& table, const std::function<void(std::span<const Cell>)>& row) {
    // An event without a CI bank, such as the last of a run, belongs to no fill.
    std::vector<Cell> cells{at.banks.info().value_or(EventInfo{}).fill, at.crate};
    const std::size_t inFront = cells.size();
    cells.resize(inFront + table.columns.size());
    for (std::size_t r = 0; r < table.rows; ++r) {
        for (std::size_t c = 0; c < table.columns.size(); ++c) {
            cells[inFront + c] = std::visit([](auto number) { return Cell(number); }, table.at(r, c));
        }
        row(cells);
    }
}

void forEachPlace(RunReader& run, const Reconstruct& reconstruct, const std::function<void(const Place&)>& visit) {
    struct Crate {
        ChannelScales scales;
        wire::ChannelMap map;
    };
    const std::optional<RunHeader>& header = run.header();
    std::map<unsigned, Crate> crates;
    std::int64_t fills = 0;  // for g-2's own files, which do not number them
    std::int64_t flushes = 0;
    while (const auto event = run.next()) {
        bool isFill = false;
        bool isFlush = false;
        std::vector<std::int64_t> missing = buildInfoOf(*event).value_or(BuildInfo{}).missing;
        for (const unsigned number : BankReader::cratesIn(*event)) {
            if (!crates.contains(number)) {
                crates.emplace(number,
                               Crate{{header, number}, header ? header->crate(number).map : wire::ChannelMap()});
            }
            const Crate& crate = crates.at(number);
            const BankReader banks(run.file(), *event, number);
            visit({banks, banks.info().value_or(EventInfo{.fill = fills}).fill, number, flushes, crate.scales,
                   crate.map, reconstruct ? reconstruct(banks) : banks.reconstruction(),
                   std::exchange(missing, {})});
            isFill = isFill || banks.hasResults();
            isFlush = isFlush || banks.hasHistogram();
        }
        fills += isFill ? 1 : 0;
        flushes += isFlush ? 1 : 0;
    }
}

std::uint64_t exportTable(RunReader& run, std::string_view table, const std::filesystem::path& csv,
                          Existing existing, const Reconstruct& reconstruct) {
    if (sameName(table, kChannelsTable)) {
        return exportChannels(run, csv, existing);
    }
    const std::span<const TableForm> forms = exportTables();
    const auto form = std::ranges::find_if(forms, [&](const TableForm& own) { return sameName(own.name, table); });
    if (form == forms.end()) {
        return exportFromTableBanks(run, table, csv, existing);
    }
    CsvTable file(csv, existing, form->columns);
    const TakeRow row = file.taker();
    forEachPlace(run, reconstruct, [&](const Place& place) { form->write(place, row); });
    return file.commit();
}

}  // namespace beambench::db
