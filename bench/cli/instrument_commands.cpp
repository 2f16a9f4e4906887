// `bias`, `stage`, `slow`, and `emulate` for the instruments.

#include "bench/cli/command_line.hpp"
#include "bench/instruments/bias_reports.hpp"
#include "bench/instruments/served_instrument.hpp"
#include "bench/instruments/stage_reports.hpp"
#include "bench/readout/digitizer.hpp"
#include "bench/support/interrupt.hpp"

namespace beambench::cli {
namespace {

/// From now on no signal ends the program, so that its exit status tells whether the bias is on.
void holdSignalsUntilExit() {
    bench::catchInterrupts();
    [[maybe_unused]] static const auto* const volatile untilExit = new bench::Uninterruptible;
}

bench::KeepGoing untilTheEnd(const Options& options) {
    bench::catchInterrupts();
    return [&options](const std::function<void()>& meanwhile) { awaitEndOrInterrupt(options.seconds, meanwhile); };
}

std::function<void(const std::string&)> announcer(const Options& options) {
    return [&options](const std::string& address) { Report().add("address", address).print(options.json); };
}

void addPort(CLI::App* served, bench::ServeRequest& request, const char* help) {
    addOptional(served, "--port", request.port, help)
        ->excludes(served->add_flag("--serial", request.serial,
                                    "Serve on an emulated serial port (a pseudo-terminal), and not on TCP"));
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
            serveInstrument(request, options.settings(), announcer(options), untilTheEnd(options));
            return kDone;
        };
        CLI::App* served = add(app_.get_subcommand("emulate"), name, purpose, serveUntilTheEnd,
                               std::string("emulate ") + name + " --crate 127.0.0.1");
        addShorthand(served, "--crate", "crate.amc13")
            ->type_name("HOST[:PORT]")
            ->description("The address of an emulated crate that the instrument is connected to");
        addPort(served, request,
                "The TCP port, or 0 for any free one; by default 5025 for a supply or 1470 for CAEN's, 5026 for a "
                "pulser and "
                "5027 for a thermometer");
        addSeconds(served, kEndsByItself);
    }

    auto& request = keep<bench::ServeRequest>();
    const auto serveUntilTheEnd = [&request](const Options& options) {
        serveStage(request, options.settings(), announcer(options), untilTheEnd(options));
        return kDone;
    };
    CLI::App* served = add(app_.get_subcommand("emulate"), "stage", "Emulate a motorised stage with two axes",
                           serveUntilTheEnd, "emulate stage --set emulator.stage_model=pi");
    addPort(served, request,
            "The TCP port, or 0 for any free one; by default 55550 for Zaber's stage and 50000 for PI's");
    addSeconds(served, kEndsByItself);

    for (const bench::DigitizerKind* kind : bench::allDigitizerKinds()) {
        if (!kind->serve) {
            continue;
        }
        auto& port = keep<std::optional<std::uint16_t>>();
        const auto serve = [kind, &port](const Options& options) {
            const bench::KeepGoing keepGoing = untilTheEnd(options);
            kind->serve(options.seededSettings(), port, [&](const std::string& address) {
                announcer(options)(address);
                keepGoing([] {});
            });
            return kDone;
        };
        const std::string name(kind->name);
        served = add(app_.get_subcommand("emulate"), name, "Emulate " + std::string(kind->summary), serve,
                     "emulate " + name + " --port 0");
        addOptional(served, "--port", port, "The TCP port, or 0 for any free one; by default that of a real one");
        addShorthand(served, "--seed", "beam.seed")->type_name("INT");
        addSeconds(served, kEndsByItself);
    }
}

void CommandLine::addStageCommands() {
    CLI::App* stage = group("stage", "Move the motorised stage that carries the detector");
    const auto read = [](const Options& options) { return bench::reportStage(options.settings()); };
    add(stage, "status", "Read where each axis is", read, "stage status");

    auto& names = keep<std::vector<std::string>>();
    const auto home = [&names](const Options& options) {
        bench::catchInterrupts();
        return bench::homeStage(names, options.settings(), options.database);
    };
    add(stage, "home", "Drive axes to their reference marks, as is needed after they are switched on", home,
        "stage home")
        ->add_option("AXIS", names, "The axes' names in the settings; all by default");

    auto& request = keep<bench::StageMove>();
    const auto drive = [&request](const Options& options) {
        bench::catchInterrupts();
        return moveStage(request, options.settings(), options.database);
    };
    CLI::App* move =
        add(stage, "move", "Move axes, and wait until they have arrived", drive, "stage move x=112.5 y=75");
    move->add_option("TARGET", request.targets, "An axis and its position in mm, as AXIS=MM")->required();
    move->add_flag("--by", request.isRelative, "Take the numbers as distances from where the axes are now");

    const auto stop = [](const Options& options) { return bench::stopStage(options.settings()); };
    add(stage, "stop", "Stop every axis, even while another program moves it", stop, "stage stop");
}

void CommandLine::addBiasCommands() {
    CLI::App* bias = group("bias", "Control the supply of the sensors' bias voltage");
    auto& volts = keep<std::optional<double>>();
    auto& name = keep<std::string>();
    const auto ramp = [&volts, &name](const Options& options) {
        holdSignalsUntilExit();
        return bench::reportBias(
            {setBias(withOnlySupply(options.settings(), name), options.database, volts, bench::interrupted)});
    };
    CLI::App* set = add(bias, "set", "Ramp the bias to a voltage, and leave it on", ramp, "bias set 67.5");
    addOptional(set, "VOLTS", volts, "The bias, in V; by default the setting supply.volts");
    set->add_option("--supply", name, "Ramp the supply of the section [bias.NAME], and not that of [supply]")
        ->type_name("NAME");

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
        return bench::reportBias(readEveryBias(options.settings(), options.database));
    };
    add(bias, "status", "Read each supply's voltage and current", read, "bias status");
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
