#include "bench/control/answers.hpp"

#include <fmt/format.h>

#include "bench/analysis/energy_scale.hpp"
#include "bench/control/masks.hpp"
#include "bench/control/offers.hpp"
#include "bench/control/records.hpp"
#include "bench/control/signal_settings.hpp"
#include "bench/instruments/bias_requests.hpp"
#include "bench/instruments/slow_control.hpp"
#include "bench/instruments/stage_reports.hpp"
#include "bench/procedures/report.hpp"
#include "bench/records/log_reports.hpp"
#include "bench/settings/crates.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/host_clock.hpp"
#include "bench/workloads/registry/workload.hpp"
#include "db/sqlite/catalogue.hpp"

namespace beambench::bench {
namespace {

/// Empty if the report has not failed.
std::string whyFailed(const Report& report) {
    if (report.failed() && report.reasons().empty()) {
        return "a check has failed: the table says which";
    }
    return fmt::to_string(fmt::join(report.reasons(), "; "));
}

class Answerer {
public:
    Answerer(const Setup& setup, const Activity& use, Conversation& conversation)
        : setup_(setup), use_(use), talk_(conversation) {}

    Reply operator()(ListBoards /*question*/) { return {.table = inspector()->boards()}; }

    Reply operator()(const AccessRegisters& access) {
        if (!access.name.empty() && use_.run) {
            throw InputError("stop the run before writing to a register");
        }
        return {.table = inspector()->registers(access)};
    }

    Reply operator()(const TellEmulator& tell) {
        if (!use_.run && !use_.busy && !settings().namesDigitizer()) {
            throw InputError("start a run first: each run has a new emulator");
        }
        inspector()->tell(tell.line);
        return {.note = "The emulator accepted: " + tell.line};
    }

    Reply operator()(const SetBias& wanted) const {
        if (wanted.volts) {
            return {.error = setBias(withOnlySupply(settings(), wanted.supply), setup_.database, wanted.volts,
                                     talk_.isOvertaken)
                                 .error,
                    .note = fmt::format("The bias is at {} V", *wanted.volts)};
        }
        Reply reply{.note = "The bias is off"};
        if (wanted.alone) {
            reply.error = switchOneBiasOff(withOnlySupply(settings(), wanted.supply), setup_.database).error;
            return reply;
        }
        for (const BiasReport& report : switchBiasOff(settings(), setup_.database, Bias::Entry::IfFree)) {
            reply.error += (reply.error.empty() || report.error.empty() ? "" : "; ") + report.error;
        }
        return reply;
    }

    Reply operator()(const SignProcedure& sign) const {
        db::Database database(setup_.database);
        signOffProcedure(database, sign.run, sign.name);
        return {.note = fmt::format("Run {} is signed off by {}", sign.run, sign.name)};
    }

    Reply operator()(const ChangeMask& change) const {
        return fromRecords([&](db::Database& database) {
            if (!change.sensor.empty()) {
                setMask(change.sensor, change.emulated, change.masked, database);
            }
            return listMasks(database);
        });
    }

    Reply operator()(const ReadInstruments& read) const {
        Reply reply;
        if (!use_.run && !use_.busy) {
            const Settings own = settings();
            const Instruments devices(own, setup_.database);
            reply.error = SlowControl::readOnce(devices, own.slow, setup_.database);
        }
        db::Database database(setup_.database);
        reply.table = recentReadings(database, read.hours);
        return reply;
    }

    Reply operator()(const ListAlarms& list) const {
        return fromRecords([&](db::Database& database) { return recentAlarms(database, list.hours); });
    }

    Reply operator()(ListProcedures /*question*/) const { return {.table = offeredProcedures()}; }
    Reply operator()(ListSources /*question*/) const { return {.table = offeredSources()}; }

    Reply operator()(const ListRuns& list) const {
        return fromRecords([&](db::Database& database) {
            if (!list.comment.empty()) {
                db::Catalogue(database).comment(list.run, loginName(), list.comment);
            }
            return listRuns(database, list.wanted);
        });
    }

    Reply operator()(ListCalibrations /*question*/) const {
        return fromRecords([](db::Database& database) { return listSets(database, ""); });
    }

