#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include "bench/cli/command_line.hpp"
#include "bench/procedures/crate_under_test.hpp"
#include "bench/procedures/outcome_report.hpp"
#include "bench/procedures/runner.hpp"
#include "bench/procedures/stored_scans.hpp"
#include "bench/settings/chosen_channels.hpp"
#include "bench/settings/crates.hpp"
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
    bool pause = false;
    std::optional<std::uint32_t> analysed;
    std::vector<std::string> sweeps;
    bool ask = false;
    std::string signOff;
    bench::Provenance provenance;
};

Report procedure(const ProcedureArguments& own, const Options& options) {
    const bench::Settings settings = options.seededSettings();
    const std::size_t count =
        bench::selfTriggeredShape(bench::eachCrate(settings, options.crate).front()).map.size();
    const std::vector<std::uint32_t> channels = bench::chosenChannels(own.channels, count);
    bench::requireChannels("--skip", own.skipped, count);
    const bench::ProcedureRequest request{.settings = settings,
                                          .procedure = bench::loadProcedure(own.name, settings, own.sweeps),
                                          .database = options.database,
                                          .out = options.outFolder(),
                                          .channels = {channels.begin(), channels.end()},
                                          .skipped = {own.skipped.begin(), own.skipped.end()},
                                          .resume = own.resume,
                                          .askOnEmulator = own.ask,
                                          .provenance = own.provenance,
                                          .crate = options.crate,
                                          .backend = parseBackend(options.backend)};
    if (own.analysed) {
        return bench::analyseScans(request, *own.analysed);
    }
    if (own.pause) {
        return bench::pauseScan(request.procedure, request.database);
    }
    if (const auto goesOn = own.resume ? bench::endPause(request.procedure, request.database) : std::nullopt) {
        return *goesOn;
    }
    bench::catchInterrupts();
    Terminal terminal(own.signOff);
    bench::AlarmBoard board;
    return reportProcedure(request.procedure, bench::runProcedure(request, terminal, board));
}

}  // namespace

void CommandLine::addProcedureCommand() {
    auto& own = keep<ProcedureArguments>();
    CLI::App* command = add(
        &app_, "procedure", "Commission a crate, or take a scan, and write a report with a verdict",
        [&own](const Options& options) { return procedure(own, options); }, "procedure all --out reports");
    command
        ->add_option("NAME", own.name,
                     "`all` for the standard set of tests, another procedure that comes with beambench, such as "
                     "energy_scan, or a file")
        ->required();
    command
        ->add_option("--out", options_.out,
                     "The folder for the report and for a scan's runs; the usual folder of runs by default")
        ->type_name("DIR");
    addChannels(command, own.channels);
    addCrateChoice(command);
    command->add_option("--skip", own.skipped, "Leave these channels out, and report them as not tested")
        ->delimiter(',')
        ->allow_extra_args(false);
    CLI::Option* resume =
        command->add_flag("--resume", own.resume,
                          "Continue the last procedure of this name, if it is paused or did not reach its end");
    CLI::Option* pause =
        command->add_flag("--pause", own.pause, "Make the running scan of this name wait before its next point")
            ->excludes(resume);
    command->add_option("--analyse", own.analysed, "Take no data, but analyse the scan with this run number again")
        ->type_name("RUN")
        ->excludes(resume, pause);
    command
        ->add_option(
            "--sweep", own.sweeps,
            "Give other values to a setting that the procedure sweeps, as in beam.test_beam_mev=2500,3000,4000")
        ->type_name("KEY=A,B,C")
        ->allow_extra_args(false);
    command->add_flag("--ask", own.ask,
                      "Show the requests to the operator, such as to move a cable, even on the emulator");
    command->add_option("--sign-off", own.signOff, "Sign the result off with this name, if the verdict is a pass")
        ->type_name("NAME");
    addShorthand(command, "--seed", "beam.seed")->type_name("INT");
    addProvenance(command, own.provenance);
}

}  // namespace beambench::cli
