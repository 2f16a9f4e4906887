#include "db/histogram_file.hpp"

#include <algorithm>
#include <cmath>

#include "db/io/csv_writer.hpp"
#include "db/table.hpp"

namespace beambench::db {

std::vector<precession::Bin> readHistogram(const std::filesystem::path& path) {
    const Table table(path, {"t_us", "counts"}, {"dispersion"});
    std::vector<std::pair<precession::Bin, std::size_t>> rows;
    rows.reserve(table.rows());
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const double dispersion = table.text(row, 2).empty() ? 1 : table.number(row, 2);
        if (dispersion <= 0) {
            table.fail(row, "dispersion, a bin's variance over its expected counts, must be above 0");
        }
        rows.push_back({{table.number(row, 0), table.number(row, 1), 0, dispersion}, row});
    }
    std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.first.us; });

    std::vector<double> steps;
    for (std::size_t i = 1; i < rows.size(); ++i) {
        steps.push_back(rows[i].first.us - rows[i - 1].first.us);
    }
    std::vector<double> sorted = steps;
    std::ranges::sort(sorted);
    // Times rounded to a few digits still pass. A missing row does not: it may stand for an empty bin.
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
    CsvWriter csv(path, existing, "t_us,counts,dispersion");
    for (const precession::Bin& bin : bins) {
        csv.row(std::round(bin.us * 1e7) / 1e7, bin.counts, static_cast<float>(bin.dispersion));
    }
    csv.commit();
}

}  // namespace beambench::db
