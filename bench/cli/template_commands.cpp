#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "bench/analysis/templates.hpp"
#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/log.hpp"
#include "db/file_format.hpp"
#include "db/sqlite/catalogue.hpp"
#include "db/template_file.hpp"
#include "engine/calo/pulses/curve.hpp"

namespace beambench::cli {
namespace {

/// A recording becomes a run first, so that the templates have one to come from.
std::filesystem::path asRun(const Options& options) {
    std::filesystem::path file = db::findRunFile(options.input, options.database);
    if (db::recognize({file, options.settings().calo.recordSamples, options.settings().calo.sampleType}) ==
            db::FileFormat::Midas &&
        db::RunReader(file).header()) {
        return file;
    }
    Options processing = options;
    processing.assignments.emplace_back("pulses.fit=off");
    const bench::Snapshot end = awaitRun(processing);
    if (end.state == bench::State::Failed || !end.run) {
        end.badInput ? throw InputError(end.error) : throw DeviceError(end.error);
    }
    return end.run->files.front();
}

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

/// The channels of all the run's crates in turn, or of the one that the user names.
std::vector<bench::ChannelTemplate> learnForCrates(const bench::StoredRun& run, const Options& options,
                                                   const bench::Settings& settings) {
    if (options.crate || settings.typed.contains("crate.number") || run.header.crates.empty()) {
        return bench::learnTemplates(run.ofCrate(options.crate.value_or(settings.crate.number)), settings);
    }
    std::vector<bench::ChannelTemplate> channels;
    for (const db::CrateEntry& crate : run.header.crates) {
        std::ranges::move(bench::learnTemplates(run.ofCrate(crate.number), settings),
                          std::back_inserter(channels));
    }
    return channels;
}

db::Constant constantOf(const std::string& sensor, const calo::PulseTemplate& shape) {
    return {.part = sensor, .value = calo::Curve(shape).width(), .shape = shape};
}

}  // namespace

int learnTemplates(const Options& options) {
    const bench::Settings settings = options.settings();
    const bench::StoredRun run(asRun(options));
    db::CalibrationSet set =
        bench::beginSet("template", settings, options.provenance, run.header.emulated, run.header.takenUnixNs);
    set.run = run.header.run;
    // Constants that take force must not come from a damaged file.
    if (const std::string cut =
            run.forEachFill([](std::int64_t /*fill*/, const db::BankReader& /*banks*/) { return true; }).cut;
        !cut.empty()) {
        throw std::runtime_error("the run is not whole, so no template is stored: " + cut);
    }
    const std::vector<bench::ChannelTemplate> channels = learnForCrates(run, options, settings);
    std::vector<std::int64_t> missing;
    bench::Moments residuals;
    bench::Moments noise;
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
        "{} or more like pulses over its threshold: take more fills, or check calo.threshold and calo.polarity",
        calo::kFewestPulsesToLearn);
    if (set.constants.empty()) {
        throw std::runtime_error(fmt::format("{}: no channel has {}", options.input, advice));
    }
    if (!missing.empty()) {
        bench::logWarning(fmt::format("{} channels get no template; each needs {}", missing.size(), advice));
    }
    db::Database database(options.database);
    const std::int64_t id = db::Calibrations(database).add(set);
    const std::filesystem::path name = freeReportName(options.outFolder(), id);
    bench::writeTemplateReport(name, db::Existing::Keep, channels);
    Report report;
    report.add("set", id)
        .add("run", run.header.run)
        .add("emulated", set.emulated)
        .add("channels", set.constants.size());
    report.add("channels_without", missing).add("residual_rms", residuals.rms()).add("noise_rms", noise.rms());
    report.add("report", name.string() + ".html").print(options.json);
    return kDone;
}

int importTemplate(const Options& options) {
    const bench::Settings settings = options.settings();
    const calo::PulseTemplate shape = db::readTemplateFile(options.input);
    db::CalibrationSet set = bench::beginSet("template", settings, options.provenance, options.emulated, 0);
    for (const bench::Settings& crate : options.chosenCrates()) {
        const std::vector<std::string> sensors = bench::sensorsOf(crate, {.map = bench::channelMapOf(crate)});
        for (const std::uint32_t c : options.chosenChannels(sensors.size())) {
            set.constants.push_back(constantOf(sensors[c], shape));
        }
    }
    db::Database database(options.database);
    Report report;
    report.add("set", db::Calibrations(database).add(set))
        .add("emulated", set.emulated)
        .add("channels", set.constants.size());
    report.add("width_samples", set.constants.front().value).print(options.json);
    return kDone;
}

}  // namespace beambench::cli
