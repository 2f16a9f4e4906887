#include "db/regression_log.hpp"

#include <cmath>

#include "db/io/csv_writer.hpp"
#include "db/table.hpp"
#include "db/utc.hpp"

namespace beambench::db {

void logRegression(Database& database, const std::string& version, std::string_view outcome,
                   std::span<const RegressionValue> values) {
    const std::string now = utcNow();
    database.connection().transact([&] {
        for (const RegressionValue& v : values) {
            database.connection().query(
                "INSERT INTO regressions (time, version, scenario, backend, device, outcome, quantity, value) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                {now, version, v.scenario, v.backend, v.device, std::string(outcome), v.quantity, v.value});
        }
    });
}

std::vector<LoggedRegression> regressionHistory(Database& database, const std::string& scenario) {
    std::vector<LoggedRegression> history;
    database.connection().forEachRow(
        "SELECT time, version, outcome, scenario, backend, device, quantity, value FROM regressions "
        "WHERE ?1 IN ('', scenario) ORDER BY rowid",
        {scenario}, [&](const sql::Row& row) {
            const auto text = [&](std::size_t column) { return std::get<std::string>(row[column]); };
            const double* value = std::get_if<double>(&row[7]);
            history.push_back({text(0),
                               text(1),
                               text(2),
                               {text(3), text(4), text(5), text(6), value != nullptr ? *value : NAN}});
        });
    return history;
}

std::vector<RegressionValue> readBaseline(const std::filesystem::path& path) {
    const Table table(path, {"scenario", "backend", "device", "quantity", "value"});
    std::vector<RegressionValue> values;

    for (std::size_t row = 0; row < table.rows(); ++row) {
        values.push_back({table.text(row, 0), table.text(row, 1), table.text(row, 2), table.text(row, 3),
                          table.number(row, 4)});
    }
    return values;
}

void writeBaseline(const std::filesystem::path& path, std::span<const RegressionValue> values) {
    CsvWriter csv(path, Existing::Update, "scenario,backend,device,quantity,value");
    for (const RegressionValue& v : values) {
        if (std::isfinite(v.value)) {
            csv.row(v.scenario, v.backend, v.device, v.quantity, v.value);
        }
    }
    csv.commit();
}

}  // namespace beambench::db
