#include <fmt/core.h>

#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/emulation.hpp"
#include "bench/interrupt.hpp"
#include "bench/log.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::cli {
namespace {

/// The board, or the channel chip on it, that the options name.
class Target {
public:
    explicit Target(const Options& options)
        : settings_(options.seededSettings()),
          channel_(options.channel),
          where_(settings_),
          table_(tableFor(options)),
          board_(options.slot == 0 ? where_.address.amc13 : where_.address.boards.at(options.slot - 1), table_,
                 bench::retryPolicyOf(settings_)) {
        if (where_.ownEmulator) {
            bench::logWarning(
                "no crate is named with --address or crate.amc13: this is an emulator that ends with the command");
        }
    }

    /// By name, or by address.
    [[nodiscard]] utca::Register find(const std::string& text) const {
        const bool numeric = channel_ || (!text.empty() && text.front() >= '0' && text.front() <= '9');
        return numeric ? utca::Register{.name = text, .address = utca::parseWord(text, "the register")}
                       : table_.at(text);
    }

    /// Those that can be read without side effects.
    [[nodiscard]] std::vector<utca::Register> all() const {
        std::vector<utca::Register> registers;
        for (std::uint32_t address = 0; channel_ && address <= wire::wfd5::channel_register::kAsyncPretrigger;
             ++address) {
            registers.push_back(find(fmt::format("{:#04x}", address)));
        }
        if (!channel_) {
            std::ranges::copy_if(table_.registers(), std::back_inserter(registers),
                                 [](const utca::Register& r) { return r.readable && !r.isPort; });
        }
        return registers;
    }

    std::uint32_t read(const utca::Register& where) {
        return channel_ ? board_.readChannel(*channel_, where.address) : board_.read(where);
    }

    void write(const utca::Register& where, std::uint32_t value) {
        channel_ ? board_.writeChannel(*channel_, where.address, value) : board_.write(where, value);
    }

private:
    static utca::AddressTable tableFor(const Options& options) {
        if (!options.addressTable.empty()) {
            return utca::AddressTable::load(options.addressTable);
        }
        return options.slot == 0 ? utca::AddressTable::amc13() : utca::AddressTable::wfd5();
    }

    bench::Settings settings_;
    std::optional<unsigned> channel_;
    bench::CrateAtHand where_;
    utca::AddressTable table_;
    utca::Board board_;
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

int readRegister(const Options& options) {
    Target target(options);
    const utca::Register where = target.find(options.registerName);
    return printRegister(options, where, target.read(where));
}

int writeRegister(const Options& options) {
    Target target(options);
    const utca::Register where = target.find(options.registerName);
    const std::uint32_t value = utca::parseWord(options.value, "the value");
    target.write(where, value);
    return printRegister(options, where, value);
}

int dumpRegisters(const Options& options) {
    Target target(options);
    Report report;
    std::string text;
    for (const utca::Register& where : target.all()) {
        const std::uint32_t value = target.read(where);
        report.add("registers/" + where.name, value);
        text += fmt::format("{:<30} {:#08x} {:#010x}  {}\n", where.name, where.address, value, where.description);
    }
    report.setText(text);
    report.print(options.json);
    return kDone;
}

}  // namespace beambench::cli
