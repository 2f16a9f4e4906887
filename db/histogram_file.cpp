#include "db/histogram_file.hpp"

#include <algorithm>
#include <cmath>

#include "db/io/csv_writer.hpp"
#include "db/table.hpp"

namespace beambench::db {

std::vector<precession::Bin> readHistogram(const std::filesystem::path& path) {
    const Table table(path, {"t_us", "counts"});
    std::vector<std::pair<precession::Bin, std::size_t>> rows;
    rows.reserve(table.rows());
    for (std::size_t row = 0; row < table.rows(); ++row) {
        rows.push_back({{table.number(row, 0), table.number(row, 1)}, row});
    }
    std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.first.us; });

    std::vector<double> steps;
    for (std::size_t i = 1; i < rows.size(); ++i) {
        steps.push_back(rows[i].first.us - rows[i - 1].first.us);
    }
    std::vector<double> sorted = steps;
    std::ranges::sort(sorted);
    // Times that were rounded to a few digits still pass. A missing row does not, since it may stand for an empty
    // bin.
    for (std::size_t i = 0; i < steps.size(); ++i) {
        if (const double usual = sorted[sorted.size() / 2]; steps[i] <= 0.8 * usual || steps[i] >= 1.2 * usual) {
            table.fail(rows[i + 1].second,
                       fmt::format("this bin is {:.4g} us after the one before it, and most are {:.4g} us "
                                   "apart: list each bin once, empty ones too",
                                   steps[i], usual));
        }
    }
    std::vector<precession::Bin> bins;
    std::ranges::transform(rows, std::back_inserter(bins), [](const auto& row) { return row.first; });
    return bins;
}

void writeHistogram(const std::filesystem::path& path, Existing existing, std::span<const precession::Bin> bins) {
    CsvWriter csv(path, existing, "t_us,counts");
    for (const precession::Bin& bin : bins) {
        csv.row(fmt::format("{:.10g}", bin.us), bin.counts);
    }
    csv.flush();
}

void writeFitTables(const std::filesystem::path& folder, std::string_view method, Existing existing,
                    const precession::Fit& fit, std::span<const precession::StartScanPoint> scan,
                    double offsetPpm) {
    CsvWriter residuals(folder / fmt::format("{}_residuals.csv", method), existing, "t_us,counts,expected,pull");
    CsvWriter spectrum(folder / fmt::format("{}_spectrum.csv", method), existing, "f_mhz,power");
    CsvWriter starts(folder / fmt::format("{}_start_scan.csv", method), existing,
                     "start_us,r_ppm,r_err_ppm,allowed_drift_ppm,chi2,ndf");
    for (const precession::Residual& bin : fit.residuals) {
        residuals.row(bin.us, bin.counts, bin.expected, (bin.counts - bin.expected) / std::sqrt(bin.variance));
    }
    for (const precession::SpectrumPoint& point : precession::residualSpectrum(fit)) {
        spectrum.row(point.mhz, point.power);
    }
    for (const precession::StartScanPoint& point : scan) {
        starts.row(point.startUs, point.rPpm.value + offsetPpm, point.rPpm.error, point.allowedDriftPpm,
                   point.chi2, point.ndf);
    }
    residuals.flush();
    spectrum.flush();
    starts.flush();
}

}  // namespace beambench::db
