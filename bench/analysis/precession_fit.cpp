#include "bench/analysis/precession_fit.hpp"

#include <fmt/format.h>

#include <cmath>

#include "beambench/errors.hpp"
#include "bench/analysis/spectra.hpp"
#include "bench/support/log.hpp"
#include "db/histogram_file.hpp"
#include "db/midas/midas_reader.hpp"
#include "db/report/fit_report.hpp"
#include "db/sqlite/catalogue.hpp"
#include "engine/precession/bin_errors.hpp"

namespace beambench::bench {
namespace {

constexpr double kPoorFit = 1e-4;

void describeFit(const precession::Fit& fit, std::string_view method, Report& report) {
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

Report::Rows describeSags(std::span<const CrateSag> sags) {
    Report::Rows rows;
    for (const auto& [run, crate, sampleNs, measured] : sags) {
        const calo::Sag sag = measured.sag.value_or(calo::Sag());
        const bool isKnown = measured.sag.has_value();
        const auto ifKnown = [&](double value) { return isKnown ? std::optional(value) : std::nullopt; };
        rows.emplace_back()
            .add("run", run)
            .add("crate", crate)
            .add("laser_pulses", measured.pulses)
            .add("corrected", isKnown)
            .add("depth_percent", ifKnown(100 * sag.meanDepth()))
            .add("depth_err_percent", ifKnown(100 * measured.depthError))
            .add("recovery_us", ifKnown(sag.recovery * sampleNs / 1000))
            .add("recovery_err_us", ifKnown(measured.recoveryError * sampleNs / 1000));
    }
    return rows;
}

/// Reads a histogram, and notes in the report where the errors of its bins come from.
std::vector<precession::Bin> readWithErrors(const std::filesystem::path& path, const precession::FitOptions& how,
                                            Report& report) {
    auto [bins, errorColumn] = db::readHistogram(path);
    if (!errorColumn.empty()) {
        report.add("errors_from", "column " + errorColumn);
    } else if (const std::optional<double> dispersion = precession::adoptScatter(bins, how)) {
        report.add("errors_from", "scatter").add("dispersion", *dispersion);
    } else {
        report.add("errors_from", "poisson");
    }
    return bins;
}

/// Each method succeeds or fails on its own.
class Fitter {
public:
    Fitter(const FitRequest& request, const precession::FitOptions& how, Report& report)
        : request_(request), how_(how), report_(report) {}

    void fit(std::string_view method, const std::function<std::vector<precession::Bin>()>& histogram,
             std::span<const precession::EnergyBin> energies = {}) {
        try {
            fitAndReport(method, histogram(), energies);
            anySucceeded_ = true;
        } catch (const precession::FitError& error) {
            failures_.push_back(fmt::format("{}: {}", method, error.what()));
        }
    }

    /// Notes what the spectra lack, for the report and the HTML pages. A damaged file makes the fit fail.
    void note(const Spectra& spectra) {
        leftOut_ = spectra.leftOut;
        isWhole_ = spectra.cuts.empty();
        report_.add("truncated", !spectra.cuts.empty())
            .add("fills_damaged", spectra.damagedFills)
            .add("left_out", leftOut_);
        for (const std::string& cut : spectra.cuts) {
            failures_.push_back("a run is not whole: " + cut);
        }
    }

    Report finish() {
        if (!failures_.empty()) {
            const std::string message =
                fmt::format("{}: {}", fmt::join(request_.inputs, ", "), fmt::join(failures_, "; "));
            if (!anySucceeded_ && isWhole_) {
                throw precession::FitError(message);
            }
            report_.fail(message).add("error", message);
        }
        return report_;
    }

private:
    void fitAndReport(std::string_view method, std::span<const precession::Bin> bins,
                      std::span<const precession::EnergyBin> energies) {
        precession::Fit fit = precession::fitHistogram(bins, how_);
        const auto& phrase = request_.blindingPhrase;
        const auto offsetPpm = phrase ? std::optional(precession::blindingOffsetPpm(*phrase)) : std::nullopt;
        const auto scan = request_.out.empty() ? std::vector<precession::StartScanPoint>()
                                               : precession::scanStart(bins, how_, fit);
        const double errorScale = fit.pValue < kPoorFit ? std::sqrt(fit.chi2 / static_cast<double>(fit.ndf)) : 1;
        fit.rPpm.error *= errorScale;
        if (!request_.out.empty()) {
            db::writeFitReport(request_.out, request_.existing,
                               {method, fit, scan, energies, offsetPpm, leftOut_});
        }
        if (errorScale > 1) {
            logWarning(fmt::format(
                "{}: chi2 is {:.0f} for {} degrees of freedom: the model does not describe these data, so R's "
                "error is scaled by {:.3g}. --out writes the residuals and their spectrum",
                method, fit.chi2, fit.ndf, errorScale));
        }
        fit.rPpm.value += offsetPpm.value_or(0);
        describeFit(fit, method, report_);
        report_.add(fmt::format("{}/r_err_scale", method), errorScale);
    }

    const FitRequest& request_;
    precession::FitOptions how_;
    Report& report_;
    bool anySucceeded_ = false;
    bool isWhole_ = true;
    std::vector<std::string> failures_;
    std::vector<std::string> leftOut_;
};

}  // namespace

Report fitPrecession(const FitRequest& request, const Settings& settings, const std::filesystem::path& database) {
    std::vector<std::filesystem::path> files;
    for (const std::string& input : request.inputs) {
        if (!db::midas::isMidasFile(files.emplace_back(db::findRunFile(input, database))) &&
            request.inputs.size() > 1) {
            throw InputError(input + ": is not a run, and only runs can be joined");
        }
    }
    Report report;
    report.add("files", std::vector<std::string>(files.begin(), files.end()))
        .add("blinded", request.blindingPhrase.has_value());
    Fitter fitter(request, settings.fit, report);
    if (!db::midas::isMidasFile(files.front())) {
        fitter.fit("t_method", [&] { return readWithErrors(files.front(), settings.fit, report); });
        return fitter.finish();
    }
    const Spectra spectra = readSpectra(files, settings, database);
    report.add("fills", spectra.fills);
    if (!spectra.sags.empty()) {
        report.addRows("sag", describeSags(spectra.sags));
    }
    fitter.note(spectra);
    if (spectra.t) {
        const precession::TSpectrum& t = *spectra.t;
        report.add("positrons", t.hits());
        fitter.fit("t_method", [&] { return t.bins(settings.tMethod.pileup); }, t.energies());
    }
    fitter.fit("q_method", [&] { return spectra.q.bins(settings.fit); });
    return fitter.finish();
}

}  // namespace beambench::bench
