#include "bench/analysis/run_export.hpp"

#include <fmt/format.h>

#include "beambench/names.hpp"
#include "bench/analysis/run_histograms.hpp"
#include "bench/analysis/stored_peaks.hpp"
#include "bench/peaks/peak_table.hpp"
#include "bench/report/python_parts.hpp"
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

std::vector<Histogram> histogramsToExport(const db::RunReader& run, const std::filesystem::path& firstFile,
                                          const Settings& settings, const std::filesystem::path& database) {
    try {
        return run.header() ? fillHistograms({.choice = {{firstFile}}}, settings, database).histograms
                            : std::vector<Histogram>();
    } catch (const InputError& error) {
        logWarning(fmt::format("the export has no histograms: {}", error.what()));
        return {};
    }
}

void exportToRoot(const ExportRequest& request, RunToExport& run, const Settings& settings,
                  const std::filesystem::path& database, const std::function<void()>& meanwhile, Report& report) {
    constexpr std::size_t kRowsInPiece = 250'000;
    const std::filesystem::path firstFile = std::filesystem::absolute(run.reader.file().path());
    db::OutputFile out(request.out, request.existing);
    const std::unique_ptr<RootFile> file = pythonParts(kRootWriter).createRootFile(out.draft());
    if (const std::optional<db::RunHeader> header = run.refitted ? run.refitted : run.reader.header()) {
        file->addText("header", db::toJson(*header, 0, std::nullopt));
    }
    std::map<std::string, std::size_t> rows;
    db::TablePieces pieces(run.reader, std::vector(request.table.empty() ? 0 : 1, request.table), run.rework,
                           kRowsInPiece);
    while (std::optional<db::TablePiece> piece = pieces.next(meanwhile)) {
        rows[piece->table] += piece->rows;
        file->extend(std::move(*piece));
    }
    for (const auto& [table, count] : rows) {
        report.add("rows/" + table, count);
    }
    if (request.table.empty()) {
        std::vector<std::string> leftOut;
        for (const db::TableForm& form : db::exportTables()) {
            leftOut.insert(leftOut.end(), form.hasWaveforms ? 1 : 0, std::string(form.name));
        }
        // Histograms are always of a whole run.
        const std::vector<Histogram> histograms =
            request.single ? std::vector<Histogram>()
                           : histogramsToExport(run.reader, firstFile, settings, database);
        std::ranges::for_each(histograms, [&](const Histogram& own) { file->add(own); });
        report.add("tables_left_out", leftOut).add("histograms", histograms.size());
    }
    file->close();
    out.commit();
}

}  // namespace

RunToExport::RunToExport(const ExportRequest& request, const Settings& settings,
                         const std::filesystem::path& database)
    : reader(db::findRunFile(request.run, database), !request.single) {
    if (!request.bankSet.empty()) {
        requireBankSet(reader.file().path(), request);
        reader.bankSets().choose(request.bankSet.front());
    }
    const std::optional<db::RunHeader>& header = reader.header();
    if (asksForRefit(settings.calib, settings.pulses) || (header && hasInFillLaser(*header))) {
        const Reconstructor refit = reconstructorFor(StoredRun(reader.file().path()), settings, database);
        refitted = refit.header;
        rework.reconstruct = refit.reconstruct;
    }
    if (header && (request.table.empty() || sameName(request.table, kPeakTable)) &&
        !StoredPeaks::areAsStored(*header, settings)) {
        rework.makeTable = StoredPeaks(StoredRun(reader.file().path()), settings).makeTable;
    }
}

Report exportRun(const ExportRequest& request, const Settings& settings, const std::filesystem::path& database,
                 const std::function<void()>& meanwhile) {
    const std::filesystem::path out = request.out;
    const bool hdf5 = out.extension() == ".h5" || out.extension() == ".hdf5";
    const bool root = sameName(out.extension().string(), ".root");
    if (root) {
        std::ignore = pythonParts(kRootWriter);
    } else if (hdf5 != request.table.empty()) {
        throw InputError(
            "export writes a whole run to a FILE.h5 or a FILE.root, or one --table to a CSV file or a FILE.root");
    }

    RunToExport source(request, settings, database);
    db::RunReader& run = source.reader;
    Report report;
    report.add("file", request.out);
    if (root) {
        exportToRoot(request, source, settings, database, meanwhile, report);
    } else if (hdf5) {
        report.add("fills", db::exportHdf5(run, out, request.existing, source.rework, source.refitted));
    } else {
        std::string name = request.table;
        std::ranges::transform(name, name.begin(), smallLetter);
        report.add("table", name);
        report.add("rows", db::exportTable(run, request.table, out, request.existing, source.rework));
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
