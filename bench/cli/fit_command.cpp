#include <fmt/format.h>

#include <array>

#include "beambench/errors.hpp"
#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/log.hpp"
#include "bench/q_spectrum.hpp"
#include "bench/settings/settings.hpp"
#include "db/histogram_file.hpp"
#include "db/midas/midas_reader.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::cli {
namespace {

constexpr double kPoorFit = 1e-4;

bool isRun(const std::filesystem::path& path) {
    std::array<std::byte, 64> start{};
    return db::midas::looksLikeMidas(std::span(start).first(db::InputStream(path).read(start)));
}

void describe(const precession::Fit& fit, std::string_view method, Report& report) {
    const auto key = [&](std::string_view name) { return fmt::format("{}/{}", method, name); };
    const auto add = [&](std::string_view name, std::string_view unit, precession::Measured measured) {
        report.add(key(name).append(unit), measured.value)
            .add(key(name).append("_err").append(unit), measured.error);
    };
    add("r", "_ppm", fit.rPpm);
    report.add(key("chi2"), fit.chi2).add(key("ndf"), fit.ndf).add(key("p_value"), fit.pValue);
    report.add(key("model"), fit.cbo ? "cbo" : "five");
    report.add(key("start_us"), fit.residuals.front().us).add(key("end_us"), fit.residuals.back().us);
    add("n0", "", fit.counts);
    add("lifetime", "_us", fit.lifetimeUs);
    add("asymmetry", "", fit.asymmetry);
    add("phase", "", fit.phase);
    if (fit.constant) {
        add("constant", "", *fit.constant);
    }
    if (fit.cbo) {
        add("cbo_amplitude", "", fit.cbo->amplitude);
        add("cbo_omega", "_rad_per_us", fit.cbo->radPerUs);
        add("cbo_decay", "_per_us", fit.cbo->decayPerUs);
        add("cbo_phase", "", fit.cbo->phase);
    }
}

void fitAndReport(std::span<const precession::Bin> bins, std::string_view method,
                  const precession::FitOptions& how, const Options& options, Report& report) {
    precession::Fit fit = precession::fitHistogram(bins, how);
    const double offsetPpm = options.blindingPhrase ? precession::blindingOffsetPpm(*options.blindingPhrase) : 0;
    if (!options.out.empty()) {
        db::writeFitTables(options.out, method, options.force ? db::Existing::Replace : db::Existing::Keep, fit,
                           precession::scanStart(bins, how, fit), offsetPpm);
    }
    if (fit.pValue < kPoorFit) {
        bench::logWarning(
            fmt::format("chi2 is {:.0f} for {} degrees of freedom: the model does not describe these data, and "
                        "R's error is too small. --out writes the residuals and their spectrum",
                        fit.chi2, fit.ndf));
    }
    fit.rPpm.value += offsetPpm;
    describe(fit, method, report);
}

}  // namespace

int fit(const Options& options) {
    const bench::Settings settings = bench::loadSettings(options.settingsFile, options.assignments);
    std::vector<std::filesystem::path> files;
    for (const std::string& input : options.inputs) {
        if (!isRun(files.emplace_back(db::findRunFile(input, options.database))) && options.inputs.size() > 1) {
            throw InputError(input + ": is not a run, and only runs can be joined");
        }
    }
    Report report;
    report.add("files", std::vector<std::string>(files.begin(), files.end()))
        .add("blinded", options.blindingPhrase.has_value());
    try {
        if (isRun(files.front())) {
            const precession::QSpectrum spectrum = bench::readQSpectrum(files, settings.binNs);
            report.add("fills", spectrum.fills());
            fitAndReport(spectrum.bins(settings.fit), "q_method", settings.fit, options, report);
        } else {
            fitAndReport(db::readHistogram(files.front()), "t_method", settings.fit, options, report);
        }
    } catch (const precession::FitError& error) {
        throw precession::FitError(fmt::format("{}: {}", fmt::join(options.inputs, ", "), error.what()));
    }
    report.print(options.json);
    return kDone;
}

}  // namespace beambench::cli
