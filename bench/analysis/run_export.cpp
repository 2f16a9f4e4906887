#include "bench/analysis/run_export.hpp"

#include <fmt/format.h>

#include "beambench/names.hpp"
#include "bench/analysis/stored_peaks.hpp"
#include "bench/peaks/peak_table.hpp"
#include "bench/support/log.hpp"
#include "db/export/hdf5_export.hpp"
#include "db/sqlite/catalogue.hpp"

namespace beambench::bench {
namespace {

/// Says which set of banks an export has taken, and names the run's other sets.
void describeBankSets(const db::RunReader& run, Report& report) {
    const db::BankSets& sets = run.bankSets();
    std::vector<std::string> others;
    for (const char prefix : sets.found()) {
        if (prefix != sets.chosen()) {
            others.emplace_back(1, prefix);
        }
    }
    if (!others.empty() || sets.chosen() != db::kMainBankSet) {
        report.add("bank_set", std::string(1, sets.chosen())).add("bank_sets_left_out", others);
    }
    if (!others.empty()) {
        logWarning(fmt::format(
            "{}: the export has the set of banks {}, and leaves out {}. Export each of those with --bank-set",
            run.file().path().string(), sets.chosen(), fmt::join(others, ", ")));
    }
}

/// Looks ahead for the set, so that a mistyped prefix leaves no empty export behind.
void requireBankSet(const std::filesystem::path& file, const ExportRequest& request) {
    if (request.bankSet.size() != 1) {
        throw InputError("--bank-set takes the first character of the banks' names, such as T for TP01 and TS01");
    }
    db::RunReader run(file, !request.single);
    db::BankSets& sets = run.bankSets();
    sets.choose(request.bankSet.front());
    while (!sets.found().contains(sets.chosen())) {
        const auto event = run.next();
        if (!event) {
            run.file().fail(fmt::format("has no set of banks {}{}{}", request.bankSet,
                                        sets.found().empty() ? "" : ", but only ", fmt::join(sets.found(), ", ")));
        }
        sets.note(run.file(), *event);
    }
}

}  // namespace

Report exportRun(const ExportRequest& request, const Settings& settings, const std::filesystem::path& database) {
    const std::filesystem::path out = request.out;
    const bool hdf5 = out.extension() == ".h5" || out.extension() == ".hdf5";
    if (hdf5 != request.table.empty()) {
        throw InputError("export writes a whole run to a FILE.h5, or one --table to a CSV file");
    }

    db::RunReader run(db::findRunFile(request.run, database), !request.single);
    if (!request.bankSet.empty()) {
        requireBankSet(run.file().path(), request);
        run.bankSets().choose(request.bankSet.front());
    }
    std::optional<db::RunHeader> refitted;
    db::Rework rework;
    if (asksForRefit(settings.calib, settings.pulses)) {
        const Reconstructor refit = reconstructorFor(StoredRun(run.file().path()), settings, database);
        refitted = refit.header;
        rework.reconstruct = refit.reconstruct;
    }
    if (const std::optional<db::RunHeader>& header = run.header();
        header && (hdf5 || sameName(request.table, kPeakTable)) && !StoredPeaks::areAsStored(*header, settings)) {
        rework.makeTable = StoredPeaks(StoredRun(run.file().path()), settings).makeTable;
    }
    Report report;
    report.add("file", request.out);
    if (hdf5) {
        report.add("fills", db::exportHdf5(run, out, request.existing, rework, refitted));
    } else {
        std::string name = request.table;
        std::ranges::transform(name, name.begin(), smallLetter);
        report.add("table", name).add("rows", db::exportTable(run, request.table, out, request.existing, rework));
    }
    describeBankSets(run, report);
    if (!run.cut().empty()) {
        const std::string message = "the run is not whole, so neither is its export: " + run.cut();
        report.fail(message).add("error", message);
    }
    report.add("truncated", !run.cut().empty());
    return report;
}

}  // namespace beambench::bench
