#pragma once

// Direct access to a crate's boards and registers.

#include "bench/api/questions.hpp"
#include "bench/readout/digitizer.hpp"
#include "bench/settings/settings.hpp"

namespace beambench::bench {

/// The registers of a board, or of a channel chip on it. Reading never disturbs the program that owns the crate,
/// and writing throws DeviceBusy while there is one. The settings are one crate's, as eachCrate() gives them.
class Registers {
public:
    /// If no file is named, the register table that comes with beambench is used.
    Registers(const Settings& settings, const utca::CrateAddress& crate, Chip chip,
              const std::filesystem::path& addressTable = {});

    /// Finds a register by its name or its address.
    [[nodiscard]] utca::Register find(const std::string& text) const;
    /// The registers that can be read without side effects.
    [[nodiscard]] std::vector<utca::Register> all() const;
    std::uint32_t read(const utca::Register& where);
    struct Reading {
        std::optional<std::uint32_t> value;
        std::string error;  ///< why there is no value
    };
    /// As read(), but a register that the board refuses is no failure. A table may list more than a firmware has.
    Reading tryToRead(const utca::Register& where);
    void write(const utca::Register& where, std::uint32_t value);

private:
    Settings settings_;
    std::optional<unsigned> channel_;
    utca::AddressTable table_;
    utca::Board board_;
};

/// A row for the AMC13, and for each slot that has a board or a cable.
[[nodiscard]] Table boardsOf(const Settings& settings, const utca::CrateAddress& address);

/// Sends a command line to an emulated crate. Throws InputError if the crate is real, or refuses the line.
void tellEmulator(const Settings::Crate& crate, const utca::CrateAddress& address, const std::string& line);

/// `running` is the IPbus address of a run's crate. Without one, it is the crate of the settings, or a new
/// emulator.
[[nodiscard]] std::unique_ptr<DigitizerInspector> inspectCrate(const Settings& settings,
                                                               const std::string& running);

}  // namespace beambench::bench
