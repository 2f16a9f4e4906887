#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <set>

#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/procedures/runner.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/progress_line.hpp"

namespace beambench::cli {
namespace {

using bench::Answer;

class Terminal final : public bench::Operator {
public:
    explicit Terminal(std::string name) : name_(std::move(name)) {}

    /// Where nobody can answer, nothing was done.
    Answer ask(const std::string& request) override {
        for (;;) {
            const std::optional<std::string> line =
                readLine(request + ". Enter when done, s to skip, q to abort: ");
            if (wantsToAbort() || line == "q") {
                return Answer::Abort;
            }
            if (!line || line == "s") {
                return Answer::Skip;
            }
            if (line->empty()) {
                return Answer::Done;
            }
        }
    }

    bool wantsToAbort() override { return bench::interrupted(); }

    /// A name that was given beforehand accepts only a pass: its owner has not seen the result.
    std::string signOff(std::string_view verdict) override {
        if (!name_.empty() && verdict == "pass") {
            return name_;
        }
        if ((hasAsked_ || !name_.empty()) && isatty(STDIN_FILENO) != 0) {
            return readLine(fmt::format("The verdict is {}. Your name to sign it off, or Enter: ", verdict))
                .value_or("");
        }
        if (!name_.empty()) {
            bench::logWarning("it is not signed off, since it did not pass: read the report, and use `runs sign`");
        }
        return "";
    }

private:
    /// Nothing at the end of the input, or at a signal.
    std::optional<std::string> readLine(const std::string& prompt) {
        constexpr std::size_t kLongest = 200;
        hasAsked_ = true;
        bench::clearProgressLine();
        std::fputs(prompt.c_str(), stderr);
        std::string line;
        while (!wantsToAbort()) {
            pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
            char letter = 0;
            if (poll(&input, 1, 100) <= 0) {
                continue;
            }
            if (read(STDIN_FILENO, &letter, 1) != 1) {
                break;
            }
            if (letter == '\n') {
                return line;
            }
            line.append(letter != '\r' && line.size() < kLongest ? 1 : 0, letter);
        }
        std::fputs("\n", stderr);
        return std::nullopt;
    }

    std::string name_;
    bool hasAsked_ = false;
};

}  // namespace

int procedure(const Options& options) {
    bench::catchInterrupts();
    const bench::Settings settings = options.seededSettings();
    const std::size_t count = bench::channelMapOf(settings).size();
    const std::vector<std::uint32_t> channels = options.chosenChannels(count);
    requireChannels("--skip", options.skipped, count);
    Terminal terminal(options.signOff);
    bench::AlarmBoard board;
    const bench::ProcedureOutcome outcome = bench::runProcedure({settings,
                                                                 bench::loadProcedure(options.input, settings),
                                                                 options.database,
                                                                 options.outFolder(),
                                                                 {channels.begin(), channels.end()},
                                                                 {options.skipped.begin(), options.skipped.end()},
                                                                 options.resume,
                                                                 options.ask,
                                                                 options.provenance,
                                                                 options.crate},
                                                                terminal, board);

    std::set<std::int64_t> failed;
    std::set<std::int64_t> untested;
    const db::Places& places = outcome.record.places;
    Report::Rows rows;
    for (const auto& [c, own] : outcome.channels) {
        if (own.verdict != db::Verdict::Pass) {
            (own.verdict == db::Verdict::Fail ? failed : untested).insert(places.channelAt(c));
        }
        if (own.verdict == db::Verdict::Fail) {
            rows.emplace_back()
                .add("crate", places.crateAt(c))
                .add("channel", places.channelAt(c))
                .add("sensor", own.sensor)
                .add("input", own.input)
                .add("cause", fmt::to_string(fmt::join(own.causes, "+")))
                .add("detail", fmt::to_string(fmt::join(own.details, "; ")));
        }
    }
    std::vector<std::int64_t> sets;
    for (const auto& [step, own] : outcome.record.stored) {
        sets.insert(sets.end(), own.begin(), own.end());
    }
    std::ranges::sort(sets);
    Report report;
    report.add("verdict", outcome.verdict)
        .add("run", outcome.record.run)
        .add("emulated", outcome.emulated)
        .add("resumed", outcome.resumed);
    report.add("crates", places.crates).add("channels", outcome.channels.size());
    report.add("failed_channels", std::vector(failed.begin(), failed.end()))
        .add("untested_channels", std::vector(untested.begin(), untested.end()))
        .add("calibration_sets", sets);
    report.add("report", outcome.report.string())
        .add("junit", outcome.junit.string())
        .add("warnings", outcome.warnings);
    if (!outcome.signedOffBy.empty()) {
        report.add("signed_off_by", outcome.signedOffBy);
    }
    if (!outcome.error.empty()) {
        report.add("error", outcome.error);
    }
    report.addRows("failures", rows).print(options.json);
    return outcome.verdict == "pass" && outcome.error.empty() ? kDone : kFailed;
}

}  // namespace beambench::cli
