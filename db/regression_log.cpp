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
