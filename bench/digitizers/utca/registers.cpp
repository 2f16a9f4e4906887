#include "bench/digitizers/utca/registers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "beambench/names.hpp"
#include "bench/emulation/emulation.hpp"
#include "bench/emulation/lab_wire.hpp"
#include "bench/readout/digitizer.hpp"
#include "bench/settings/derived.hpp"
#include "boards/utca/faults.hpp"
#include "db/io/text_rows.hpp"

namespace beambench::bench {
namespace {

utca::AddressTable tableFor(Chip chip, const std::filesystem::path& file) {
    if (!file.empty()) {
        return utca::AddressTable::load(file);
    }
    return chip.slot == 0 ? utca::AddressTable::amc13() : utca::AddressTable::wfd5();
}

class CrateInspector final : public DigitizerInspector {
public:
    CrateInspector(const Settings& settings, const std::string& running)
        : settings_(settings),
          idle_(running.empty() ? std::make_unique<CrateAtHand>(withSeed(settings)) : nullptr),
          address_(idle_ ? idle_->address
                         : utca::CrateAddress::parse(running, "",
                                                     settings.crate.amc13.empty() ? "" : settings.crate.wfd5)) {}

    [[nodiscard]] bool isEmulated() const override {
        return utca::Crate(address_, lookingPolicyOf(settings_.crate)).isEmulated();
    }
    [[nodiscard]] Table boards() const override { return boardsOf(settings_, address_); }
    void tell(const std::string& line) const override { tellEmulator(settings_.crate, address_, line); }

    [[nodiscard]] Table registers(const AccessRegisters& access) const override {
        Registers chip(settings_, address_, access.chip);
        if (!access.name.empty()) {
            chip.write(chip.find(access.name), utca::parseWord(access.value, "the value"));
        }
        Table table{{"register", "address", "value", "decimal", "writable", "meaning"}};
        for (const utca::Register& where : chip.all()) {
            const auto [value, error] = chip.tryToRead(where);
            table.rows.push_back({where.name, fmt::format("{:#x}", where.address),
                                  value ? fmt::format("{:#x}", *value) : error,
                                  value ? Cell(std::int64_t{*value}) : Cell(), where.writable, where.description});
        }
        return table;
    }

private:
    Settings settings_;
    std::unique_ptr<CrateAtHand> idle_;
    utca::CrateAddress address_;
};

}  // namespace

std::unique_ptr<DigitizerInspector> inspectCrate(const Settings& settings, const std::string& running) {
    return std::make_unique<CrateInspector>(settings, running);
}

Registers::Registers(const Settings& settings, const utca::CrateAddress& crate, Chip chip,
                     const std::filesystem::path& addressTable)
    : settings_(settings),
      channel_(chip.channel),
      table_(tableFor(chip, addressTable)),
      board_(chip.slot == 0 ? crate.amc13 : crate.boards.at(chip.slot - 1), table_,
             lookingPolicyOf(settings.crate)) {
    if (chip.slot != 0 && settings.crate.isTracker() && addressTable.empty()) {
        throw InputError("the registers of a tracker's FC7 are not public, so the bench has no table of them");
    }
}

utca::Register Registers::find(const std::string& text) const {
    const bool numeric = channel_ || (!text.empty() && text.front() >= '0' && text.front() <= '9');
    return numeric ? utca::Register{.name = text, .address = utca::parseWord(text, "the register")}
                   : table_.at(text);
}

std::vector<utca::Register> Registers::all() const {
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

std::uint32_t Registers::read(const utca::Register& where) {
    if (!channel_ && !where.isPort) {
        return board_.read(where);
    }
    const std::vector<Claim> claims = claimCrates({&settings_, 1}, {CrateRight::Chips});
    return channel_ ? board_.readChannel(*channel_, where.address) : board_.read(where);
}

Registers::Reading Registers::tryToRead(const utca::Register& where) {
    try {
        return {.value = read(where)};
    } catch (const utca::BusError& error) {
        return {.error = error.what()};
    }
}

void Registers::write(const utca::Register& where, std::uint32_t value) {
    const std::vector<Claim> claims =
        claimCrates({&settings_, 1}, {CrateRight::Control, CrateRight::Readout, CrateRight::Chips});
    if (channel_) {
        board_.writeChannel(*channel_, where.address, value);
    } else {
        board_.write(where, value);
    }
}

Table boardsOf(const Settings& settings, const utca::CrateAddress& address) {
    utca::Crate crate(address, lookingPolicyOf(settings.crate));
    const bool emulated = crate.isEmulated();
    const wire::ChannelMap map = channelMapOf(settings.crate);
    Table table{{"slot", "board", "address", "emulated", "firmware", "cables", "state"}};
    table.rows.push_back({0,
                          "AMC13",
                          address.amc13.text(),
                          emulated,
                          fmt::format("{:#x}", crate.amc13().read("control.firmware")),
                          {},
                          describe(crate.problems({.trigger = settings.trigger.source}), "ok")});
    for (unsigned slot = 1; slot <= wire::amc13::kSlots; ++slot) {
        const std::int64_t cables = std::ranges::count(map, slot, &wire::Cable::slot);
        if (cables == 0 && std::ranges::count(crate.slots(), slot) == 0) {
            continue;
        }
        std::string kind = cables > 0 ? "WFD5" : "unknown";
        std::string firmware;
        std::string state;
        try {
            // A board without cables may be of another kind, such as the timing system's FC7.
            if (settings.crate.isTracker()) {
                kind = cables > 0 ? "FC7" : kind;
                state = std::ranges::count(crate.slots(), slot) != 0 ? "ok" : "the slot is empty";
            } else if (cables > 0 || crate.board(slot).read("firmware.board_type") == wire::wfd5::board2::kWfd5) {
                kind = "WFD5";
                const std::uint32_t version = crate.board(slot).read("firmware.version");
                firmware = fmt::format("{}.{}.{}", version >> 16, (version >> 8) & 0xFFU, version & 0xFFU);
                crate.requireFirmware(slot);
                state = describe(crate.problemsOfBoard(slot), "ok");
            }
        } catch (const DeviceError& error) {
            state = error.what();
        }
        table.rows.push_back(
            {std::int64_t{slot}, kind, address.boards.at(slot - 1).text(), emulated, firmware, cables, state});
    }
    return table;
}

void tellEmulator(const Settings::Crate& crate, const utca::CrateAddress& address, const std::string& line) {
    if (!utca::Crate(address, lookingPolicyOf(crate)).isEmulated()) {
        throw InputError(fmt::format("the crate at {} is real", address.amc13.text()));
    }
    if (const std::size_t space = line.find(' ');
        space != std::string::npos && sameName(line.substr(0, space), "fault")) {
        std::ignore = emulator::Fault::parseWithoutFill(line.substr(space + 1));
    }
    if (!plugInto(address.amc13)(db::lowerCase(line))) {
        throw InputError(
            fmt::format("the emulator does not take '{}': it knows beam 0|1, power 0|1, celsius DEGREES, mend, "
                        "and fault KIND[:ARGUMENT] for a slot that has a board",
                        line));
    }
}

}  // namespace beambench::bench
