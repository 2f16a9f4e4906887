#include "bench/analysis/stored_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "beambench/errors.hpp"
#include "bench/analysis/sag_correction.hpp"
#include "bench/calibration/gain_drifts.hpp"
#include "bench/calibration/template_check.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/log.hpp"
#include "bench/support/plural.hpp"
#include "engine/calo/pulses/host_fit.hpp"

namespace beambench::bench {
namespace {

/// If the run took each channel's polarity from the data, reads it back from the first fill's channel flags.
void readPolarity(StoredRun& run) {
    db::RunReader reader(run.path);
    while (const auto event =
               run.settings.calo.polarity == Settings::Calo::Polarity::Auto && run.header.samples > 0
                   ? reader.next()
                   : std::nullopt) {
        const std::vector<db::StoredChannel> stored =
            db::BankReader(reader.file(), *event, run.settings.crate.number).channels();
        if (stored.size() == run.config.channels.size()) {
            for (std::size_t c = 0; c < stored.size(); ++c) {
                run.config.channels[c].polarity = (stored[c].flags & db::kNegativeChannel) != 0
                                                      ? calo::Polarity::Negative
                                                      : calo::Polarity::Positive;
            }
            return;
        }
    }
}

/// The constants that the settings ask for, without the templates that do not fit the run's first pulses.
db::RunConstants constantsToRefit(const StoredRun& run, const Settings& settings, db::Database& database) {
    constexpr std::size_t kEnoughInChannel = 100;
    constexpr int kMostFills = 2000;
    db::RunConstants constants = constantsFor(settings, run.detector, &database);
    const calo::Config config = withTemplates(run.config, settings.pulses, constants, run.header.scale);
    Refitter refit(run, settings.pulses, constants);
    TemplateCheck check(config);
    db::RunReader reader(run.path);
    for (int fill = 0; fill < kMostFills && check.evidence() < kEnoughInChannel * config.channels.size() &&
                       !config.templates.empty();
         ++fill) {
        const auto event = reader.next();
        if (!event) {
            break;
        }
        const db::BankReader banks(reader.file(), *event, run.settings.crate.number);
        const std::optional<db::StoredResult> stored = banks.result(config.channels.size());
        if (const std::optional<db::Reconstruction> found = refit(banks); stored && found) {
            check.add({.channels = stored->channels, .pulses = found->pulses});
        }
    }
    leaveOutTemplates(check.misfits(1), constants);
    if (!constants.misfits.empty()) {
        logWarning(fmt::format(
            "{}: the pulses of {} do not have their template's shape, so those pulses are left out. "
            "Learn their shape with `beambench template learn {}`",
            run.path.string(), counted(constants.misfits.size(), "channel", "channels"), run.path.string()));
    }
    return constants;
}

Reconstructor refitterOfCrates(const StoredRun& run, const Settings& settings,
                               const std::filesystem::path& database) {
    db::Database opened(database);
    db::RunHeader header = run.header;
    if (run.header.crates.empty()) {
        header.constants = constantsToRefit(run, settings, opened);
        return {header, Refitter(run, settings.pulses, header.constants)};
    }
    std::map<unsigned, Refitter> refitters;
    for (db::CrateEntry& crate : header.crates) {
        if (crate.hasOnlyHits) {
            continue;
        }
        const StoredRun own = run.ofCrate(crate.number);
        crate.constants = constantsToRefit(own, settings, opened);
        refitters.try_emplace(crate.number, own, settings.pulses, crate.constants);
    }
    return {header, [refitters](const db::BankReader& banks) mutable {
                const auto own = refitters.find(banks.crate());
                return own != refitters.end() ? own->second(banks) : std::nullopt;
            }};
}

}  // namespace

StoredRun::StoredRun(const std::filesystem::path& firstFile) : path(firstFile) {
    db::RunReader run(firstFile);
    const std::optional<db::RunHeader>& found = run.header();
    if (!found) {
        run.file().fail("was not written by beambench: `process` makes a run of its raw data");
    }
    header = *found;
    try {
        settings = loadSettings({}, assignmentsOf(header.settings));
    } catch (const InputError& error) {
        run.file().fail(fmt::format("its settings are damaged, or of a later beambench: {}", error.what()));
    }
    if (header.sampleNs && !(*header.sampleNs > 0)) {
        run.file().fail("its sample period is not above 0");
    }
    // The oldest headers have no scale, and there only the banks' type tells that the samples are unsigned.
    if (const auto event = run.next();
        event && !header.scale.isUnsigned &&
        db::BankReader(run.file(), *event, settings.crate.number).adcOffset() != 0) {
        header.scale = {.isUnsigned = true, .bits = 16};
    }
    detector = {.map = header.map,
                .emulated = header.emulated,
                .sampleNs = header.sampleNs,
                .scale = header.scale,
                .unixNs = header.takenUnixNs,
                .recorded = header.constants,
                .conditions = header.conditions};
    detector.channels = header.channels;
    config = engineConfigOf(settings, header.map, header.samples, header.scale);
    readPolarity(*this);
}

StoredRun StoredRun::ofCrate(std::uint32_t crate) const {
    if (header.crate(crate).hasOnlyHits) {
        throw InputError(fmt::format("{}: has hits, and no waveforms{}: `histogram` and `export` read those",
                                     path.string(),
                                     header.crates.empty() ? "" : fmt::format(" in crate {}", crate)));
    }
    StoredRun own = *this;
    if (header.crates.empty()) {
        return own;
    }
    const auto entry = std::ranges::find(header.crates, crate, &db::CrateEntry::number);
    if (entry == header.crates.end()) {
        throw InputError(fmt::format("{}: has the crates {} to {}: choose one with --set crate.number",
                                     path.string(), header.crates.front().number, header.crates.back().number));
    }
    own.onlyCrate = own.settings.crate.number = crate;
    own.header.constants = own.detector.recorded = entry->constants;
    own.header.map = own.detector.map = entry->map;
    own.header.channels = entry->channels;
    own.detector.channels = entry->channels;
    readPolarity(own);
    return own;
}

StoredRun::LeftOut StoredRun::forEachFill(
    const std::function<bool(std::int64_t, const db::BankReader&)>& visit) const {
    db::RunReader run(path);
    std::uint64_t damaged = 0;
    while (const auto event = run.next()) {
        for (const unsigned crate : db::BankReader::cratesIn(*event)) {
            const auto entry = std::ranges::find(header.crates, crate, &db::CrateEntry::number);
            if (crate != onlyCrate.value_or(crate) || (entry != header.crates.end() && entry->hasOnlyHits)) {
                continue;
            }
            const db::BankReader banks(run.file(), *event, crate);
            const db::EventInfo info = banks.info().value_or(db::EventInfo{});
            damaged += info.fill >= 0 && info.damage != 0 ? 1 : 0;
            if (info.fill >= 0 && info.damage == 0 && !visit(info.fill, banks)) {
                return {damaged, run.cut()};
            }
        }
    }
    if (damaged != 0) {
        logWarning(fmt::format("{}: {} left out", path.string(),
                               counted(damaged, "damaged fill is", "damaged fills are")));
    }
    if (!run.cut().empty()) {
        logWarning(fmt::format("{} is not whole: {}", path.string(), run.cut()));
    }
    return {damaged, run.cut()};
}

Refitter::Refitter(const StoredRun& run, const Settings::Pulses& pulses, const db::RunConstants& constants)
    : plan_(withTemplates(run.config, pulses, constants, run.header.scale)),
      clusterer_(makeClusterer(pulses, run.detector, constants)) {}

std::optional<db::Reconstruction> Refitter::operator()(const db::BankReader& banks) {
    const std::optional<db::StoredResult> stored = banks.result(plan_.rules.channels);
    if (!stored || plan_.pulses.maxPulses == 0) {
        return std::nullopt;
    }
    calo::Result result = stored->view();
    std::vector<calo::Pulse> room;
    calo::fitPulses(plan_, result, room);
    std::vector<calo::Pulse> corrected;
    const std::span<const calo::Positron> positrons =
        clusterer_.cluster(withoutDrifts(result.pulses, driftsOf(banks), corrected));
    return db::Reconstruction{{result.pulses.begin(), result.pulses.end()},
                              {positrons.begin(), positrons.end()},
                              result.tooManyPulses,
                              banks.adcOffset()};
}

bool asksForRefit(const Settings::Calib& calib, const Settings::Pulses& pulses) {
    return calib.use != CalibrationUse::Auto || !pulses.shape.empty();
}

bool hasInFillLaser(const db::RunHeader& header) {
    return std::ranges::any_of(header.settings, [](const auto& setting) {
        return setting.first == "beam.in_fill_laser_every" && setting.second != "0";
    });
}

Reconstructor reconstructorFor(const StoredRun& run, const Settings& settings,
                               const std::filesystem::path& database) {
    const bool refits = asksForRefit(settings.calib, settings.pulses) && run.header.samples != 0;
    Reconstructor reconstructor =
        refits ? refitterOfCrates(run, settings, database)
               : Reconstructor{run.header, [](const db::BankReader& banks) { return banks.reconstruction(); }};
    if (hasInFillLaser(run.header)) {
        followInFillLaser(run, refits ? settings.pulses : run.settings.pulses, settings.calib.sag, reconstructor);
    }
    return reconstructor;
}

}  // namespace beambench::bench
