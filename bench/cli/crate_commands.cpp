#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/desk/hardware.hpp"
#include "bench/emulation.hpp"
#include "bench/experiment/hall.hpp"
#include "bench/interrupt.hpp"
#include "bench/log.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::cli {
namespace {

bench::CrateAtHand crateOf(const bench::Settings& settings) {
    if (settings.crate.amc13.empty()) {
        bench::logWarning(
            "no crate is named with --address or crate.amc13: this is an emulator that ends with the command");
    }
    return bench::CrateAtHand(settings);
}

/// The board, or the channel chip on it, that the options name.
struct Target {
    explicit Target(const Options& options)
        : settings(options.seededSettings()),
          crate(crateOf(settings)),
          registers(settings, crate.address, {options.slot, options.channel}, options.addressTable) {}

    bench::Settings settings;
    bench::CrateAtHand crate;
    bench::Registers registers;
};

int printRegister(const Options& options, const utca::Register& where, std::uint32_t value) {
    Report report;
    report.add("register", where.name).add("address", where.address).add("value", value);
    report.setText(fmt::format("{} = {:#x} ({})\n", where.name, value, value));
    report.print(options.json);
    return kDone;
}

}  // namespace

int emulateCrate(const Options& options) {
    bench::catchInterrupts();
    const bench::Settings settings = options.seededSettings();
    if (settings.experiment.crates > 1 || !settings.experiment.frontEnds.empty()) {
        const bench::Hall hall(settings, bench::Hall::Ports::AsSet);
        const bench::Settings::Experiment& all = hall.settings().experiment;
        Report().add("amc13", all.amc13).add("link", all.link).add("seed", settings.seed).print(options.json);
        bench::logInfo(
            "serving until Ctrl-C, on one timing system: give a run these as experiment.amc13 and "
            "experiment.link");
        awaitEndOrInterrupt(options.seconds, [] {});
        return kDone;
    }
    const auto emulator = bench::serveEmulator(settings);
    Report report;
    report.add("amc13", emulator->amc13Address()).add("link", emulator->linkAddress());
    report.add("channels", emulator->detector().map().size()).add("seed", settings.seed).print(options.json);
    bench::logInfo(
        fmt::format("serving until Ctrl-C; take data with: beambench run --set crate.amc13={} --set crate.link={}",
                    emulator->amc13Address(), emulator->linkAddress()));
    awaitEndOrInterrupt(options.seconds, [] {});
    return kDone;
}

int tellEmulator(const Options& options) {
    const bench::Settings settings = options.settings();
    if (settings.crate.amc13.empty()) {
        throw InputError("name the emulated crate with --address or crate.amc13");
    }
    bench::tellEmulator(settings, bench::CrateAtHand(settings).address, options.value);
    Report().add("told", options.value).print(options.json);
    return kDone;
}

int listBoards(const Options& options) {
    const bench::Settings settings = options.seededSettings();
    Report().addTable("boards", bench::boardsOf(settings, crateOf(settings).address)).print(options.json);
    return kDone;
}

int readRegister(const Options& options) {
    Target target(options);
    const utca::Register where = target.registers.find(options.registerName);
    return printRegister(options, where, target.registers.read(where));
}

int writeRegister(const Options& options) {
    Target target(options);
    const utca::Register where = target.registers.find(options.registerName);
    const std::uint32_t value = utca::parseWord(options.value, "the value");
    target.registers.write(where, value);
    return printRegister(options, where, value);
}

int dumpRegisters(const Options& options) {
    Target target(options);
    Report report;
    std::string text;
    for (const utca::Register& where : target.registers.all()) {
        const std::uint32_t value = target.registers.read(where);
        report.add("registers/" + where.name, value);
        text += fmt::format("{:<30} {:#08x} {:#010x}  {}\n", where.name, where.address, value, where.description);
    }
    report.setText(text);
    report.print(options.json);
    return kDone;
}

}  // namespace beambench::cli
