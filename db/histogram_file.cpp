#include "db/histogram_file.hpp"

#include <algorithm>
#include <cmath>

#include "db/column_words.hpp"
#include "db/io/csv_writer.hpp"
#include "db/table.hpp"
#include "engine/precession/bin_errors.hpp"

namespace beambench::db {

namespace {

struct ErrorColumn {
    enum class Kind : std::uint8_t { Error, Variance, Dispersion };

    std::string name;
    Kind kind = Kind::Error;
};

std::optional<ErrorColumn> errorColumnOf(const TableReader& table) {
    constexpr std::string_view kAboutCounts =
        "counts count content entries value n y bin stat statistical of on abs";
    std::vector<ErrorColumn> found;
    for (const std::string& name : table.header()) {
        if (isMadeOf(name,
                     {"err errs error errors e ey dy dn sigma unc uncert uncertainty uncertainties std stddev "
                      "stdev sd"},
                     kAboutCounts)) {
            found.push_back({name, ErrorColumn::Kind::Error});
        } else if (isMadeOf(name, {"var variance variances sumw2"}, kAboutCounts)) {
            found.push_back({name, ErrorColumn::Kind::Variance});
        } else if (isMadeOf(name, {"dispersion"}, "")) {
            found.push_back({name, ErrorColumn::Kind::Dispersion});
        }
    }
    if (found.size() > 1) {
        table.text().stream().file().fail(
            fmt::format("the columns '{}' and '{}' could both give the bins' errors: remove one", found[0].name,
                        found[1].name));
    }
    return found.empty() ? std::nullopt : std::optional(found.front());
}

precession::Bin binOf(const Table& table, std::size_t row, const std::optional<ErrorColumn>& errors) {
    precession::Bin bin{table.number(row, 0), table.number(row, 1)};
    if (!errors) {
        if (bin.counts < 0) {
            table.fail(row, "counts below 0 are no Poisson counts: give each bin's error in a column named error");
        }
    } else if (errors->kind == ErrorColumn::Kind::Dispersion) {
        bin.dispersion = table.text(row, 2).empty() ? 1 : table.number(row, 2);
        if (bin.dispersion <= 0) {
            table.fail(row, "dispersion, a bin's variance over its expected counts, must be above 0");
        }
    } else {
        const double given = table.number(row, 2);
        if (given < 0 || (given == 0 && bin.counts != 0)) {
            table.fail(row, fmt::format("{} must be above 0, or 0 for an empty bin", errors->name));
        }
        bin.variance = errors->kind == ErrorColumn::Kind::Error ? given * given : given;
    }
    return bin;
}

}  // namespace

HistogramFile readHistogram(const std::filesystem::path& path) {
    const std::vector<std::string> required{"t_us", "counts"};
    const std::optional<ErrorColumn> errors = errorColumnOf(TableReader(path, required));
    const Table table(path, required, errors ? std::vector{errors->name} : std::vector<std::string>());
    std::vector<std::pair<precession::Bin, std::size_t>> rows;
    rows.reserve(table.rows());
    for (std::size_t row = 0; row < table.rows(); ++row) {
        rows.emplace_back(binOf(table, row, errors), row);
    }
    std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.first.us; });

    std::vector<double> steps;
    for (std::size_t i = 1; i < rows.size(); ++i) {
        steps.push_back(rows[i].first.us - rows[i - 1].first.us);
    }
    std::vector<double> sorted = steps;
    std::ranges::sort(sorted);
    // Times that were rounded to a few digits are accepted. A missing row is refused, since it may stand for an
    // empty bin.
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
    if (errors && errors->kind != ErrorColumn::Kind::Dispersion) {
        precession::adoptVariances(bins);
    }
    return {bins, errors ? errors->name : ""};
}

void writeHistogram(const std::filesystem::path& path, Existing existing, std::span<const precession::Bin> bins) {
    CsvWriter csv(path, existing, "t_us,counts,dispersion");
    for (const precession::Bin& bin : bins) {
        csv.row(std::round(bin.us * 1e7) / 1e7, bin.counts, static_cast<float>(bin.dispersion));
    }
    csv.commit();
}

}  // namespace beambench::db
