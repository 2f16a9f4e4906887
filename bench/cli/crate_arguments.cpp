// The arguments of `emulate crate`, `emulate tell` and `reg`.

#include "bench/cli/command_line.hpp"

namespace beambench::cli {

void CommandLine::addCrateCommands() {
    CLI::App* crate = add(group("emulate", "Run an emulated device that other programs can connect to"), "crate",
                          "Emulate a crate: an AMC13 readout board and its WFD5 digitizers", emulateCrate,
                          "emulate crate --set emulator.faults=bad_crc@3");
    addShorthand(crate, "--seed", "beam.seed")->type_name("INT");
    addShorthand(crate, "--crates", "experiment.crates")->type_name("INT");
    addSeconds(crate, kEndsByItself);

    CLI::App* tell = add(app_.get_subcommand("emulate"), "tell",
                         "Change the beam or temperature of a running emulated crate, or give it a fault",
                         tellEmulator, "emulate tell 'fault bad_crc:3' --address 127.0.0.1");
    tell->add_option("LINE", options_.value,
                     "The change to make: beam 0|1, celsius DEGREES, or fault KIND[:ARGUMENT]")
        ->required();

    CLI::App* reg = group("reg", "Read and write a board's registers");
    for (CLI::App* command :
         {tell, add(reg, "boards", "List the crate's boards", listBoards, "reg boards --address 127.0.0.1")}) {
        addShorthand(command, "--address", "crate.amc13")->type_name("HOST[:PORT]");
        addCrateChoice(command);
    }
    CLI::App* read = add(reg, "read", "Read one register", readRegister,
                         "reg read firmware.version --slot 3 --address 127.0.0.1");
    CLI::App* write = add(reg, "write", "Write one register", writeRegister,
                          "reg write trigger_delay 4 --slot 3 --address 127.0.0.1");
    CLI::App* dump =
        add(reg, "dump", "Read all of a board's registers", dumpRegisters, "reg dump --address 127.0.0.1");
    for (CLI::App* command : {read, write, dump}) {
        if (command != dump) {
            command
                ->add_option("REGISTER", options_.registerName,
                             "The register's name in the address table, or its address")
                ->required();
        }
        addShorthand(command, "--address", "crate.amc13")->type_name("HOST[:PORT]");
        addCrateChoice(command);
        CLI::Option* slot =
            command->add_option("--slot", options_.slot, "Talk to the WFD5 in this slot, and not to the AMC13")
                ->check(CLI::Range(1, 12));
        addOptional(command, "--channel", options_.channel,
                    "Talk to the chip of this channel on the WFD5 in --slot")
            ->check(CLI::Range(0, 4))
            ->needs(slot);
        command
            ->add_option("--table", options_.addressTable,
                         "Use this address table, in uHAL's XML format, and not the built-in one")
            ->type_name("FILE");
    }
    write->add_option("VALUE", options_.value, "The value to write, in decimal, or in hexadecimal after 0x")
        ->required();
}

}  // namespace beambench::cli
