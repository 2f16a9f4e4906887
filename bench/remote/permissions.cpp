#include "bench/remote/permissions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "beambench/errors.hpp"
#include "bench/multicrate/front_end_settings.hpp"
#include "bench/settings/schema.hpp"
#include "bench/support/resources.hpp"
#include "db/io/text_rows.hpp"

namespace beambench::bench::net {
namespace {

template <class T, class... Listed>
constexpr bool kIsOneOf = (std::is_same_v<T, Listed> || ...);

/// Clients may change the numbers and choices of these sections.
constexpr std::array kOpenSections{"aie.",       "alarms.",   "beam.",   "calib.",   "calo.",    "crate.",
                                   "digitizer.", "emulator.", "fit.",    "infer.",   "me.",      "peaks.",
                                   "procedure.", "pulses.",   "record.", "tracker.", "trigger.", "vertex."};
/// Clients may not change these numbers, although they are in those sections: they choose a device or a port.
constexpr std::array kClosedNumbers{"crate.number", "emulator.data_port", "emulator.ipbus_port"};
/// Clients may also change these numbers of other sections. The server's own limits bound the voltages.
constexpr std::array kOpenNumbers{"experiment.clock_ticks",
                                  "experiment.join_seconds",
                                  "experiment.timeout_seconds",
                                  "pulser.period_ns",
                                  "pulser.volts",
                                  "pulser.width_ns",
                                  "supply.offset_volts",
                                  "supply.settle_seconds",
                                  "supply.volts"};

bool isListed(std::span<const char* const> keys, std::string_view key) {
    return std::ranges::count(keys, key) > 0;
}

/// An assignment's key in lower case, without spaces. An assignment is passed on only if this is exactly the name
/// of an allowed setting, so any other spelling does no harm.
std::string plainKeyOf(std::string_view assignment) {
    std::string key = db::lowerCase(assignment.substr(0, assignment.find('=')));
    std::erase(key, ' ');
    return key;
}

[[noreturn]] void refuseChangeOf(std::string_view key) {
    throw InputError(fmt::format("a remote client cannot change {}: set it where the bench is served", key));
}

void requireAllowedChanges(const Settings& before, const Settings& after) {
    const db::SettingList old = listSettings(before);
    for (const auto& setting : listSettings(after)) {
        // A client's network settings only say how it reaches the server, and are never passed on.
        if (std::ranges::count(old, setting) == 0 && !setting.first.starts_with("network.") &&
            !clientMayChange(setting.first)) {
            refuseChangeOf(setting.first);
        }
    }
}

}  // namespace

bool clientMayChange(std::string_view key) {
    // These sections name no file, device or command.
    if (key.starts_with("channel.") || key.starts_with("histogram.")) {
        return true;
    }
    if (takesText(key).value_or(true)) {
        return isHarmlessText(key);
    }
    const bool isInOpenSection =
        std::ranges::any_of(kOpenSections, [&](const char* section) { return key.starts_with(section); });
    return isInOpenSection ? !isListed(kClosedNumbers, key) : isListed(kOpenNumbers, key);
}

bool onlyLooks(const Command& command) {
    const Ask* ask = std::get_if<Ask>(&command);
    if (ask == nullptr) {
        return false;
    }
    if (const auto* runs = std::get_if<ListRuns>(&ask->question)) {
        return runs->comment.empty();
    }
    if (const auto* mask = std::get_if<ChangeMask>(&ask->question)) {
        return mask->sensor.empty();
    }
    return std::visit(
        []<class Own>(const Own& /*question*/) {
            return kIsOneOf<Own, ReadInstruments, ListAlarms, ListProcedures, ListCalibrations,
                            CompareCalibrations, TraceCalibration, ReadSettings, ListLog, ReadLogPicture,
                            ReadReport, ReadTrend>;
        },
        ask->question);
}

bool takesControl(const Command& command) {
    const auto onlyShows = []<class Own>(const Own& /*kind*/) {
        return kIsOneOf<Own, PickChannel, PickCrate, PickHistogram, ListBoards, InspectFile, BrowseFile,
                        ListSources, CountHistograms>;
    };
    const Ask* ask = std::get_if<Ask>(&command);
    if (const auto* access = ask != nullptr ? std::get_if<AccessRegisters>(&ask->question) : nullptr) {
        return !access->name.empty();
    }
    return !onlyLooks(command) &&
           !(ask != nullptr ? std::visit(onlyShows, ask->question) : std::visit(onlyShows, command));
}

/// Every kind of command and question is named here, so that a new one does not compile until somebody has looked
/// at what it holds.
struct Permissions::Admitter {
    const Permissions& own;
    bool takesSettings;

