// `bias`, `slow`, and `emulate` for the instruments.

#include "bench/cli/command_line.hpp"
#include "bench/instruments/bias_reports.hpp"
#include "bench/instruments/served_instrument.hpp"
#include "bench/support/interrupt.hpp"

namespace beambench::cli {
namespace {

/// From now on no signal ends the program, so that its exit status tells whether the bias is on.
void holdSignalsUntilExit() {
    bench::catchInterrupts();
    [[maybe_unused]] static const auto* const untilExit = new bench::Uninterruptible;
}

bench::KeepGoing untilTheEnd(const Options& options) {
    bench::catchInterrupts();
    return [&options](const std::function<void()>& meanwhile) { awaitEndOrInterrupt(options.seconds, meanwhile); };
}

int biasOff(const Options& options) {
    using enum bench::Bias::Entry;
    holdSignalsUntilExit();
    const bench::BiasOffOutcome outcome = bench::reportBiasOff(options.settingsFile, options.assignments,
                                                               options.database, options.force ? ByForce : IfFree);
    const int status = conclude(outcome.report, options.json);
    return outcome.badSettings ? kBadInput : status;
}

}  // namespace

void CommandLine::addEmulatedInstrumentCommands() {
    using enum bench::InstrumentKind;
    for (const auto& [name, purpose, kind] : {std::tuple{"supply", "Emulate a bias supply", Supply},
                                              {"pulser", "Emulate a pulse generator", Pulser},
                                              {"thermometer", "Emulate a thermometer", Thermometer}}) {
        auto& request = keep<bench::ServeRequest>();
        request.kind = kind;
        const auto serveUntilTheEnd = [&request](const Options& options) {
            const auto announce = [&](const std::string& address) {
                Report().add("address", address).print(options.json);
            };
            serveInstrument(request, options.settings(), announce, untilTheEnd(options));
            return kDone;
        };
        CLI::App* served = add(app_.get_subcommand("emulate"), name, purpose, serveUntilTheEnd,
                               std::string("emulate ") + name + " --crate 127.0.0.1");
        addShorthand(served, "--crate", "crate.amc13")
            ->type_name("HOST[:PORT]")
            ->description("The address of an emulated crate that the instrument is connected to");
        addOptional(served, "--port", request.port,
                    "The TCP port, or 0 for any free one; by default 5025 for a supply, 5026 for a pulser and "
                    "5027 for a thermometer")
            ->excludes(served->add_flag("--serial", request.serial,
                                        "Serve on an emulated serial port (a pseudo-terminal), and not on TCP"));
        addSeconds(served, kEndsByItself);
    }
}

void CommandLine::addBiasCommands() {
    CLI::App* bias = group("bias", "Control the supply of the sensors' bias voltage");
    auto& volts = keep<std::optional<double>>();
    const auto ramp = [&volts](const Options& options) {
        holdSignalsUntilExit();
        return bench::reportBias({setBias(options.settings(), options.database, volts, bench::interrupted)});
    };
    addOptional(add(bias, "set", "Ramp the bias to a voltage, and leave it on", ramp, "bias set 67.5"), "VOLTS",
                volts, "The bias, in V; by default the setting supply.volts");

    add(bias, "off", "Ramp down and switch off every supply that this bench has left on", biasOff, "bias off")
        ->add_flag("--force", options_.force, "Ramp down even if another program is using the supply");

    auto& address = keep<std::string>();
    const auto forget = [&address](const Options& options) {
        bench::forgetSupply(address, options.database);
        return Report().add("forgotten", address);
    };
    add(bias, "forget", "Stop looking for a supply that was left on and has been taken away", forget,
        "bias forget tcp:192.168.1.19")
        ->add_option("ADDRESS", address, "The supply's address, as `bias off` prints it")
        ->required();

    const auto read = [](const Options& options) {
        return bench::reportBias({readBias(options.settings(), options.database)});
    };
    add(bias, "status", "Read the supply's voltage and current", read, "bias status");
}

void CommandLine::addSlowControlCommands() {
    CLI::App* slow = group("slow", "Slow control: record and look up voltages, currents and temperatures");
    const auto watch = [](const Options& options) {
        return watchInstruments(options.settings(), options.database, untilTheEnd(options));
    };
    addSeconds(add(slow, "watch", "Keep reading the instruments into the database, as every run does", watch,
                   "slow watch"),
               kEndsByItself);

    auto& since = keep<std::string>();
    const auto lookBack = [&since](const Options& options) {
        db::Database database(options.database);
        return bench::reportReadings(since, options.out, options.existing(), database);
    };
    CLI::App* history =
        add(slow, "history", "Sum up the stored readings and list the alarms; --out writes every reading as CSV",
            lookBack, "slow history --since 2026-03-01 --out readings.csv");
    history->add_option("--since", since, "Leave out what is older than this date or time, in UTC")
        ->type_name("TIME");
    addOutputFile(history)->required(false);
}

}  // namespace beambench::cli
