#include "bench/analysis/run_export.hpp"

#include "beambench/names.hpp"
#include "bench/analysis/stored_run.hpp"
#include "db/export/hdf5_export.hpp"
#include "db/sqlite/catalogue.hpp"

namespace beambench::bench {

Report exportRun(const ExportRequest& request, const Settings& settings, const std::filesystem::path& database) {
    const std::filesystem::path out = request.out;
    const bool hdf5 = out.extension() == ".h5" || out.extension() == ".hdf5";
    if (hdf5 != request.table.empty()) {
        throw InputError("export writes a whole run to a FILE.h5, or one --table to a CSV file");
    }

    db::RunReader run(db::findRunFile(request.run, database), !request.single);
    std::optional<db::RunHeader> refitted;
    db::Reconstruct reconstruct;
    if (asksForRefit(settings.calib, settings.pulses)) {
        const Reconstructor refit = reconstructorFor(StoredRun(run.file().path()), settings, database);
        refitted = refit.header;
        reconstruct = refit.reconstruct;
    }
    Report report;
    report.add("file", request.out);
    if (hdf5) {
        report.add("fills", db::exportHdf5(run, out, request.existing, reconstruct, refitted));
    } else {
        std::string name = request.table;
        std::ranges::transform(name, name.begin(), smallLetter);
        report.add("table", name)
            .add("rows", db::exportTable(run, request.table, out, request.existing, reconstruct));
    }
    if (!run.cut().empty()) {
        const std::string message = "the run is not whole, so neither is its export: " + run.cut();
        report.fail(message).add("error", message);
    }
    report.add("truncated", !run.cut().empty());
    return report;
}

}  // namespace beambench::bench