    Reply operator()(const CompareCalibrations& sets) const {
        return fromRecords([&](db::Database& database) { return compareSets(database, sets.a, sets.b); });
    }

    Reply operator()(const TraceCalibration& trace) const {
        return fromRecords([&](db::Database& database) { return historyOf(database, trace.kind, trace.part); });
    }

    Reply operator()(const InspectFile& inspect) const {
        return {.note = describeFile(settings().calo.sourceAt(inspect.file))};
    }

    Reply operator()(const BrowseFile& step) {
        std::error_code unknown;
        OpenFile open{step.file, std::filesystem::last_write_time(step.file, unknown), listSettings(settings())};
        // A browser that throws is at an unknown place in its file, so it is not kept.
        open.browser = std::move(talk_.file.browser);
        if (!open.browser || open.path != talk_.file.path || open.changed != talk_.file.changed ||
            open.settings != talk_.file.settings) {
            RunRequest request{setup_};
            request.replay = step.file;
            open.browser = browse(request);
        }
        Reply reply{.browsed = open.browser->show(step.index, step.channel, step.others)};
        talk_.file = std::move(open);
        return reply;
    }

    Reply operator()(ReadSettings /*question*/) const {
        Table table{{"key", "value"}};
        for (const auto& [key, value] : listSettings(settings())) {
            table.rows.push_back({key, value});
        }
        return {.table = table};
    }

    Reply operator()(const DefineHistograms& define) const {
        liveHistograms().redefine(histogramsIn(define.definitions));
        return {};
    }

    Reply operator()(ClearHistograms /*question*/) const {
        liveHistograms().clear();
        return {};
    }

    Reply operator()(const CountHistograms& count) {
        return talk_.histograms.count(count, settings(), setup_.database);
    }

    Reply operator()(const CalibrateEnergy& lines) const {
        Settings own = settings();
        own.typed.clear();  // as for CountHistograms, whose spectrum the user has seen
        const Report report = makeEnergyScale({.runs = {std::filesystem::absolute(lines.file).string()},
                                               .channel = lines.channel,
                                               .of = lines.of,
                                               .bins = lines.bins,
                                               .energies = lines.energies,
                                               .near = lines.near},
                                              own, setup_.database);
        Reply reply{.error = whyFailed(report), .table = report.table("lines")};
        if (!report.failed() && !lines.energies.empty()) {
            reply.note = fmt::format("The scale is stored: {:.6g} keV for each unit of {}, plus {:.4g} keV",
                                     std::get<double>(report.at("kev_per_unit")), lines.of,
                                     std::get<double>(report.at("offset_kev")));
        }
        return reply;
    }

    Reply operator()(const TuneToSignal& tune) const {
        if (tune.file.empty() && (use_.run || use_.busy)) {
            throw InputError("a run or a procedure is using the digitizer: stop it first");
        }
        const Report report =
            chooseSignalSettings({.setup = setup_, .replay = tune.file}, use_.crate, talk_.isCancelled);
        Table table{{"assignment"}};
        for (const std::string& assignment : std::get<std::vector<std::string>>(report.at("set"))) {
            table.rows.push_back({assignment});
        }
        return {.note = fmt::format("Polarities, thresholds and gates are set from {} events",
                                    std::get<std::int64_t>(report.at("events"))),
                .table = table};
    }

    Reply operator()(const DriveStage& drive) const {
        using enum DriveStage::Action;
        if (drive.action != Stop && use_.busy) {
            throw InputError("the stage cannot be moved during a procedure, or while a run is being set up");
        }
        Report report;
        if (drive.action == Stop) {
            report = stopStage(settings());
        } else if (drive.action == Home) {
            report = homeStage({drive.axis}, settings(), setup_.database, talk_.isCancelled);
        } else {
            report = moveStage({{fmt::format("{}={}", drive.axis, drive.mm)}, drive.action == MoveBy}, settings(),
                               setup_.database, talk_.isCancelled);
        }
        return {.error = whyFailed(report),
                .note = drive.action == Stop ? "The stage is stopped" : "The stage has arrived",
                .table = report.table("axes")};
    }

