#include "bench/control/requests.hpp"

#include <fmt/core.h>

#include <condition_variable>
#include <deque>
#include <thread>

#include "bench/control/file_browser.hpp"
#include "bench/control/masks.hpp"
#include "bench/control/records.hpp"
#include "bench/instruments/bias_requests.hpp"
#include "bench/instruments/slow_control.hpp"
#include "bench/procedures/procedure.hpp"
#include "bench/procedures/report.hpp"
#include "bench/readout/digitizer.hpp"
#include "bench/settings/crates.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/resources.hpp"
#include "db/sqlite/catalogue.hpp"

namespace beambench::bench {

/// A browser, which stays open from one step to the next.
struct OpenFile {
    std::filesystem::path path;
    std::filesystem::file_time_type changed;
    db::SettingList settings;
    std::unique_ptr<FileBrowser> browser;
};

/// The crate between runs. Our own emulator stays up until the settings change, so that it keeps what was written
/// to it.
class Requests::IdleCrate {
public:
    std::shared_ptr<const DigitizerInspector> get(const Settings& settings) {
        const std::scoped_lock lock(mutex_);
        if (db::SettingList list = listSettings(settings); list != settings_) {
            crate_ = inspectDigitizer(settings);
            settings_ = std::move(list);
        }
        return crate_;
    }

private:
    std::mutex mutex_;
    db::SettingList settings_;
    std::shared_ptr<const DigitizerInspector> crate_;
};

/// Answers one question.
class Requests::Answerer {
public:
    Answerer(const Setup& setup, const CrateUse& use, IdleCrate& idle, OpenFile& file,
             std::function<bool()> overtaken)
        : setup_(setup), use_(use), idle_(idle), file_(file), overtaken_(std::move(overtaken)) {}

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
            return {.error = setBias(settings(), setup_.database, wanted.volts, overtaken_).error,
                    .note = fmt::format("The bias is at {} V", *wanted.volts)};
        }
        Reply reply{.note = "The bias is off"};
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

    Reply operator()(ListProcedures /*question*/) const {
        Table table{{"name", "description"}};
        for (const std::filesystem::path& file : tomlFilesIn(resourceFolder("procedures"))) {
            table.rows.push_back({file.stem().string(), loadProcedure(file, {}).description});
        }
        return {.table = table};
    }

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
        open.browser = std::move(file_.browser);
        if (!open.browser || open.path != file_.path || open.changed != file_.changed ||
            open.settings != file_.settings) {
            RunRequest request{setup_};
            request.replay = step.file;
            open.browser = browse(request);
        }
        Reply reply{.browsed = open.browser->show(step.index, step.channel)};
        file_ = std::move(open);
        return reply;
    }

private:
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
        return idle_.get(crateSettings());
    }

    [[nodiscard]] Reply fromRecords(const std::function<Table(db::Database&)>& read) const {
        db::Database database(setup_.database);
        return {.table = read(database)};
    }

    const Setup& setup_;
    const CrateUse& use_;
    IdleCrate& idle_;
    OpenFile& file_;
    std::function<bool()> overtaken_;  ///< a newer question waits, or the bench is closing
};

class Requests::Topic {
public:
    explicit Topic(IdleCrate& crate)
        : crate_(crate), thread_([this](const std::stop_token& stop) { serve(stop); }) {}

    bool add(const Ask& ask, const CrateUse& use) {
        const std::scoped_lock lock(mutex_);
        if (waiting_.size() >= kMostWaiting) {
            return false;
        }
        waiting_.emplace_back(ask, use);
        asked_.notify_one();
        return true;
    }

    [[nodiscard]] std::shared_ptr<const Reply> reply() const {
        const std::scoped_lock lock(mutex_);
        return reply_;
    }

private:
    void serve(const std::stop_token& stop) {
        const auto overtaken = [&] {
            const std::scoped_lock guard(mutex_);
            return stop.stop_requested() || !waiting_.empty();
        };
        std::unique_lock lock(mutex_);
        while (asked_.wait(lock, stop, [this] { return !waiting_.empty(); }) && !stop.stop_requested()) {
            const auto [ask, use] = std::move(waiting_.front());
            waiting_.pop_front();
            lock.unlock();
            Reply reply;
            try {
                reply = std::visit(Answerer(ask.setup, use, crate_, file_, overtaken), ask.question);
            } catch (const std::exception& error) {
                reply.error = error.what();
            }
            lock.lock();
            reply.number = reply_->number + 1;
            reply_ = std::make_shared<const Reply>(std::move(reply));
        }
    }

    IdleCrate& crate_;
    OpenFile file_;
    mutable std::mutex mutex_;
    std::condition_variable_any asked_;
    std::deque<std::pair<Ask, CrateUse>> waiting_;
    std::shared_ptr<const Reply> reply_ = std::make_shared<const Reply>();
    std::jthread thread_;
};

Requests::Requests() : crate_(std::make_unique<IdleCrate>()) {}

Requests::~Requests() = default;

bool Requests::ask(const Ask& ask, const CrateUse& use) {
    if (!topics_.contains(ask.topic) && topics_.size() < kMostTopics) {
        topics_[ask.topic] = std::make_unique<Topic>(*crate_);
    }
    return topics_.contains(ask.topic) && topics_.at(ask.topic)->add(ask, use);
}

std::map<std::string, std::shared_ptr<const Reply>> Requests::replies() const {
    std::map<std::string, std::shared_ptr<const Reply>> replies;
    for (const auto& [name, topic] : topics_) {
        replies[name] = topic->reply();
    }
    return replies;
}

}  // namespace beambench::bench
