// The commands that tie several hosts together.

#include "bench/cli/await_run.hpp"
#include "bench/cli/command_line.hpp"
#include "bench/multicrate/front_end.hpp"
#include "bench/remote/bench_server.hpp"
#include "bench/remote/command_bench.hpp"
#include "bench/remote/web_server.hpp"
#include "bench/support/interrupt.hpp"

namespace beambench::cli {
namespace {

int frontEnd(const Options& options, std::uint32_t number, std::optional<std::uint64_t> runs) {
    bench::catchInterrupts();
    const bench::FrontEndCounters counters =
        serveAsFrontEnd(requestOf(options).setup, number, runs, bench::interrupted);
    Report report;
    report.add("front_end", number).add("runs", counters.runs).add("fragments", counters.made);
    report.add("confirmed", counters.confirmed).add("unconfirmed", counters.unconfirmed);
    report.add("alarms", counters.alarms).print(options.json);
    return counters.unconfirmed == 0 && counters.alarms.empty() ? kDone : kFailed;
}

int serve(const Options& options) {
    bench::catchInterrupts();
    const bench::Settings::Network network = options.settings().network;
    const auto bench = bench::makeLocalBench(bench::LiveFills::On);
    const bench::BenchServer server(*bench, requestOf(options).setup, network);
    const auto web = network.http.empty() ? nullptr : std::make_unique<bench::WebServer>(*bench, network.http);
    Report().add("address", network.address).print(options.json);
    awaitEndOrInterrupt(options.seconds, [] {});
    return kDone;
}

int makeKeys(const Options& options) {
    Report().add("files", bench::net::makeKeys(options.out)).print(options.json);
    return kDone;
}

Report remote(const Options& options, const std::string& action) {
    const bench::Settings::Network network = options.settings().network;
    const auto bench = bench::attachToBench(network);
    const std::map<std::string, std::optional<bench::Command>> commands{{"status", std::nullopt},
                                                                        {"start", requestOf(options)},
                                                                        {"stop", bench::StopRun{}},
                                                                        {"acknowledge", bench::Acknowledge{}}};
    return commandBench(*bench, commands.at(action), network.silenceSeconds);
}

}  // namespace

void CommandLine::addNetworkCommands() {
    auto& number = keep<std::uint32_t>();
    auto& runs = keep<std::optional<std::uint64_t>>();
    auto& action = keep<std::string>();
    CLI::App* reader = add(
        &app_, "front-end", "Read some of an experiment's crates, for runs on another host",
        [&](const Options& options) { return frontEnd(options, number, runs); },
        "front-end 2 --settings experiment.toml");
    reader->add_option("NUMBER", number, "This front end's place in experiment.front_ends, from 1")
        ->required()
        ->check(CLI::Range(1, 99));
    addCount(reader, "--runs", runs, "Exit after this many runs, without waiting for Ctrl-C");

    CLI::App* server = add(&app_, "serve", "Wait for attached windows to start and stop runs", serve,
                           "serve --settings experiment.toml --out runs");
    addOutputFolder(server);
    addSeconds(server, "Exit after this many seconds, without waiting for Ctrl-C");

    CLI::App* client = add(
        &app_, "remote", "Watch or control a bench in another process",
        [&](const Options& options) { return remote(options, action); },
        "remote stop --address daq1:5570 --keys keys");
    client->add_option("ACTION", action, "What to ask of the bench")
        ->required()
        ->transform(oneOf("action", std::array{"status", "start", "stop", "acknowledge"}));
    addSeconds(client, "For start: stop the triggers after this many seconds")
        ->excludes(addFills(client, "For start: end the run after this many fills"));

    for (CLI::App* command : {reader, server, client}) {
        addShorthand(command, "--address", "network.address")->type_name("HOST:PORT");
        addShorthand(command, "--keys", "network.keys")->type_name("DIR");
    }
    add(&app_, "keys", "Make the keys that other hosts need to reach a bench", makeKeys, "keys --out keys")
        ->add_option("--out", options_.out, "The folder to write the keys to")
        ->type_name("DIR")
        ->required();
}

}  // namespace beambench::cli