    Reply operator()(const ListLog& list) const {
        constexpr std::size_t kMostEntries = 500;
        Reply reply = fromRecords([&](db::Database& database) {
            return newestOfLog({.words = list.words}, kMostEntries, database).first;
        });
        std::ranges::reverse(reply.table.rows);
        return reply;
    }

    Reply operator()(const ReadLogPicture& read) const {
        db::Database database(setup_.database);
        const std::vector<db::Picture> pictures = db::Logbook(database).picturesOf({.number = read.entry});
        if (read.index >= pictures.size()) {
            throw InputError(fmt::format("entry {} of the logbook has no such picture", read.entry));
        }
        return {.content = pictures[read.index].content};
    }

    Reply operator()(const AddLogEntry& entry) const {
        Note note{entry.text, entry.author, entry.run};
        if (!entry.picture.empty()) {
            note.drawn = {db::pictureFrom(entry.pictureName, entry.picture)};
        }
        db::Database database(setup_.database);
        return {.note = fmt::format("That is entry {} of the logbook",
                                    std::get<std::int64_t>(addNote(note, database).at("entry")))};
    }

    Reply operator()(const ReadReport& read) const {
        constexpr std::size_t kLargestPage = std::size_t{32} << 20;
        db::Database database(setup_.database);
        const std::filesystem::path file = db::Catalogue(database).reportOf(read.run);
        if (file.empty()) {
            throw InputError(fmt::format("run {} has no report, or its report has been moved", read.run));
        }
        return {.note = std::filesystem::absolute(file).string(), .content = db::readText(file, kLargestPage)};
    }

    Reply operator()(const ReadTrend& read) const {
        return {.table = use_.trend->since((static_cast<double>(unixNowNs()) / 1e9) - (3600 * read.hours))};
    }

    Reply operator()(const ComputeFiles& compute) const {
        const FileJob& job = workloadNamed(compute.workload).files;
        if (!job.compute || compute.inputs.size() < job.inputs.size() || compute.out.empty()) {
            throw InputError("choose each file to read, and one to write");
        }
        const Report report =
            job.compute(compute.inputs, compute.out, compute.replaces ? db::Existing::Replace : db::Existing::Keep,
                        settings(), setup_.backend);
        return {.error = whyFailed(report),
                .note = "The results are in " + compute.out.string(),
                .table = report.keysAndValues()};
    }

private:
    [[nodiscard]] LiveHistograms& liveHistograms() const {
        if (!use_.histograms) {
            throw InputError("there is no run with histograms: start one, with peaks.measure on");
        }
        return *use_.histograms;
    }

    [[nodiscard]] Settings settings() const { return loadSettings(setup_.settingsFile, setup_.assignments); }
    /// A run's crate is not changed by what was typed since it began.
    [[nodiscard]] Settings crateSettings() const {
        const std::vector<Settings> crates =
            eachCrate(use_.run ? loadSettings({}, assignmentsOf(use_.run->settings)) : settings());
        const auto shown =
            std::ranges::find_if(crates, [&](const Settings& own) { return own.crate.number == use_.crate; });
        return shown != crates.end() ? *shown : crates.front();
    }

    std::shared_ptr<const DigitizerInspector> inspector() {
        if (use_.busy) {
            throw InputError("the crate is being set up, or a procedure is using it");
        }
        if (use_.run) {
            return inspectDigitizer(crateSettings(), use_.run->origin);
        }
        return talk_.idle.get(crateSettings());
    }

    [[nodiscard]] Reply fromRecords(const std::function<Table(db::Database&)>& read) const {
        db::Database database(setup_.database);
        return {.table = read(database)};
    }

    const Setup& setup_;
    const Activity& use_;
    Conversation& talk_;
};

}  // namespace

std::shared_ptr<const DigitizerInspector> IdleCrate::get(const Settings& settings) {
    const std::scoped_lock lock(mutex_);
    if (db::SettingList list = listSettings(settings); list != settings_) {
        crate_ = inspectDigitizer(settings);
        settings_ = std::move(list);
    }
    return crate_;
}

Reply answerQuestion(const Ask& ask, const Activity& activity, Conversation& conversation) {
    return std::visit(Answerer(ask.setup, activity, conversation), ask.question);
}

}  // namespace beambench::bench
