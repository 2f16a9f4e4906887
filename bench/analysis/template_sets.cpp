#include "bench/analysis/template_sets.hpp"

#include <fmt/core.h>

#include "bench/analysis/templates.hpp"
#include "bench/settings/chosen_channels.hpp"
#include "bench/settings/crates.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/log.hpp"
#include "bench/support/plural.hpp"
#include "db/file_format.hpp"
#include "db/template_file.hpp"
#include "engine/calo/pulses/curve.hpp"

namespace beambench::bench {
namespace {

/// Another database may have given the same number to a set whose report is in this folder.
std::filesystem::path freeReportName(const std::filesystem::path& folder, std::int64_t set) {
    const std::string stem = (folder / fmt::format("templates{:05}", set)).string();
    std::string name = stem;
    for (int copy = 2; std::filesystem::exists(name + ".html") || std::filesystem::exists(name + "_residuals.csv");
         ++copy) {
        name = fmt::format("{}_{}", stem, copy);
    }
    return name;
}

/// Gives the channels of each of the run's crates in turn, or only those of the crate that the user names.
std::vector<ChannelTemplate> learnForCrates(const StoredRun& run, std::optional<std::uint32_t> only,
                                            const Settings& settings) {
    const auto learn = [&](std::uint32_t crate) {
        return learnTemplates(run.ofCrate(crate), settings.calib, settings.crate, settings.pulses);
    };
    if (only || settings.typed.contains("crate.number") || run.header.crates.empty()) {
        return learn(only.value_or(settings.crate.number));
    }
    std::vector<ChannelTemplate> channels;
    for (const db::CrateEntry& crate : run.header.crates) {
        if (!crate.hasOnlyHits || run.header.samples == 0) {
            std::ranges::move(learn(crate.number), std::back_inserter(channels));
        }
    }
    return channels;
}

db::Constant constantOf(const std::string& sensor, const calo::PulseTemplate& shape) {
    return {.part = sensor, .value = calo::Curve(shape).width(), .shape = shape};
}

}  // namespace

bool isOwnRun(const std::filesystem::path& file, const Settings::Calo& calo) {
    return db::recognize(calo.sourceAt(file)) == db::FileFormat::Midas && db::RunReader(file).header();
}

Report storeLearntTemplates(const StoredRun& run, const LearnRequest& request, const Settings& settings,
                            const std::filesystem::path& databaseFile) {
    db::CalibrationSet set =
        beginSet("template", settings.calib, request.provenance, run.header.emulated, run.header.takenUnixNs);
    set.run = run.header.run;
    // Later runs will use these templates, so they must not come from a damaged file.
    if (const std::string cut =
            run.forEachFill([](std::int64_t /*fill*/, const db::BankReader& /*banks*/) { return true; }).cut;
        !cut.empty()) {
        throw std::runtime_error("the run is not whole, so no template is stored: " + cut);
    }
    const std::vector<ChannelTemplate> channels = learnForCrates(run, request.crate, settings);
    std::vector<std::int64_t> missing;
    Moments residuals;
    Moments noise;
    for (std::size_t c = 0; c < channels.size(); ++c) {
        if (const auto& learnt = channels[c].learnt; learnt && channels[c].residuals.count() > 0) {
            set.constants.push_back(constantOf(channels[c].sensor, learnt->shape));
            residuals.add(channels[c].residuals.rms());
            noise.add(channels[c].noise);
        } else {
            missing.push_back(static_cast<std::int64_t>(c));
        }
    }
    const std::string advice = fmt::format(
        "{} or more similar pulses over its threshold: take more fills, or check calo.threshold and calo.polarity",
        calo::kFewestPulsesToLearn);
    if (set.constants.empty()) {
        throw std::runtime_error(fmt::format("{}: no channel has {}", run.path.string(), advice));
    }
    if (!missing.empty()) {
        logWarning(fmt::format("{} no template; a channel needs {}",
                               counted(missing.size(), "channel gets", "channels get"), advice));
    }
    db::Database database(databaseFile);
    const std::int64_t id = db::Calibrations(database).add(set);
    const std::filesystem::path name = freeReportName(request.out, id);
    writeTemplateReport(name, db::Existing::Keep, channels);
    Report report;
    report.add("set", id)
        .add("run", run.header.run)
        .add("emulated", set.emulated)
        .add("channels", set.constants.size());
    report.add("channels_without", missing).add("residual_rms", residuals.rms()).add("noise_rms", noise.rms());
    report.add("report", name.string() + ".html");
    return report;
}

Report importTemplate(const TemplateImport& request, const Settings& settings,
                      const std::filesystem::path& databaseFile) {
    const calo::PulseTemplate shape = db::readTemplateFile(request.file);
    db::CalibrationSet set = beginSet("template", settings.calib, request.provenance, request.emulated, 0);
    for (const Settings& crate : eachCrate(withSeed(settings), request.crate)) {
        const std::vector<std::string> sensors =
            sensorsOf(crate.calib, crate.crate, {.map = channelMapOf(crate.crate)});
        for (const std::uint32_t c : chosenChannels(request.channels, sensors.size())) {
            set.constants.push_back(constantOf(sensors[c], shape));
        }
    }
    db::Database database(databaseFile);
    Report report;
    report.add("set", db::Calibrations(database).add(set))
        .add("emulated", set.emulated)
        .add("channels", set.constants.size());
    report.add("width_samples", set.constants.front().value);
    return report;
}

}  // namespace beambench::bench
