#include "db/export/hdf5_export.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "beambench/errors.hpp"
#include "db/export/hdf5_file.hpp"
#include "db/export/raw_table.hpp"
#include "db/io/bytes.hpp"
#include "db/utc.hpp"

namespace beambench::db {
namespace {

using hdf5::Type;

/// The most columns of all the table banks' tables together. Each is a dataset, for which HDF5 keeps 256 KiB in
/// memory.
constexpr std::size_t kMaxFoundColumns = 1024;

/// Turns a setting's value into an attribute: numbers and texts stay as they are, and lists stay JSON.
hdf5::Attribute attributeOf(const std::string& literal) {
    const auto value = nlohmann::json::parse(literal, nullptr, false);
    if (value.is_number_integer()) {
        return value.get<std::int64_t>();
    }
    if (value.is_number()) {
        return value.get<double>();
    }
    return value.is_string() ? value.get<std::string>() : literal;
}

class Exporter {
public:
    Exporter(const std::filesystem::path& path, const RunReader& run) : file_(path), run_(run) {
        for (const CrateEntry& crate : cratesOf(run.header().value_or(RunHeader{}))) {
            const ChannelScales scales(run.header(), crate.number);
            for (std::size_t c = 0; c < std::max<std::size_t>(crate.map.size(), 1); ++c) {
                ofChannels_.include(scales.of(c));
            }
            ofSums_.include(scales.ofSum());
        }
        for (const TableForm& table : exportTables()) {
            if (!table.isBulky) {
                addTable(table.name, table.columns, ofChannels_.unit);
            }
        }
    }

    void describe(const RunHeader& header) {
        addTable(kChannelsTable, channelColumns(), ofChannels_.unit);
        std::set<std::int64_t> sets;
        for (const CrateEntry& crate : cratesOf(header)) {
            sets.insert(crate.constants.sets.begin(), crate.constants.sets.end());
            describe(crate);
        }
        for (const auto& [name, value] : std::initializer_list<std::pair<const char*, hdf5::Attribute>>{
                 {"run", std::int64_t{header.run}},
                 {"started", utcText(header.startedUnixNs)},
                 {"version", header.version},
                 {"source", header.source},
                 {"origin", header.origin},
                 {"emulated", std::int64_t{header.emulated ? 1 : 0}},
                 {"backend", header.backend},
                 {"samples", std::int64_t{header.samples}},
                 {"sample_ns", header.sampleNs.value_or(NAN)},
                 {"settings", toJson(header.settings)},
                 {"calibration_sets", fmt::format("[{}]", fmt::join(sets, ","))},
                 {"identity", header.identity},
                 {"bias_volts", header.conditions.biasVolts.value_or(NAN)},
                 {"celsius", header.conditions.celsius.value_or(NAN)}}) {
            file_.setAttribute("/", name, value);
        }
        file_.addGroup("settings");
        for (const auto& [key, literal] : header.settings) {
            file_.setAttribute("settings", key, attributeOf(literal));
        }
    }

    void describe(const CrateEntry& crate) {
        writeChannels(crate, takerFor(kChannelsTable));
        const std::string gainUnit = ofChannels_.unit + (ofChannels_.unit == kMixedUnits ? ", per MeV" : "/MeV");
        for (const ChannelConstants& channel : crate.constants.channels) {
            putInteger("channels/masked", channel.masked ? 1 : 0);
            put(dataset("channels/sensor", Type::Text, ""), std::string_view(channel.sensor));
            put(dataset("channels/gain", Type::Double, gainUnit), channel.gain);
            put(dataset("channels/delay_ns", Type::Double, "ns"), channel.delayNs);
        }
    }

    void add(const Place& place) {
        for (const TableForm& table : exportTables()) {
            if (!table.isBulky) {
                table.write(place, takerFor(table.name));
            }
        }
        addFromTableBank(place);
        addTraces(place);
        addWaveforms(place);
        const std::vector<std::int64_t> bins = place.banks.qSum();
        if (!bins.empty()) {
            putInteger("qsum/fill", place.fill);
            putInteger("qsum/crate", place.crate);
            append("qsum/value", ofSums_, Type::Int64, {bins.size()}, std::as_bytes(std::span(bins)), bins.size(),
                   [&](std::size_t bin) { return static_cast<double>(bins[bin]) * place.scales.ofSum().step; });
        }
        if (!bins.empty() || place.banks.info()) {
            // A fragment that came late belongs to a fill that was counted before.
            fills_ += place.fill > lastFill_ ? 1 : 0;
            lastFill_ = std::max(lastFill_, place.fill);
        }
        if (const auto histogram = place.banks.histogram()) {
            addHistogram(place, *histogram);
        }
    }

