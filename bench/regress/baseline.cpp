#include "bench/regress/baseline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace beambench::bench {
namespace {

constexpr const char* kBaselineName = "baseline.csv";

/// The share by which a result may differ if its scenario gives no tolerance. Another device may round
/// differently.
constexpr double kShareOnSameDevice = 1e-6;
constexpr double kShareOnOtherDevice = 1e-3;

/// A rounding error changes with every compiler, so only its size is compared.
constexpr double kRoundingGrowth = 4;
constexpr double kLeastRoundingError = 1e-15;

bool isSpeed(std::string_view quantity) {
    return quantity.starts_with(kSpeedPrefix);
}

/// Empty if the value agrees with the baseline's.
std::string differenceOf(const Scenario& scenario, double now, const db::RegressionValue& then, bool sameDevice) {
    const std::string& quantity = then.quantity;
    if (isSpeed(quantity)) {
        return now >= (1 - scenario.slowdown) * then.value
                   ? ""
                   : fmt::format("{} is {:.3g}, more than {:g} % below the baseline's {:.3g}", quantity, now,
                                 100 * scenario.slowdown, then.value);
    }
    const auto expected = std::ranges::find(scenario.expectations, quantity, &Expectation::quantity);
    const std::optional<double> given =
        expected != scenario.expectations.end() ? expected->tolerance : std::nullopt;
    if (!given && (quantity == "mean_error" || quantity == "worst_error")) {
        return now <= kRoundingGrowth * std::max(then.value, kLeastRoundingError)
                   ? ""
                   : fmt::format("{} is {:.3g}, more than {:g} times the baseline's {:.3g}", quantity, now,
                                 kRoundingGrowth, then.value);
    }
    const double share = sameDevice ? kShareOnSameDevice : kShareOnOtherDevice;
    return std::abs(now - then.value) <= given.value_or(share * std::abs(then.value))
               ? ""
               : fmt::format("{} is {:.10g}, but {:.10g} in the baseline", quantity, now, then.value);
}

/// Gives the rows of this device if there are any, and else those of the first other device that has some.
std::vector<db::RegressionValue> rowsFor(const std::string& scenario, Backend backend, const std::string& device,
                                         std::span<const db::RegressionValue> baseline) {
    std::vector<db::RegressionValue> rows;
    std::ranges::copy_if(baseline, std::back_inserter(rows), [&](const db::RegressionValue& row) {
        return row.scenario == scenario && row.backend == backendName(backend);
    });
    const bool hasOwn = std::ranges::count(rows, device, &db::RegressionValue::device) != 0;
    const std::string chosen = hasOwn || rows.empty() ? device : rows.front().device;
    std::erase_if(rows, [&](const db::RegressionValue& row) { return row.device != chosen; });
    return rows;
}

}  // namespace

Comparison compareWithBaseline(const Scenario& scenario, Backend backend, const JobResult& result,
                               std::span<const db::RegressionValue> baseline) {
    const std::vector<db::RegressionValue> rows = rowsFor(scenario.name, backend, result.device, baseline);
    if (rows.empty()) {
        return {
            {"the scenario has no baseline on this backend: check its results, and add them with "
             "--save-baseline"}};
    }
    const bool sameDevice = rows.front().device == result.device;
    Comparison comparison;
    for (const db::RegressionValue& then : rows) {
        if (isSpeed(then.quantity) && !sameDevice) {
            continue;
        }
        const auto now = result.values.find(then.quantity);
        comparison.faults.push_back(
            now == result.values.end()
                ? fmt::format("{} is in the baseline, but no longer among the results", then.quantity)
                : differenceOf(scenario, now->second, then, sameDevice));
    }
    std::erase(comparison.faults, "");
    for (const auto& [quantity, value] : result.values) {
        if (std::ranges::count(rows, quantity, &db::RegressionValue::quantity) != 0 &&
            (sameDevice || !isSpeed(quantity))) {
            continue;
        }
        if (isSpeed(quantity)) {
            comparison.uncompared =
                fmt::format("the baseline has no {} for the device '{}': add it with --save-baseline", quantity,
                            result.device);
        } else if (std::isfinite(value)) {  // a baseline holds no other values
            comparison.faults.push_back(fmt::format("{} is {:.10g}, and the baseline has none", quantity, value));
        }
    }
    return comparison;
}

Baseline::Baseline(std::filesystem::path top, std::span<const std::filesystem::path> folders,
                   std::filesystem::path named)
    : top_(std::move(top)), named_(std::move(named)) {
    if (!named_.empty()) {
        read(named_, {});
        return;
    }
    for (const std::filesystem::path& folder : folders) {
        read(top_ / folder / kBaselineName, folder);
    }
}

void Baseline::read(const std::filesystem::path& file, const std::filesystem::path& folder) {
    // A link that leads nowhere is a baseline that cannot be read, not an absent one.
    if (!std::filesystem::exists(std::filesystem::symlink_status(file))) {
        return;
    }
    files_.push_back(file);
    for (db::RegressionValue& row : db::readBaseline(file)) {
        row.scenario = (folder / row.scenario).string();
        rows_.push_back(row);
    }
}

void Baseline::forget(const std::string& scenario, const std::string& backend) {
    std::erase_if(
        rows_, [&](const db::RegressionValue& row) { return row.scenario == scenario && row.backend == backend; });
}

void Baseline::save(std::span<const db::RegressionValue> fresh) {
    const auto key = [](const db::RegressionValue& v) { return std::tie(v.scenario, v.backend, v.device); };
    std::erase_if(rows_,
                  [&](const db::RegressionValue& old) { return std::ranges::count(fresh, key(old), key) != 0; });
    rows_.insert(rows_.end(), fresh.begin(), fresh.end());
    std::ranges::stable_sort(rows_, {}, key);

    std::map<std::filesystem::path, std::vector<db::RegressionValue>> byFile;
    for (db::RegressionValue row : rows_) {
        std::filesystem::path file = named_;
        if (file.empty()) {
            const std::filesystem::path name = row.scenario;
            file = top_ / name.parent_path() / kBaselineName;
            row.scenario = name.filename().string();
        }
        byFile[file].push_back(row);
    }
    for (const std::filesystem::path& file : std::exchange(files_, {})) {
        if (!byFile.contains(file)) {
            std::filesystem::remove(file);
        }
    }
    for (const auto& [file, rows] : byFile) {
        db::writeBaseline(file, rows);
        files_.push_back(file);
    }
}

}  // namespace beambench::bench
