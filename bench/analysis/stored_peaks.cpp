#include "bench/analysis/stored_peaks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "beambench/errors.hpp"
#include "bench/peaks/peak_measurer.hpp"
#include "bench/settings/crates.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::bench {
namespace {

constexpr const char* kProcessAgain = "Give these settings to `process` or `run`, which see whole waveforms";

bool shapesPeaks(std::string_view key) {
    return (key.starts_with("peaks.") && key != "peaks.measure" && key != "peaks.coincidence_ns") ||
           (key.starts_with("channel.") && !key.ends_with(".label")) || key == "calo.threshold" ||
           key == "calo.thresholds" || key == "calo.presamples" || key == "calo.postsamples" ||
           key == "calo.sample_ns";
}

bool storesPeaks(const db::RunHeader& header) {
    return std::ranges::count(header.settings, db::SettingList::value_type("peaks.measure", R"("on")")) != 0;
}

/// One crate's peaks, from its islands.
class IslandPeaks {
public:
    IslandPeaks(const StoredRun& crate, const Settings& wanted, const db::RunHeader& header)
        : detector_(detectorOf(crate, header)),
          config_(configOf(crate, wanted)),
          measurer_(forCrate(wanted, crate.settings.crate.number), config_, detector_, crate.header.constants) {}

    /// Returns whether the peaks are to be measured in another way than the run's own settings say.
    bool compareWith(const StoredRun& crate, const Settings& original) {
        const calo::Config islands = configOf(crate, original);
        const Settings own = forCrate(original, crate.settings.crate.number);
        differs_ = detector_.sampleNs != crate.detector.sampleNs ||
                   measurer_.rules() != peakRulesOf(own, islands, crate.detector, crate.header.constants);
        for (std::size_t c = 0; c < islands.channels.size(); ++c) {
            const peaks::Rules& rules = measurer_.rules()[c];
            const double least = islands.channels[c].threshold.value_or(islands.threshold);
            differs_ = differs_ || config_.polarityOf(c) != islands.polarityOf(c);
            if (rules.needsWholeRecord() || rules.threshold < least ||
                config_.polarityOf(c) != islands.polarityOf(c)) {
                obstacle_ = fmt::format(
                    "the run keeps only the islands beyond its threshold of {:g}, which cannot give channel {} a "
                    "lower threshold, another polarity, a filter or the gate \"trigger\"",
                    least * detector_.scaleOf(c).step, c);
            }
        }
        return differs_;
    }

