#include "db/report/fit_report.hpp"

#include <cmath>

#include "db/io/csv_writer.hpp"
#include "db/report/page.hpp"

namespace beambench::db {
namespace {

using Style = Series::Style;

class Writer {
public:
    Writer(const std::filesystem::path& folder, Existing existing, const FitReport& report)
        : folder_(folder),
          existing_(existing),
          report_(report),
          page_(report.method == "t_method" ? "T-method" : "Q-method") {}

    void write() {
        const precession::Fit& fit = report_.fit;
        page_.addText(
            fmt::format("R = {:.1f} ± {:.1f} ppm{}. Chi2 is {:.0f} for {} degrees of freedom (p = {:.2g}).",
                        blinded(fit.rPpm.value), fit.rPpm.error, report_.blindingPpm ? ", blinded" : "", fit.chi2,
                        fit.ndf, fit.pValue));
        for (const std::string& sentence : report_.leftOut) {
            page_.addText("The fit lacks data: " + sentence);
        }
        addResiduals();
        addSpectrum();
        addScan();
        if (!report_.energies.empty()) {
            addEnergies();
        }
        page_.write(folder_ / fmt::format("{}.html", report_.method), existing_);
    }

private:
    [[nodiscard]] double blinded(double rPpm) const { return rPpm + report_.blindingPpm.value_or(0); }

    [[nodiscard]] CsvWriter open(std::string_view table, std::string_view header) const {
        return {folder_ / fmt::format("{}_{}.csv", report_.method, table), existing_, header};
    }

    void addResiduals() {
        constexpr double kShownUs = 120;
        CsvWriter csv = open("residuals", "t_us,counts,expected,pull");
        Series data{"data"};
        Series curve{"fit", Style::Line};
        Series pulls;
        for (const precession::Residual& bin : report_.fit.residuals) {
            pulls.points.push_back({bin.us, (bin.counts - bin.expected) / std::sqrt(bin.variance)});
            csv.row(bin.us, bin.counts, bin.expected, pulls.points.back().y);
            if (bin.us < pulls.points.front().x + kShownUs) {
                data.points.push_back({bin.us, bin.counts});
                curve.points.push_back({bin.us, bin.expected});
            }
        }
        csv.commit();
        page_.addPlot({.title = "The start of the fit",
                       .xLabel = "time (µs)",
                       .yLabel = report_.fit.constant ? "ADC counts" : "positrons",
                       .series = {data, curve},
                       .wide = true});
        page_.addPlot({.title = "Residuals",
                       .xLabel = "time (µs)",
                       .yLabel = "(data - fit) / error",
                       .series = {pulls},
                       .wide = true});
    }

    void addSpectrum() {
        CsvWriter csv = open("spectrum", "f_mhz,power");
        Series power{"", Style::Line};
        for (const precession::SpectrumPoint& point : precession::residualSpectrum(report_.fit)) {
            csv.row(point.mhz, point.power);
            power.points.push_back({point.mhz, point.power});
        }
        csv.commit();
        page_.addPlot({"Spectrum of the residuals", "frequency (MHz)", "chi2 that a wave would remove", {power}});
    }

    void addScan() {
        CsvWriter csv = open("start_scan", "start_us,r_ppm,r_err_ppm,allowed_drift_ppm,chi2,ndf");
        Series values{"R"};
        Series band{"allowed drift", Style::Dashes};
        for (const precession::StartScanPoint& point : report_.scan) {
            csv.row(point.startUs, blinded(point.rPpm.value), point.rPpm.error, point.allowedDriftPpm, point.chi2,
                    point.ndf);
            values.points.push_back({point.startUs, blinded(point.rPpm.value)});
            band.points.insert(band.points.begin(),
                               {point.startUs, values.points.front().y - point.allowedDriftPpm});
            band.points.push_back({point.startUs, values.points.front().y + point.allowedDriftPpm});
        }
        csv.commit();
        page_.addPlot({"Scan of the start time", "start (µs)", "R (ppm)", {values, band}});
    }

    void addEnergies() {
        CsvWriter csv = open("energies", "energy_mev,seen,corrected");
        Series seen{"seen"};
        Series corrected{"pile-up subtracted"};
        for (const precession::EnergyBin& bin : report_.energies) {
            csv.row(bin.mev, bin.seen, bin.corrected);
            seen.points.push_back({bin.mev, bin.seen});
            corrected.points.push_back({bin.mev, bin.corrected >= 1 ? bin.corrected : 0});
        }
        csv.commit();
        page_.addPlot({"Energies", "energy (MeV)", "positrons", {seen, corrected}, true});
    }

    const std::filesystem::path& folder_;
    Existing existing_;
    const FitReport& report_;
    Page page_;
};

}  // namespace

void writeFitReport(const std::filesystem::path& folder, Existing existing, const FitReport& report) {
    Writer(folder, existing, report).write();
}

}  // namespace beambench::db
