#include "bench/procedures/live_procedure.hpp"

#include <fmt/format.h>

#include <sstream>
#include <utility>

#include "bench/procedures/outcome_report.hpp"
#include "bench/procedures/scan_report.hpp"
#include "bench/settings/derived.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::bench {
namespace {

/// The channels in a list such as "1, 4 5", or all `count` of them if the list is empty.
std::set<std::uint32_t> channelsIn(std::string list, std::size_t count) {
    std::ranges::replace(list, ',', ' ');
    std::set<std::uint32_t> channels;
    std::istringstream words(list);
    for (std::string word; words >> word;) {
        const std::uint32_t channel = wire::parseNumber<std::uint32_t>(word).value_or(UINT32_MAX);
        if (channel >= count) {
            throw InputError(fmt::format("'{}' is not a channel from 0 to {}", word, count - 1));
        }
        channels.insert(channel);
    }
    if (channels.empty()) {
        for (std::uint32_t c = 0; c < count; ++c) {
            channels.insert(c);
        }
    }
    return channels;
}

}  // namespace

LiveProcedure::LiveProcedure(const StartProcedure& request, AlarmBoard& board, ShowRun showRun)
    : request_(request), board_(board), showRun_(std::move(showRun)), own_{.name = request.name} {
    publish();
    thread_ = std::jthread([this] {
        try {
            take();
        } catch (const std::exception& error) {
            own_.error = error.what();
            own_.badInput = dynamic_cast<const InputError*>(&error) != nullptr;
        }
        own_.running = false;
        publish();
    });
}

void LiveProcedure::take() {
    const Setup& setup = request_.setup;
    const Settings settings = withSeed(loadSettings(setup.settingsFile, setup.assignments));
    procedure_ = loadProcedure(request_.name, settings, request_.sweeps);
    const ProcedureOutcome outcome =
        runProcedure({.settings = settings,
                      .procedure = procedure_,
                      .database = setup.database,
                      .out = setup.out,
                      .channels = channelsIn(request_.channels, selfTriggeredShape(settings).map.size()),
                      .resume = request_.resume,
                      .askOnEmulator = request_.askOnEmulator,
                      .backend = setup.backend,
                      .showRun = showRun_},
                     *this, board_);
    own_.verdict = outcome.verdict;
    own_.error = outcome.error;
    own_.report = outcome.report;
    own_.summary = reportProcedure(procedure_, outcome).toJson();
    tabulate(outcome);
}

void LiveProcedure::follow(const ProcedureOutcome& soFar, const Step& current) {
    own_.step = current.name;
    own_.report = soFar.report;
    if (current.scan != nullptr) {
        own_.scan = statusOfScan(current, soFar);
    }
    tabulate(soFar);
    publish();
}

void LiveProcedure::tabulate(const ProcedureOutcome& outcome) {
    Table& table = own_.channels = {{"channel", "sensor", "verdict"}};
    std::vector<db::ChannelResults> steps;
    for (const Step& step : procedure_.steps) {
        if (step.judgesChannels) {
            const auto found = outcome.record.results.find(step.name);
            steps.push_back(found != outcome.record.results.end() ? found->second : db::ChannelResults());
            table.columns.push_back(step.name);
        }
    }
    table.columns.emplace_back("what failed");
    const db::Places& places = outcome.record.places;
    own_.run = outcome.record.run;
    own_.warnings = outcome.warnings;
    own_.results = 0;
    own_.resultsInAll = steps.size() * outcome.channels.size();
    for (const Step& step : procedure_.steps) {
        if (const auto scan = outcome.scans.find(step.name); scan != outcome.scans.end()) {
            own_.results += outcome.record.points.at(step.name).size();
            own_.resultsInAll += step.points.size();
            if (!outcome.verdict.empty() && !scan->second.detail.empty()) {
                own_.warnings.push_back(fmt::format("{}: {}", step.name, scan->second.detail));
            }
        }
    }
    for (const auto& [c, channel] : outcome.channels) {
        const ChannelVerdict sum = summarize(procedure_, outcome.record, c);
        const bool open = outcome.verdict.empty() && sum.verdict == db::Verdict::NotTested;
        Table::Row& row = table.rows.emplace_back(Table::Row{std::int64_t{places.channelAt(c)}, channel.sensor,
                                                             std::string(open ? "" : verdictName(sum.verdict))});
        for (const db::ChannelResults& results : steps) {
            row.emplace_back(std::string(results.contains(c) ? verdictName(results.at(c).verdict) : ""));
            own_.results += results.count(c);
        }
        row.emplace_back(open ? "" : fmt::to_string(fmt::join(sum.details, "; ")));
        if (places.crates > 1) {
            row.insert(row.begin(), std::int64_t{places.crateAt(c)});
        }
    }
    if (places.crates > 1) {
        table.columns.insert(table.columns.begin(), "crate");
    }
}

void LiveProcedure::publish() {
    auto copy = std::make_shared<const ProcedureStatus>(own_);
    const std::scoped_lock lock(mutex_);
    shown_ = std::move(copy);
}

std::shared_ptr<const ProcedureStatus> LiveProcedure::status() const {
    const std::scoped_lock lock(mutex_);
    return shown_;
}

Answer LiveProcedure::ask(const std::string& request) {
    own_.prompt = request;
    publish();
    own_.prompt.clear();
    std::unique_lock lock(mutex_);
    answered_.wait(lock, [this] { return answer_.has_value(); });
    const Answer given = answer_.value_or(Answer::Abort);
    answer_ = given == Answer::Abort ? answer_ : std::nullopt;
    shown_ = std::make_shared<const ProcedureStatus>(own_);
    return given;
}

bool LiveProcedure::answer(Answer given) {
    const std::scoped_lock lock(mutex_);
    if (given == Answer::Pause || given == Answer::GoOn) {
        const bool hasScan = shown_->running && shown_->scan;
        pauseWish_ = hasScan ? std::optional(given) : std::nullopt;
        return hasScan;
    }
    if (given == Answer::Abort ? !shown_->running : shown_->prompt.empty() || answer_) {
        return false;
    }
    answer_ = given;
    answered_.notify_all();
    return true;
}

std::optional<Answer> LiveProcedure::takePauseWish() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(pauseWish_, std::nullopt);
}

bool LiveProcedure::wantsToAbort() {
    const std::scoped_lock lock(mutex_);
    return answer_ == Answer::Abort;
}

}  // namespace beambench::bench