    std::uint64_t finish() {
        for (auto& [name, entry] : datasets_) {
            entry.first.close();
        }
        file_.setAttribute("/", "format", kHdf5FormatVersion);
        file_.setAttribute("/", "truncated", std::int64_t{run_.cut().empty() ? 0 : 1});
        file_.setAttribute("/", "cut", run_.cut());
        file_.setAttribute("/", "bank_set", std::string(1, run_.bankSets().chosen()));
        const SubrunEnd end = run_.end().value_or(SubrunEnd{});
        file_.setAttribute("/", "error", end.error);
        file_.addGroup("readings");
        for (const auto& [name, range] : end.readings) {
            for (const auto& [part, value] :
                 {std::pair{"min", range.least}, {"max", range.most}, {"mean", range.mean}}) {
                file_.setAttribute("readings", fmt::format("{}_{}", name, part), value);
            }
        }
        file_.close();
        return fills_;
    }

private:
    /// Returns the dataset at `path`, and makes it at the first call.
    hdf5::Dataset& dataset(const std::string& path, Type type, std::string_view unit,
                           const std::vector<std::uint64_t>& rowShape = {}) {
        auto found = datasets_.find(path);
        if (found == datasets_.end()) {
            found = datasets_.try_emplace(path, file_.addDataset(path, type, unit, rowShape), rowShape).first;
        }
        if (found->second.second != rowShape || found->second.first.type() != type) {
            run_.file().fail(fmt::format(
                "the rows of {} differ in size or type: export the run's tables as CSV instead", path));
        }
        return found->second.first;
    }

    /// Appends `count` numbers: the `stored` counts as they are or, if the form has a scale, each valueOf() as a
    /// double.
    void append(const std::string& path, const ValueForm& form, Type type,
                const std::vector<std::uint64_t>& rowShape, std::span<const std::byte> stored, std::size_t count,
                const std::function<double(std::size_t)>& valueOf) {
        values_.resize(form.areCounts ? 0 : count);
        for (std::size_t i = 0; i < values_.size(); ++i) {
            values_[i] = valueOf(i);
        }
        dataset(path, form.areCounts ? type : Type::Double, form.unit, rowShape)
            .append(form.areCounts ? stored : std::as_bytes(std::span(values_)));
    }

    void appendTrace(const std::string& path, const std::vector<std::uint64_t>& rowShape, const Place& place,
                     const StoredIsland& island, const StoredIsland::Trace& trace) {
        const SampleScale& scale = place.scales.of(trace.channel);
        append(path, ofChannels_, island.isUnsigned ? Type::UInt16 : Type::Int16, rowShape,
               {trace.samples, island.length * sizeof(std::int16_t)}, island.length,
               [&](std::size_t i) { return scale.ofStored(island.sample(trace, i)); });
    }

    /// Makes a dataset for each column. `sampleUnit` takes the place of kSampleUnit.
    void addTable(std::string_view name, std::span<const Column> columns, std::string_view sampleUnit) {
        constexpr std::array kTypes{Type::Int64, Type::Double, Type::Float, Type::Text};
        std::vector<hdf5::Dataset*>& datasets = tables_[std::string(name)];
        for (const Column& column : columns) {
            datasets.push_back(&dataset(fmt::format("{}/{}", name, column.name),
                                        kTypes.at(static_cast<std::size_t>(column.type)),
                                        column.unit == kSampleUnit ? sampleUnit : column.unit));
        }
    }

    static void putRow(const std::vector<hdf5::Dataset*>& columns, std::span<const Cell> cells) {
        for (auto column = columns.begin(); const Cell& cell : cells) {
            put(**column++, cell);
        }
    }

    [[nodiscard]] TakeRow takerFor(std::string_view table) const {
        return [&columns = tables_.at(std::string(table))](std::initializer_list<Cell> cells) {
            putRow(columns, cells);
        };
    }

