// The arguments of the commands that look after the hardware and its records.

#include <algorithm>

#include "bench/cli/command_line.hpp"

namespace beambench::cli {

void CommandLine::addCrateCommands() {
    CLI::App* crate = add(group("emulate", "Serve an emulated device"), "crate", "An AMC13 and its WFD5s",
                          emulateCrate, "emulate crate --set emulator.faults=bad_crc@3");
    addShorthand(crate, "--seed", "beam.seed")->type_name("INT");
    addShorthand(crate, "--crates", "experiment.crates")->type_name("INT");
    addSeconds(crate, "End after this long, and not at Ctrl-C");

    CLI::App* tell =
        add(app_.get_subcommand("emulate"), "tell", "Change a running crate's beam, or give it a fault",
            tellEmulator, "emulate tell 'fault bad_crc:3' --address 127.0.0.1");
    tell->add_option("LINE", options_.value, "beam 0|1, celsius DEGREES, or fault KIND[:ARGUMENT]")->required();

    CLI::App* reg = group("reg", "Read and write a board's registers");
    for (CLI::App* command :
         {tell, add(reg, "boards", "List the crate's boards", listBoards, "reg boards --address 127.0.0.1")}) {
        addShorthand(command, "--address", "crate.amc13")->type_name("HOST[:PORT]");
        addCrateChoice(command);
    }
    CLI::App* read =
        add(reg, "read", "Read one", readRegister, "reg read firmware.version --slot 3 --address 127.0.0.1");
    CLI::App* write =
        add(reg, "write", "Write one", writeRegister, "reg write trigger_delay 4 --slot 3 --address 127.0.0.1");
    CLI::App* dump = add(reg, "dump", "Read all", dumpRegisters, "reg dump --address 127.0.0.1");
    for (CLI::App* command : {read, write, dump}) {
        if (command != dump) {
            command->add_option("REGISTER", options_.registerName, "A name from the address table, or an address")
                ->required();
        }
        addShorthand(command, "--address", "crate.amc13")->type_name("HOST[:PORT]");
        addCrateChoice(command);
        CLI::Option* slot =
            command->add_option("--slot", options_.slot, "A WFD5, and not the AMC13")->check(CLI::Range(1, 12));
        command
            ->add_option_function<unsigned>(
                "--channel", [this](unsigned c) { options_.channel = c; }, "A channel chip of that WFD5")
            ->check(CLI::Range(0, 4))
            ->needs(slot);
        command->add_option("--table", options_.addressTable, "An address table in uHAL's XML form")
            ->type_name("FILE");
    }
    write->add_option("VALUE", options_.value, "Decimal, or hexadecimal after 0x")->required();
}

void CommandLine::addInstrumentCommands() {
    using enum bench::InstrumentKind;
    for (const auto& [name, purpose, kind] : {std::tuple{"supply", "A bias supply", Supply},
                                              {"pulser", "A pulse generator", Pulser},
                                              {"thermometer", "A thermometer", Thermometer}}) {
        CLI::App* served = add(app_.get_subcommand("emulate"), name, purpose, emulateInstrument,
                               std::string("emulate ") + name + " --crate 127.0.0.1");
        served->preparse_callback([this, kind = kind](std::size_t /*arguments*/) { options_.instrument = kind; });
        addShorthand(served, "--crate", "crate.amc13")
            ->type_name("HOST[:PORT]")
            ->description("An emulated crate that it acts on");
        served
            ->add_option_function<std::uint16_t>(
                "--port", [this](std::uint16_t port) { options_.port = port; },
                "0 for any; by default 5025, 5026 or 5027")
            ->excludes(served->add_flag("--serial", options_.serial, "On a pseudo-terminal, and not on TCP"));
        addSeconds(served, "End after this long, and not at Ctrl-C");
    }

    CLI::App* board = add(app_.get_subcommand("emulate"), "vck190", "A VCK190 and its server", emulateVck190,
                          "emulate vck190 --set aie.faults=reorder");
    board->add_option_function<std::uint16_t>(
        "--port", [this](std::uint16_t port) { options_.port = port; }, "0 for any; 5190 by default");
    addSeconds(board, "End after this long, and not at Ctrl-C");

    CLI::App* bias = group("bias", "Ramp the sensors' bias supply");
    add(bias, "set", "Ramp to a voltage, and leave it there", setBias, "bias set 67.5")
        ->add_option_function<double>(
            "VOLTS", [this](double volts) { options_.volts = volts; }, "supply.volts by default");
    add(bias, "off", "Ramp down and switch off every supply that this bench has left on", biasOff, "bias off")
        ->add_flag("--force", options_.force, "Even if another program is using the supply");
    add(bias, "forget", "Stop looking for a supply that was left on and has been taken away", forgetSupply,
        "bias forget tcp:192.168.1.19")
        ->add_option("ADDRESS", options_.value, "As `bias off` names it")
        ->required();
    add(bias, "status", "Read the supply", biasStatus, "bias status");

    CLI::App* slow = group("slow", "Voltages, currents and temperatures");
    addSeconds(
        add(slow, "watch", "Poll them into the database, as every run does", watchInstruments, "slow watch"),
        "End after this long, and not at Ctrl-C");
    CLI::App* history = add(slow, "history", "What was read, and the alarms", showHistory,
                            "slow history --since 2026-03-01 --out readings.csv");
    history->add_option("--since", options_.time, "In UTC")->type_name("TIME");
    addOutputFile(history)->required(false);
}

void CommandLine::addCommissioningCommands() {
    CLI::App* steps = add(&app_, "procedure", "Commission a crate: a verdict and constants for each channel",
                          procedure, "procedure all --out reports");
    steps->add_option("NAME", options_.input, "all, another shipped procedure, or a file")->required();
    steps->add_option("--out", options_.out, "The folder for the report; that of the runs by default")
        ->type_name("DIR");
    addChannels(steps);
    addCrateChoice(steps);
    steps->add_option("--skip", options_.skipped, "Mark these channels as not tested")
        ->delimiter(',')
        ->allow_extra_args(false);
    steps->add_flag("--resume", options_.resume,
                    "Go on with the last one of this name, if it did not reach its end");
    steps->add_flag("--ask", options_.ask, "Prompt the operator even if the crate is emulated");
    steps->add_option("--sign-off", options_.signOff, "Who signs the result off, if it is a pass")
        ->type_name("NAME");
    addShorthand(steps, "--seed", "beam.seed")->type_name("INT");
    addProvenance(steps);

    CLI::App* scenarios = add(&app_, "regress", "Run scenario files, and compare with what they expect", regress,
                              "regress --junit results.xml --require cuda");
    scenarios->add_option(
        "DIR", options_.input,
        "A folder of scenarios, with its subfolders, or one scenario; the shipped ones by default");
    scenarios->add_option("--junit", options_.junit, "Write the outcomes there. It replaces only a JUnit file")
        ->type_name("FILE");
    scenarios
        ->add_option("--baseline", options_.baseline,
                     "Results and speeds to compare with; baseline.csv beside the scenarios by default")
        ->type_name("FILE");
    scenarios->add_flag("--save-baseline", options_.saveBaseline, "Write that instead, if nothing fails");
    scenarios->add_option("--require", options_.required, "A backend whose absence is a failure")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("NAME");
}

void CommandLine::addCalibrationCommands() {
    std::vector<std::string> kinds;
    std::ranges::transform(db::kCalibrationKinds, std::back_inserter(kinds),
                           [](const db::CalibrationKind& kind) { return std::string(kind.name); });
    CLI::App* calib = group("calib", "The stored constants");
    CLI::App* list = add(calib, "list", "Every set", listCalibrations, "calib list --kind gain");
    CLI::App* show = add(calib, "show", "The constants of some sets, or those in force", showCalibrations,
                         "calib show --kind gain");
    CLI::App* out =
        add(calib, "export", "The same as CSV", exportCalibrations, "calib export --out constants.csv");
    addOutputFile(out);
    for (CLI::App* command : {list, show, out}) {
        command->add_option("--kind", options_.kind, "Only this")->transform(oneOf("kind of calibration", kinds));
        if (command != list) {
            command->add_option("SET", options_.sets, "Their numbers");
            command->add_option("--at", options_.time, "In force at this time in UTC, and not now")
                ->type_name("TIME");
            addShorthand(command, "--tag", "calib.tag");
        }
    }
    add(calib, "diff", "Compare two sets", compareCalibrations, "calib diff 7 18")
        ->add_option("SET", options_.sets, "Their numbers")
        ->required()
        ->expected(2);
    CLI::App* history = add(calib, "history", "One part's constant in every set", showCalibrationHistory,
                            "calib history pedestal wfd5-101:0");
    history->add_option("KIND", options_.kind, "Such as gain")
        ->required()
        ->transform(oneOf("kind of calibration", kinds));
    history->add_option("PART", options_.value, "As `calib show` names it")->required();
    CLI::App* in = add(calib, "import", "Add the sets of a CSV file", importCalibrations,
                       "calib import gains.csv --comment 'from the test beam'");
    in->add_option("FILE", options_.input, "With the columns kind, part and value")->required();
    in->add_flag("--emulated", options_.emulated, "For the emulator, and not for real hardware");
    addProvenance(in);
}

void CommandLine::addBenchCommands() {
    CLI::App* runs = group("runs", "The catalogue of runs and procedures");
    add(runs, "list", "The newest 1000", listRuns, "runs list --find laser")
        ->add_option("--find", options_.value, "Of those with this in a comment, name, date or number")
        ->type_name("TEXT");
    CLI::App* comment = add(runs, "comment", "Add a comment", commentOnRun, "runs comment 12 'door was open'");
    comment->add_option("RUN", options_.run, "Its number")->required();
    comment->add_option("TEXT", options_.value, "The comment")->required();
    CLI::App* sign =
        add(runs, "sign", "Sign off the result of a procedure", signRun, "runs sign 12 'Ada Lovelace'");
    sign->add_option("RUN", options_.run, "Its number")->required();
    sign->add_option("NAME", options_.value, "Who accepts the result")->required();

    CLI::App* mask = group("mask", "Channels that runs ignore when they look for islands");
    for (CLI::App* command :
         {add(mask, "add", "Mask channels from the next run on", addMasks, "mask add 30 --crate 2"),
          add(mask, "remove", "Use channels again from the next run on", removeMasks, "mask remove 30")}) {
        command->add_option("CHANNEL", options_.channels, "Their numbers, from 0")->delimiter(',')->required();
        addCrateChoice(command);
    }
    add(mask, "list", "The masked sensors", listMasks, "mask list");

    addOutputFolder(
        add(&app_, "doctor", "Check this machine and the crate", doctor, "doctor --settings crate.toml"));
    add(&app_, "settings", "Print the settings in force, with their meanings", showSettings,
        "settings > bench.toml")
        ->add_option("--from", options_.input, "Those that a run was taken with")
        ->type_name("FILE");
}

}  // namespace beambench::cli
