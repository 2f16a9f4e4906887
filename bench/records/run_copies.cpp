#include "bench/records/run_copies.hpp"

#include <fmt/format.h>

#include <random>
#include <set>

#include "bench/support/plural.hpp"
#include "db/midas/run_files.hpp"
#include "db/sqlite/file_catalogue.hpp"
#include "db/sqlite/procedure_log.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::bench {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMissing = "is missing";

/// The files that are not as the catalogue says.
class Faults {
public:
    void add(std::optional<std::int64_t> run, const fs::path& file, const std::string& fault) {
        if (!fault.empty()) {
            table_.rows.push_back({cellOf(run), file.string(), fault});
            first_ = first_.empty() ? fmt::format("{} {}", file.string(), fault) : first_;
        }
    }

    Report finish(Report report) const {
        if (const std::size_t all = table_.rows.size(); all > 0) {
            const std::string error = all == 1 ? first_
                                               : fmt::format("{}, and {} faulty", first_,
                                                             counted(all - 1, "more file is", "more files are"));
            report.add("error", error).fail(error);
        }
        return report.addTable("faults", table_);
    }

private:
    Table table_{{"run", "file", "fault"}};
    std::string first_;
};

/// Empty if the two agree.
std::string describeChange(const db::Checksum& wanted, const db::Checksum& found) {
    if (found.bytes != wanted.bytes) {
        return fmt::format("has {} bytes, and should have {}", found.bytes, wanted.bytes);
    }
    return found == wanted ? "" : "has changed since it was written: its checksum differs";
}

/// Empty if the file is sound. One without a checksum is read event by event.
std::string faultOf(const db::CataloguedFile& file, bool hasEnded) {
    if (file.found.empty()) {
        return kMissing;
    }
    try {
        if (file.checksum) {
            db::InputFile input(file.found);
            return describeChange(*file.checksum, checksumOf(input));
        }
        if (!file.subrun || !hasEnded) {
            return "";
        }
        db::RunReader reader(file.found, false);
        while (reader.next()) {
        }
        return reader.cut().empty() ? "" : "is not whole: " + reader.cut();
    } catch (const InputError& error) {
        return fmt::format("cannot be read: {}", error.what());
    }
}

std::set<std::uint32_t> chosenRuns(const std::vector<std::string>& choices, db::Database& database) {
    const std::vector<std::uint32_t> all = db::FileCatalogue(database).runs();
    std::set<std::uint32_t> chosen;
    for (const std::string& choice : choices) {
        const std::size_t dash = choice.find('-');
        const auto first = wire::parseNumber<std::uint32_t>(choice.substr(0, dash));
        const auto last =
            dash == std::string::npos ? first : wire::parseNumber<std::uint32_t>(choice.substr(dash + 1));
        if (!first || !last) {
            throw InputError(fmt::format("'{}' is neither a run's number nor a range such as 7-12", choice));
        }
        const auto isChosen = [&](std::uint32_t run) { return run >= *first && run <= *last; };
        if (std::ranges::none_of(all, isChosen)) {
            throw InputError(fmt::format("{}: has no run {}", database.connection().path().string(), choice));
        }
        std::ranges::copy_if(all, std::inserter(chosen, chosen.end()), isChosen);
    }
    // A scan is of no use without the runs of its points.
    for (const std::uint32_t run : std::set(chosen)) {
        std::ranges::copy(db::ProcedureLog(database).runsOfScans(run), std::inserter(chosen, chosen.end()));
    }
    return choices.empty() ? std::set(all.begin(), all.end()) : chosen;
}

fs::path draftOf(const fs::path& path) {
    return fmt::format("{}.{:08x}.draft", path.string(), std::random_device()());
}

/// Fills one folder. The database that it is given is a private copy, which it makes fit that folder.
class Copier {
public:
    Copier(fs::path folder, db::Database& copy) : folder_(std::move(folder)), catalogue_(copy) {
        catalogue_.becomeCopy();
    }

    /// Takes over the files that the copy in the folder has already.
    void inherit(db::Database& earlier) {
        db::FileCatalogue own(earlier);
        for (const std::uint32_t run : own.runs()) {
            for (const db::CataloguedFile& file : own.filesOf(run)) {
                if (file.stored.is_relative()) {
                    catalogue_.keep(file);
                    inherited_.insert(file.stored);
                }
            }
        }
    }

    void add(db::CataloguedFile file, bool hasEnded) {
        const fs::path source = file.found;
        if (source.empty()) {
            faults_.add(file.run, file.stored, kMissing);
            return;
        }
        file.stored = "runs" / source.filename();
        // Without a checksum, only the file's own events can show that it must not replace an earlier copy.
        if (const std::string fault = file.checksum ? "" : faultOf(file, hasEnded); !fault.empty()) {
            faults_.add(file.run, source, fault);
            if (inherited_.contains(file.stored)) {
                return;
            }
        }
        const db::Checksum copied = copy(source, file);
        if (file.checksum) {
            faults_.add(file.run, source, describeChange(*file.checksum, copied));
        }
        file.checksum = file.checksum.value_or(copied);
        catalogue_.keep(file);
        ++files_;
    }

