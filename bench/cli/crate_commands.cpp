#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/digitizers/utca/emulated_crates.hpp"
#include "bench/digitizers/utca/registers.hpp"
#include "bench/emulation/emulation.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/log.hpp"

namespace beambench::cli {
namespace {

/// The crates that a command is for. Each one's failure is its own, so that one that is off hides no other.
class Crates {
public:
    using Work =
        std::function<void(const bench::Settings&, const utca::CrateAddress&, Report& row, std::string& text)>;

    explicit Crates(const Options& options) : options_(options), all_(options.chosenCrates()) {
        if (!all_.front().namesCrate()) {
            bench::logWarning(
                "no crate is named with --address or crate.amc13: this is an emulator that ends with the command");
        }
    }

    [[nodiscard]] const std::vector<bench::Settings>& all() const { return all_; }

    /// Prints what `work` says: of one crate as it is, and of several as the list `crates`.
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

bench::Registers registersOf(const Options& options, const bench::Settings& crate,
                             const utca::CrateAddress& address) {
    return {crate, address, {options.slot, options.channel}, options.addressTable};
}

void describeRegister(const utca::Register& where, std::uint32_t value, Report& row, std::string& text) {
    row.add("register", where.name).add("address", where.address).add("value", value);
    text += fmt::format("{} = {:#x} ({})\n", where.name, value, value);
}

}  // namespace

int emulateCrate(const Options& options) {
    bench::catchInterrupts();
    const bench::Settings settings = options.seededSettings();
    if (settings.experiment.crates > 1 || !settings.experiment.frontEnds.empty()) {
        const bench::EmulatedCrates emulated(settings, bench::EmulatedCrates::Ports::AsSet);
        const bench::Settings::Experiment& all = emulated.settings().experiment;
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
    const std::vector<bench::Settings> crates = options.chosenCrates();
    if (!crates.front().namesCrate()) {
        throw InputError("name the emulated crate with --address or crate.amc13");
    }
    for (const bench::Settings& crate : crates) {
        bench::tellEmulator(crate, bench::CrateAtHand(crate).address, options.value);
    }
    Report().add("told", options.value).print(options.json);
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

int readRegister(const Options& options) {
    return Crates(options).report([&](const auto& crate, const auto& address, Report& row, std::string& text) {
        bench::Registers registers = registersOf(options, crate, address);
        const utca::Register where = registers.find(options.registerName);
        describeRegister(where, registers.read(where), row, text);
    });
}

int writeRegister(const Options& options) {
    const std::uint32_t value = utca::parseWord(options.value, "the value");
    return Crates(options).report([&](const auto& crate, const auto& address, Report& row, std::string& text) {
        bench::Registers registers = registersOf(options, crate, address);
        const utca::Register where = registers.find(options.registerName);
        registers.write(where, value);
        describeRegister(where, value, row, text);
    });
}

int dumpRegisters(const Options& options) {
    return Crates(options).report([&](const auto& crate, const auto& address, Report& row, std::string& text) {
        bench::Registers registers = registersOf(options, crate, address);
        for (const utca::Register& where : registers.all()) {
            const std::uint32_t value = registers.read(where);
            row.add("registers/" + where.name, value);
            text +=
                fmt::format("{:<30} {:#08x} {:#010x}  {}\n", where.name, where.address, value, where.description);
        }
    });
}

}  // namespace beambench::cli
