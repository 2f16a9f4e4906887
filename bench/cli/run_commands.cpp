// `run`, `process` and `tune`.

#include "bench/cli/await_run.hpp"
#include "bench/cli/command_line.hpp"
#include "bench/control/signal_settings.hpp"
#include "bench/remote/batch.hpp"
#include "bench/report/histogram_report.hpp"
#include "bench/report/run_report.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/log.hpp"
#include "db/midas/run_files.hpp"

namespace beambench::cli {
namespace {

int takeRun(const bench::RunRequest& request, bool json) {
    const bench::Snapshot end = awaitRun(request);
    Report report;
    if (end.run) {
        warnOfRun(*end.run);
        describeRun(*end.run, report);
    }
    if (end.state == bench::State::Failed) {
        bench::logError(end.error);
        report.add("error", end.error);
    }
    if (end.run && json) {
        describeHistograms(histogramsToReport(end), report);
    } else if (end.histograms && !end.histograms->defined.empty()) {
        report.setText(report.toText() + listOf(end.histograms->defined));
    }
    if (end.run || json) {
        report.print(json);
    }
    return exitStatusOf(end);
}

int processFiles(const std::vector<std::string>& files, const Options& options) {
    const std::vector<std::filesystem::path> recordings = db::withoutLaterSubruns({files.begin(), files.end()});
    const std::unique_ptr<bench::Cluster> cluster = bench::joinCluster();
    const bool leads = !cluster || cluster->rank() == 0;
    if (recordings.size() == 1) {
        bench::RunRequest request = requestOf(options);
        request.replay = recordings.front();
        return leads ? takeRun(request, options.json) : kDone;
    }
    const auto takeAndWarn = [](const bench::RunRequest& one) {
        bench::Snapshot end = awaitRun(one);
        if (end.run) {
            warnOfRun(*end.run);
        }
        return end;
    };
    const std::vector<bench::Snapshot> ends =
        processRecordings(requestOf(options), recordings, cluster.get(), takeAndWarn);
    if (leads) {
        bench::reportBatch(recordings, ends).print(options.json);
    }
    int status = kDone;
    for (const bench::Snapshot& end : ends) {
        status = std::max(status, exitStatusOf(end));
    }
    return status;
}

}  // namespace

void CommandLine::addRunCommands() {
    CLI::App* run = add(
        &app_, "run",
        "Take data and write a run file. The hardware is emulated unless the settings give its address",
        [](const Options& options) { return takeRun(requestOf(options), options.json); },
        "run --fills 120 --out runs");
    addSeconds(run, "Stop the triggers after this many seconds")
        ->excludes(addFills(run, "End after this many fills (the events of muon triggers)"));
    addOutputFolder(run);
    addShorthand(run, "--seed", "beam.seed")->type_name("INT");
    addShorthand(run, "--crates", "experiment.crates")->type_name("INT");
    run->add_flag_callback(
        "--serve", [this] { shorthands_.emplace_back("network.serve=on"); },
        "Let windows and other clients attach to the run, at the setting network.address");
    addShorthand(run, "--http", "network.http")->type_name("HOST:PORT");

    auto& files = keep<std::vector<std::string>>();
    CLI::App* process = add(
        &app_, "process", "Process recorded waveforms as if they were live data, and write a run for each file",
        [&files](const Options& options) { return processFiles(files, options); },
        "process wave0.dat --set calo.threshold=25 --out runs");
    process
        ->add_option("FILE", files,
                     "Recordings: .npy, .amc13, MIDAS with raw banks, WaveDump, WaveDump2, CoMPASS, DRS4, or an "
                     "oscilloscope's CSV")
        ->required()
        ->check([](const std::string& name) { return name.empty() ? "the name is empty" : ""; });
    addFills(process, "End after this many events (fills) of each file");
    addOutputFolder(process);

    auto& recording = keep<std::string>();
    const auto choose = [&recording](const Options& options) {
        bench::RunRequest request = requestOf(options);
        request.replay = recording;
        bench::catchInterrupts();
        return bench::chooseSignalSettings(request, options.crate, bench::interrupted);
    };
    CLI::App* tune = add(&app_, "tune", "Find the polarity, the thresholds and the gates that suit a signal",
                         choose, "tune wave0.dat");
    tune->add_option("FILE", recording, "A recording. Without one, it takes a few triggers from the digitizer");
    addCrateChoice(tune);
    for (CLI::App* command : {process, tune}) {
        addShorthand(command, "--record-samples", "calo.record_samples")->type_name("INT");
    }
}

}  // namespace beambench::cli
