#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include "bench/cli/command_line.hpp"
#include "bench/procedures/crate_under_test.hpp"
#include "bench/procedures/outcome_report.hpp"
#include "bench/procedures/runner.hpp"
#include "bench/settings/chosen_channels.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/log.hpp"
#include "bench/support/progress_line.hpp"

namespace beambench::cli {
namespace {

using bench::Answer;

class Terminal final : public bench::Operator {
public:
    explicit Terminal(std::string name) : name_(std::move(name)) {}

    /// If nobody can answer, the step is skipped, since the operator has not done what it asks.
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

    /// A name from --sign-off signs only a pass, since that person has not seen the result.
    std::string signOff(std::string_view verdict) override {
        if (!name_.empty() && verdict == "pass") {
            return name_;
        }
        if ((hasAsked_ || !name_.empty()) && isatty(STDIN_FILENO) != 0) {
            return readLine(fmt::format("The verdict is {}. Your name to sign it off, or Enter: ", verdict))
                .value_or("");
        }
        if (!name_.empty()) {
            bench::logWarning(
                "the procedure is not signed off, since it did not pass: read the report, and use `runs sign`");
        }
        return "";
    }

private:
    /// Returns nothing at the end of the input, or after a signal.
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
            if (letter != '\r' && line.size() < kLongest) {
                line += letter;
            }
        }
        std::fputs("\n", stderr);
        return std::nullopt;
    }

    std::string name_;
    bool hasAsked_ = false;
};

struct ProcedureArguments {
    std::string name;
    std::vector<std::uint32_t> channels;
    std::vector<std::uint32_t> skipped;
    bool resume = false;
    bool ask = false;
    std::string signOff;
    bench::Provenance provenance;
};

Report procedure(const ProcedureArguments& own, const Options& options) {
    bench::catchInterrupts();
    const bench::Settings settings = options.seededSettings();
    const std::size_t count = bench::selfTriggeredShape(settings).map.size();
    const std::vector<std::uint32_t> channels = bench::chosenChannels(own.channels, count);
    bench::requireChannels("--skip", own.skipped, count);
    Terminal terminal(own.signOff);
    bench::AlarmBoard board;
    const bench::ProcedureOutcome outcome = bench::runProcedure({settings,
                                                                 bench::loadProcedure(own.name, settings),
                                                                 options.database,
                                                                 options.outFolder(),
                                                                 {channels.begin(), channels.end()},
                                                                 {own.skipped.begin(), own.skipped.end()},
                                                                 own.resume,
                                                                 own.ask,
                                                                 own.provenance,
                                                                 options.crate},
                                                                terminal, board);
    return reportProcedure(outcome);
}

}  // namespace

void CommandLine::addProcedureCommand() {
    auto& own = keep<ProcedureArguments>();
    CLI::App* command = add(
        &app_, "procedure", "Commission a crate: test each channel, give it a verdict, and store its constants",
        [&own](const Options& options) { return procedure(own, options); }, "procedure all --out reports");
    command
        ->add_option("NAME", own.name,
                     "`all` for the standard set of tests, another procedure that comes with beambench, or a file")
        ->required();
    command->add_option("--out", options_.out, "The folder for the report; the usual folder of runs by default")
        ->type_name("DIR");
    addChannels(command, own.channels);
    addCrateChoice(command);
    command->add_option("--skip", own.skipped, "Leave these channels out, and report them as not tested")
        ->delimiter(',')
        ->allow_extra_args(false);
    command->add_flag("--resume", own.resume,
                      "Continue the last procedure of this name, if it did not reach its end");
    command->add_flag("--ask", own.ask, "Ask the operator to move cables even if the crate is emulated");
    command->add_option("--sign-off", own.signOff, "Sign the result off with this name, if the verdict is a pass")
        ->type_name("NAME");
    addShorthand(command, "--seed", "beam.seed")->type_name("INT");
    addProvenance(command, own.provenance);
}

}  // namespace beambench::cli