    [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

    const db::StoredTable* measure(const db::BankReader& banks) {
        const std::optional<db::StoredResult> stored = banks.result(config_.channels.size());
        if (!stored) {
            return nullptr;
        }
        for (const calo::Island& island : stored->islands) {
            if (std::uint64_t{island.firstSample} + island.length > config_.samples) {
                banks.fail("an island reaches beyond its record");
            }
        }
        const std::vector<float> widthsNs = banks.widthsNs();
        if (!widthsNs.empty() && widthsNs.size() != config_.channels.size() * config_.samples) {
            banks.fail("it has another number of sample widths than of samples");
        }
        // For a single hit, the digitizer's report of clipping is kept in the channel's flags.
        const std::optional<std::uint32_t> only = config_.channels.size() == 1 ? 0 : banks.onlyChannel();
        const bool isClipped =
            only && *only < stored->channels.size() && (stored->channels[*only].flags & calo::kSaturated) != 0;
        PeakTable* table = measurer_.measure(stored->view(), {.widthsNs = widthsNs, .isClipped = isClipped});
        if (table == nullptr) {
            return nullptr;
        }
        const db::StoredTable& rows = table->asStored();
        for (std::size_t row = 0; differs_ && row < rows.rows; ++row) {
            if (std::isnan(readPeak(rows, row).charge)) {
                banks.fail(
                    fmt::format("a gate reaches beyond the island that the run has kept. {}", kProcessAgain));
            }
        }
        return &rows;
    }

private:
    static Detector detectorOf(const StoredRun& crate, const db::RunHeader& header) {
        Detector detector = crate.detector;
        detector.sampleNs = header.sampleNs;
        detector.channels = header.crate(crate.settings.crate.number).channels;
        return detector;
    }

    /// The engine's configuration for these settings, with the polarities and the masks that the run had.
    static calo::Config configOf(const StoredRun& crate, const Settings& settings) {
        const db::RunHeader& header = crate.header;
        calo::Config config = withChannelScales(engineConfigOf(forCrate(settings, crate.settings.crate.number),
                                                               header.map, header.samples, header.scale),
                                                crate.detector);
        for (std::size_t c = 0; c < config.channels.size(); ++c) {
            calo::Channel& own = config.channels[c];
            own.polarity = own.polarity.value_or(crate.config.polarityOf(c));
            own.masked =
                own.masked || (c < header.constants.channels.size() && header.constants.channels[c].masked);
        }
        return config;
    }

    Detector detector_;
    calo::Config config_;
    PeakMeasurer measurer_;
    bool differs_ = false;
    std::string obstacle_;
};

void describeAgain(const Settings& user, std::uint32_t crate, std::optional<double> sampleNs,
                   std::vector<db::ChannelDescription>& channels) {
    const std::vector<ChannelSettings> own =
        settingsOfChannels(user.sections.named<ChannelSettings>(), crate, channels.size());
    for (std::size_t c = 0; c < channels.size(); ++c) {
        channels[c].label = own[c].label.empty() ? channels[c].label : own[c].label;
        channels[c].sampleNs = channels[c].sampleNs ? channels[c].sampleNs : sampleNs;
    }
}

}  // namespace

bool StoredPeaks::areAsStored(const db::RunHeader& header, const Settings& user) {
    return storesPeaks(header) && std::ranges::none_of(user.typed, shapesPeaks);
}

StoredPeaks::StoredPeaks(const StoredRun& run, const Settings& user) : settings(run.settings), header(run.header) {
    for (const auto& [key, value] : listSettings(user)) {
        const bool isWindow = key == "peaks.coincidence_ns";
        const bool isGiven =
            user.typed.contains(key) ||
            (isWindow && user.sections.get<PeakSettings>().coincidenceNs != PeakSettings().coincidenceNs);
        if (isGiven && (isWindow || shapesPeaks(key))) {
            applyAssignment(settings, fmt::format("{}={}", key, value));
            settings.typed.insert(key);
        }
    }
    if (!header.sampleNs && settings.calo.sampleNs > 0) {
        header.sampleNs = settings.calo.sampleNs;
    }
    describeAgain(user, settings.crate.number, header.sampleNs, header.channels);
    for (db::CrateEntry& crate : header.crates) {
        describeAgain(user, crate.number, header.sampleNs, crate.channels);
    }
    if (areAsStored(run.header, user)) {
        return;
    }

    const auto crates = std::make_shared<std::map<unsigned, IslandPeaks>>();
    bool isNeeded = !storesPeaks(run.header);
    std::string obstacle;
    for (const db::CrateEntry& entry : db::cratesOf(run.header)) {
        if (entry.hasOnlyHits) {
            continue;
        }
        const StoredRun crate = run.ofCrate(entry.number);
        IslandPeaks& own = crates->try_emplace(entry.number, crate, settings, header).first->second;
        isNeeded = own.compareWith(crate, run.settings) || isNeeded;
        obstacle = obstacle.empty() ? own.obstacle() : obstacle;
    }
    if (isNeeded && !obstacle.empty()) {
        throw InputError(fmt::format("{}: its peaks cannot be measured afresh: {}. {}", run.path.string(),
                                     obstacle, kProcessAgain));
    }
    if (isNeeded) {
        makeTable = [crates](const db::BankReader& banks) {
            const auto own = crates->find(banks.crate());
            return own != crates->end() ? own->second.measure(banks) : nullptr;
        };
    }
}

}  // namespace beambench::bench
