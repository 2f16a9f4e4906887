// `emulate crate`, `emulate tell` and `reg`.

#include <fmt/core.h>
#include <fmt/format.h>

#include "beambench/errors.hpp"
#include "bench/cli/command_line.hpp"
#include "bench/cli/report.hpp"
#include "bench/digitizers/utca/emulated_crates.hpp"
#include "bench/digitizers/utca/registers.hpp"
#include "bench/emulation/emulation.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/log.hpp"

namespace beambench::cli {
namespace {

struct CrateArguments {
    bench::Chip chip;
    std::string addressTable;
    std::string registerName;
    std::string value;  ///< to write to the register, or to tell the emulator
};

/// The crates that a command acts on. Each fails by itself, so that a crate which is off does not hide the others.
class Crates {
public:
    using Work =
        std::function<void(const bench::Settings&, const utca::CrateAddress&, Report& row, std::string& text)>;

    explicit Crates(const Options& options) : options_(options), all_(options.chosenCrates()) {
        if (!all_.front().namesDigitizer()) {
            bench::logWarning(
                "no crate is named with --address or crate.amc13, so the command talks to an emulated crate that "
                "ends with it");
        }
    }

    [[nodiscard]] const std::vector<bench::Settings>& all() const { return all_; }

    /// Prints the report of `work`: as it is for one crate, and as the list `crates` for several.
    [[nodiscard]] int report(const Work& work) const {
        Report::Rows rows;
        std::string text;
        int status = kDone;
        for (const bench::Settings& crate : all_) {
            Report& row = rows.emplace_back().add("crate", crate.crate.number);
            text += all_.size() > 1 ? fmt::format("crate {}:\n", crate.crate.number) : "";
            try {
                work(crate, bench::CrateAtHand(crate).address, row, text);
            } catch (const DeviceError& error) {
                if (all_.size() == 1) {
                    throw;
                }
                row.add("error", error.what());
                text += bench::printable(error.what()) + '\n';
                status = kFailed;
            }
        }
        Report whole = all_.size() == 1 ? rows.front() : Report().addRows("crates", rows);
        whole.setText(text);
        whole.print(options_.json);
        return status;
    }

private:
    const Options& options_;
    std::vector<bench::Settings> all_;
};

bench::Registers registersOf(const CrateArguments& arguments, const bench::Settings& crate,
                             const utca::CrateAddress& address) {
    return {crate, address, arguments.chip, arguments.addressTable};
}

void describeRegister(const utca::Register& where, std::uint32_t value, Report& row, std::string& text) {
    row.add("register", where.name).add("address", where.address).add("value", value);
    text += fmt::format("{} = {:#x} ({})\n", where.name, value, value);
}

int emulateCrate(const Options& options) {
    bench::catchInterrupts();
    const bench::Settings settings = options.seededSettings();
    if (settings.experiment.crates > 1 || !settings.experiment.frontEnds.empty()) {
        const bench::EmulatedCrates emulated(settings, bench::EmulatedCrates::Ports::AsSet);
        const bench::Settings::Experiment& all = emulated.settings().experiment;
        Report().add("amc13", all.amc13).add("link", all.link).add("seed", settings.seed).print(options.json);
        bench::logInfo(
            "serving until Ctrl-C; the crates share one timing system. To take data, give a run these addresses "
            "as the settings experiment.amc13 and experiment.link");
        awaitEndOrInterrupt(options.seconds, [] {});
        return kDone;
    }
    const auto emulator = bench::serveEmulator(settings);
    Report report;
    report.add("amc13", emulator->amc13Address()).add("link", emulator->linkAddress());
    report.add("channels", bench::channelMapOf(settings.crate).size())
        .add("seed", settings.seed)
        .print(options.json);
    bench::logInfo(
        fmt::format("serving until Ctrl-C; take data with: beambench run --set crate.amc13={} --set crate.link={}",
                    emulator->amc13Address(), emulator->linkAddress()));
    awaitEndOrInterrupt(options.seconds, [] {});
    return kDone;
}

int tellEmulator(const Options& options, const CrateArguments& arguments) {
    const std::vector<bench::Settings> crates = options.chosenCrates();
    if (!crates.front().namesDigitizer()) {
        throw InputError("name the emulated crate with --address or crate.amc13");
    }
    for (const bench::Settings& crate : crates) {
        bench::tellEmulator(crate.crate, bench::CrateAtHand(crate).address, arguments.value);
    }
    Report().add("told", arguments.value).print(options.json);
    return kDone;
}

int listBoards(const Options& options) {
    const Crates crates(options);
    bench::Table all;
    std::vector<std::string> errors;
    for (const bench::Settings& crate : crates.all()) {
        try {
            bench::Table own = bench::boardsOf(crate, bench::CrateAtHand(crate).address);
            all.columns = own.columns;
            all.columns.insert(all.columns.begin(), "crate");
            for (bench::Table::Row& row : own.rows) {
                row.insert(row.begin(), std::int64_t{crate.crate.number});
                all.rows.push_back(row);
            }
        } catch (const DeviceError& error) {
            bench::logError(errors.emplace_back(fmt::format("crate {}: {}", crate.crate.number, error.what())));
        }
    }
    Report report;
    if (!errors.empty()) {
        report.add("error", fmt::to_string(fmt::join(errors, "; ")));
    }
    report.addTable("boards", all).print(options.json);
    return errors.empty() ? kDone : kFailed;
}

int readRegister(const Options& options, const CrateArguments& arguments) {
    return Crates(options).report([&](const auto& crate, const auto& address, Report& row, std::string& text) {
        bench::Registers registers = registersOf(arguments, crate, address);
        const utca::Register where = registers.find(arguments.registerName);
        describeRegister(where, registers.read(where), row, text);
    });
}

int writeRegister(const Options& options, const CrateArguments& arguments) {
    const std::uint32_t value = utca::parseWord(arguments.value, "the value");
    return Crates(options).report([&](const auto& crate, const auto& address, Report& row, std::string& text) {
        bench::Registers registers = registersOf(arguments, crate, address);
        const utca::Register where = registers.find(arguments.registerName);
        registers.write(where, value);
        describeRegister(where, value, row, text);
    });
}

int dumpRegisters(const Options& options, const CrateArguments& arguments) {
    return Crates(options).report([&](const auto& crate, const auto& address, Report& row, std::string& text) {
        bench::Registers registers = registersOf(arguments, crate, address);
        for (const utca::Register& where : registers.all()) {
            const auto [value, error] = registers.tryToRead(where);
            if (value) {
                row.add("registers/" + where.name, *value);
            } else {
                row.add("errors/" + where.name, error);
            }
            text += fmt::format("{:<30} {:#08x} {}  {}\n", where.name, where.address,
                                value ? fmt::format("{:#010x}", *value) : error, where.description);
        }
    });
}

}  // namespace

void CommandLine::addCrateCommands() {
    auto& own = keep<CrateArguments>();
    const auto withOwn = [&own](int (*command)(const Options&, const CrateArguments&)) {
        return Command([&own, command](const Options& options) { return command(options, own); });
    };

    CLI::App* crate = add(group("emulate", "Run an emulated device that other programs can connect to"), "crate",
                          "Emulate a crate: an AMC13 readout board and its WFD5 digitizers", emulateCrate,
                          "emulate crate --set emulator.faults=bad_crc@3");
    addShorthand(crate, "--seed", "beam.seed")->type_name("INT");
    addShorthand(crate, "--crates", "experiment.crates")->type_name("INT");
    addSeconds(crate, kEndsByItself);

    CLI::App* tell = add(app_.get_subcommand("emulate"), "tell",
                         "Change the beam or temperature of a running emulated crate, or give it a fault",
                         withOwn(tellEmulator), "emulate tell 'fault bad_crc:3' --address 127.0.0.1");
    tell->add_option("LINE", own.value,
                     "The change to make: beam 0|1, celsius DEGREES, power 0|1, fault KIND[:ARGUMENT], or mend, "
                     "which ends the lasting faults")
        ->required();

    CLI::App* reg = group("reg", "Read and write a board's registers");
    for (CLI::App* command :
         {tell, add(reg, "boards", "List the crate's boards", listBoards, "reg boards --address 127.0.0.1")}) {
        addShorthand(command, "--address", "crate.amc13")->type_name("HOST[:PORT]");
        addCrateChoice(command);
    }
    CLI::App* read = add(reg, "read", "Read one register", withOwn(readRegister),
                         "reg read firmware.version --slot 3 --address 127.0.0.1");
    CLI::App* write = add(reg, "write", "Write one register", withOwn(writeRegister),
                          "reg write trigger_delay 4 --slot 3 --address 127.0.0.1");
    CLI::App* dump = add(reg, "dump", "Read all of a board's registers", withOwn(dumpRegisters),
                         "reg dump --address 127.0.0.1");
    for (CLI::App* command : {read, write, dump}) {
        if (command != dump) {
            command
                ->add_option("REGISTER", own.registerName,
                             "The register's name in the address table, or its address")
                ->required();
        }
        addShorthand(command, "--address", "crate.amc13")->type_name("HOST[:PORT]");
        addCrateChoice(command);
        CLI::Option* slot =
            command->add_option("--slot", own.chip.slot, "Talk to the WFD5 in this slot, and not to the AMC13")
                ->check(CLI::Range(1, 12));
        addOptional(command, "--channel", own.chip.channel,
                    "Talk to the chip of this channel on the WFD5 in --slot")
            ->check(CLI::Range(0, 4))
            ->needs(slot);
        command
            ->add_option("--table", own.addressTable,
                         "Use this address table, in uHAL's XML format, and not the built-in one")
            ->type_name("FILE");
    }
    write->add_option("VALUE", own.value, "The value to write, in decimal, or in hexadecimal after 0x")
        ->required();
}

}  // namespace beambench::cli