    void operator()(Setup& setup) const {
        setup = {.settingsFile = own.server_.settingsFile,
                 .assignments = joined(setup.assignments),
                 .backend = own.server_.backend,
                 .out = own.server_.out,
                 .database = own.server_.database};
    }
    void operator()(RunRequest& run) const {
        (*this)(run.setup);
        run.replay = run.replay.empty() ? run.replay : runFile(run.replay);
        run.number = 0;
    }
    void operator()(StartEngine& engine) const {
        engine.settingsFile = own.server_.settingsFile;
        engine.assignments = joined(engine.assignments);
    }
    void operator()(StartProcedure& procedure) const {
        (*this)(procedure.setup);
        const auto nameOf = [](const std::filesystem::path& file) { return file.stem().string(); };
        if (std::ranges::count(tomlFilesIn(resourceFolder("procedures")), procedure.name, nameOf) == 0) {
            throw InputError(
                fmt::format("{}: a remote client can start only the shipped procedures. Run a file with "
                            "`beambench procedure` on the bench's host",
                            procedure.name));
        }
    }
    void operator()(Ask& ask) const {
        (*this)(ask.setup);
        std::visit(*this, ask.question);
    }
    void operator()(InspectFile& inspect) const { inspect.file = runFile(inspect.file); }
    void operator()(BrowseFile& browse) const { browse.file = runFile(browse.file); }
    void operator()(CountHistograms& count) const { count.file = runFile(count.file); }
    void operator()(CalibrateEnergy& lines) const { lines.file = runFile(lines.file); }
    void operator()(TuneToSignal& tune) const { tune.file = tune.file.empty() ? tune.file : runFile(tune.file); }
    [[noreturn]] void operator()(ComputeFiles& /*compute*/) const {
        throw InputError("a remote client cannot name files to read or write: use a window that is not attached");
    }

    /// These hold no path or address, and no settings but those of histograms.
    template <class Plain>
        requires kIsOneOf<Plain, StopRun, PickChannel, PickCrate, Acknowledge, StopEngine, AnswerProcedure,
                          ListBoards, AccessRegisters, TellEmulator, SetBias, ReadInstruments, ListAlarms,
                          ListProcedures, ListRuns, ListCalibrations, CompareCalibrations, TraceCalibration,
                          SignProcedure, ChangeMask, PickHistogram, Cancel, ListSources, ReadSettings,
                          DefineHistograms, ClearHistograms, DriveStage, ListLog, ReadLogPicture, AddLogEntry,
                          ReadReport, ReadTrend>
    void operator()(Plain& /*plain*/) const {}

    /// The server's assignments, and then the client's. Each of those is tried on a copy of the settings, and
    /// judged by the values that it changes.
    [[nodiscard]] std::vector<std::string> joined(const std::vector<std::string>& clients) const {
        std::vector<std::string> all = own.server_.assignments;
        if (!takesSettings || clients.empty()) {
            return all;
        }
        const Settings servers = loadSettings(own.server_.settingsFile, all);
        Settings wanted = servers;
        wanted.alarms.command.clear();
        for (const std::string& assignment : clients) {
            applyAssignment(wanted, assignment);
            // The list of settings leaves the command out, so that a client cannot test guesses of it.
            if (!wanted.alarms.command.empty()) {
                refuseChangeOf("alarms.command");
            }
            requireAllowedChanges(servers, wanted);
            if (clientMayChange(plainKeyOf(assignment))) {
                all.push_back(assignment);
            }
        }
        return all;
    }

    [[nodiscard]] std::filesystem::path runFile(const std::filesystem::path& file) const {
        if (own.listed_.contains(file)) {
            return file;
        }
        const auto plain = [](const std::filesystem::path& path) {
            return std::filesystem::absolute(path).lexically_normal();
        };
        const std::string name = file.filename();
        const bool isRun = name.starts_with("run") && (name.ends_with(".mid") || name.ends_with(".mid.lz4"));
        if (isRun && plain(file) == plain(own.server_.out / name)) {
            return own.server_.out / name;
        }
        throw InputError(
            fmt::format("{}: a remote client can open only the bench's own runs. Open other files in a window "
                        "that is not attached",
                        file.string()));
    }
};

Command Permissions::admit(Command command) const {
    // Looking, ramping the bias down and driving the stage use the server's settings alone, so that a refused
    // setting of the client's cannot prevent them.
    const Ask* ask = std::get_if<Ask>(&command);
    const SetBias* bias = ask != nullptr ? std::get_if<SetBias>(&ask->question) : nullptr;
    const bool isForStage = ask != nullptr && std::holds_alternative<DriveStage>(ask->question);
    const bool takesSettings = !onlyLooks(command) && !isForStage && (bias == nullptr || bias->volts);
    std::visit(Admitter{*this, takesSettings}, command);
    return command;
}

void Permissions::noteListedFiles(const Reply& reply) {
    if (std::ranges::count(reply.table.columns, "file") == 0) {
        return;
    }
    for (const Table::Row& row : reply.table.rows) {
        if (const auto* file = std::get_if<std::string>(&reply.table.at(row, "file"))) {
            listed_.emplace(*file);
        }
    }
}

}  // namespace beambench::bench::net