    void addHistogram(const Place& place, const StoredHistogram& histogram) {
        const std::uint64_t channels = histogram.bins.size() / histogram.ranges.size();
        putInteger("histogram/crate", place.crate);
        append("histogram/sum", ofChannels_, Type::Int64, {channels, histogram.ranges.size()},
               std::as_bytes(std::span(histogram.bins)), histogram.bins.size(),
               [&](std::size_t bin) { return scaledBin(place, histogram, bin); });
        // Only doubles can say that a number is not known.
        const bool isCounted = !histogram.channelFills.empty();
        append("histogram/fills", {.areCounts = isCounted}, Type::Int64, {channels},
               std::as_bytes(std::span(histogram.channelFills)), channels,
               [&](std::size_t c) { return fillsOf(histogram, c); });
        append("histogram/pedestal_sum", {.areCounts = false, .unit = ofChannels_.unit}, Type::Double, {channels},
               {}, channels, [&](std::size_t c) { return scaledPedestalSum(place, histogram, c); });
    }

    void addFromTableBank(const Place& place) {
        for (const StoredTable& table : place.tables()) {
            if (found_.add(place.banks, table)) {
                foundColumns_ += table.columns.size();
                if (foundColumns_ > kMaxFoundColumns) {
                    place.banks.fail(
                        fmt::format("the run's own tables have more than the {} columns that an HDF5 export "
                                    "takes: export them as CSV instead",
                                    kMaxFoundColumns));
                }
                addTable(table.name, columnsOf(table), kSampleUnit);
            }
            const std::vector<hdf5::Dataset*>& columns = tables_.at(table.name);
            writeRows(place, table, [&](std::span<const Cell> cells) { putRow(columns, cells); });
        }
    }

    /// A crate's raw data are left to the CSV export, since a single fill of them has 60 MB.
    void addWaveforms(const Place& place) {
        const StoredIsland present = rawWaveforms(place);
        for (const StoredIsland::Trace& trace : present.traces) {
            putInteger("raw/fill", place.fill);
            putInteger("raw/crate", place.crate);
            putInteger("raw/channel", trace.channel);
            appendTrace("raw/value", {present.length}, place, present, trace);
        }
    }

    static void put(hdf5::Dataset& to, const Cell& cell) {
        if (const auto* text = std::get_if<std::string_view>(&cell)) {
            std::array<char, hdf5::kTextBytes> padded{};
            std::size_t size = std::min(text->size(), padded.size() - 1);
            // A text is never cut inside a character. In UTF-8, a character's later bytes start with the bits 10.
            while (size > 0 && size < text->size() &&
                   (static_cast<unsigned char>((*text)[size]) & 0xC0U) == 0x80) {
                --size;
            }
            text->copy(padded.data(), size);
            to.append(bytesOf(padded));
        } else {
            std::visit([&](const auto& value) { to.append(bytesOf(value)); }, cell);
        }
    }

    void putInteger(const std::string& path, std::int64_t value) { put(dataset(path, Type::Int64, ""), value); }

    void addTraces(const Place& place) {
        hdf5::Dataset& islands = dataset("traces/island", Type::Int64, "");
        hdf5::Dataset& channels = dataset("traces/channel", Type::Int64, "");
        hdf5::Dataset& offsets = dataset("traces/offset", Type::Int64, "samples");
        for (const StoredIsland& island : presentIslands(place.banks)) {
            for (const StoredIsland::Trace& trace : island.traces) {
                put(islands, islands_);
                put(channels, std::int64_t{trace.channel});
                put(offsets, samples_);
                appendTrace("samples", {}, place, island, trace);
                samples_ += island.length;
            }
            ++islands_;
        }
    }

    hdf5::File file_;
    const RunReader& run_;
    ValueForm ofChannels_;
    ValueForm ofSums_;
    FoundTables found_;
    std::size_t foundColumns_ = 0;
    std::vector<double> values_;
    std::map<std::string, std::pair<hdf5::Dataset, std::vector<std::uint64_t>>> datasets_;
    std::map<std::string, std::vector<hdf5::Dataset*>> tables_;
    std::int64_t islands_ = 0;
    std::int64_t samples_ = 0;
    std::uint64_t fills_ = 0;
    std::int64_t lastFill_ = -1;
};

}  // namespace

std::uint64_t exportHdf5(RunReader& run, const std::filesystem::path& path, Existing existing,
                         const Rework& rework, const std::optional<RunHeader>& refitted) {
    OutputFile file(path, existing);
    std::uint64_t fills = 0;
    try {
        Exporter exporter(file.draft(), run);
        if (const std::optional<RunHeader>& header = refitted ? refitted : run.header()) {
            exporter.describe(*header);
        }
        forEachPlace(run, rework, [&](const Place& place) { exporter.add(place); });
        fills = exporter.finish();
    } catch (const DeviceError& error) {
        throw DeviceError(fmt::format("{}: {}", path.string(), error.what()));
    }
    file.commit();
    return fills;
}

}  // namespace beambench::db