    [[nodiscard]] Report finish(Report report) const {
        return faults_.finish(report.add("files", files_).add("bytes_copied", bytes_));
    }

private:
    /// Returns the checksum of what the folder then has.
    db::Checksum copy(const fs::path& source, const db::CataloguedFile& file) {
        const fs::path target = folder_ / file.stored;
        db::InputFile input(source);
        if (fs::exists(target)) {
            db::InputFile there(target);
            db::Checksum kept = checksumOf(there);
            // A sound copy stays, even if the original has been damaged since.
            if (kept == (file.checksum ? *file.checksum : checksumOf(input))) {
                return kept;
            }
            // An interrupted copy leaves files that its database does not list, but they show their run.
            if (!inherited_.contains(file.stored) && !(file.subrun && isSameRun(source, target))) {
                throw InputError(target.string() + ": is another file of the same name, and is never overwritten");
            }
        }
        const db::TemporaryPath draft(draftOf(target));
        db::WritableFile output(draft.path());
        db::Checksum sum = checksumOf(input, [&](std::span<const std::byte> piece) { output.write(piece); });
        output.sync();
        fs::rename(draft.path(), target);
        bytes_ += sum.bytes;
        return sum;
    }

    static bool isSameRun(const fs::path& a, const fs::path& b) {
        return db::withoutLaterSubruns({a, b}).size() == 1;
    }

    fs::path folder_;
    db::FileCatalogue catalogue_;
    std::set<fs::path> inherited_;
    Faults faults_;
    std::uint64_t files_ = 0;
    std::uint64_t bytes_ = 0;
};

}  // namespace

Report copyRuns(const std::vector<std::string>& runs, const fs::path& folder, db::Database& database) {
    const fs::path target = folder / kCopiedDatabase;
    std::set<std::uint32_t> chosen = chosenRuns(runs, database);
    if (std::error_code absent; fs::equivalent(target, database.connection().path(), absent)) {
        throw InputError(folder.string() + ": is the bench's own folder: choose another");
    }
    db::requireWritableFolder(folder);
    // The database is copied before the files, so a run that it records as ended has all of them.
    const db::TemporaryFolder scratch;
    database.connection().copyTo(scratch.path() / kCopiedDatabase);
    db::Database copy(scratch.path() / kCopiedDatabase);
    Copier copier(folder, copy);
    const auto requireNothingLost = [&](db::Database& earlier) {
        if (const std::string lost = db::FileCatalogue(earlier).recordsMissingFrom(copy); !lost.empty()) {
            throw InputError(fmt::format(
                "{}: has {} that this bench does not have, and is never overwritten: choose another folder",
                target.string(), lost));
        }
    };
    if (fs::exists(target)) {
        db::Database earlier(target);
        requireNothingLost(earlier);
        copier.inherit(earlier);
        // What was copied in the middle of a run is always completed.
        std::ranges::copy_if(db::FileCatalogue(earlier).runs(), std::inserter(chosen, chosen.end()),
                             [&](std::uint32_t run) { return !db::FileCatalogue(earlier).hasEnded(run); });
    }
    std::vector<std::int64_t> unfinished;
    for (const std::uint32_t run : chosen) {
        const bool ended = db::FileCatalogue(copy).hasEnded(run);
        if (!ended) {
            unfinished.push_back(run);
        }
        for (const db::CataloguedFile& file : db::FileCatalogue(database).filesOf(run)) {
            copier.add(file, ended);
        }
    }
    // Somebody may have worked with the earlier copy meanwhile.
    if (fs::exists(target)) {
        db::Database earlier(target);
        requireNothingLost(earlier);
    }
    copy.connection().copyTo(target);
    Report report;
    report.add("database", target.string()).add("runs", std::vector<std::int64_t>(chosen.begin(), chosen.end()));
    return copier.finish(report.add("unfinished_runs", unfinished));
}

Report verifyRuns(const fs::path& database) {
    if (const fs::path file = database.empty() ? db::Database::defaultPath() : database;
        !fs::is_regular_file(file)) {
        throw InputError(file.string() + ": is not there, so there is nothing to verify the files against");
    }
    db::Database opened(database);
    db::FileCatalogue catalogue(opened);
    Faults faults;
    Report report;
    report.add("database", opened.connection().path().string());
    if (const std::string damage = catalogue.damage(); !damage.empty()) {
        faults.add(std::nullopt, opened.connection().path(), "is damaged: " + damage);
        return faults.finish(report);
    }
    const std::vector<std::uint32_t> runs = catalogue.runs();
    std::uint64_t files = 0;
    std::uint64_t withoutChecksum = 0;
    for (const std::uint32_t run : runs) {
        for (const db::CataloguedFile& file : catalogue.filesOf(run)) {
            const fs::path name =
                file.found.empty() ? opened.connection().path().parent_path() / file.stored : file.found;
            faults.add(run, name, faultOf(file, catalogue.hasEnded(run)));
            ++files;
            withoutChecksum += file.checksum ? 0U : 1U;
        }
    }
    return faults.finish(
        report.add("runs", runs.size()).add("files", files).add("files_without_checksum", withoutChecksum));
}

}  // namespace beambench::bench
