#pragma once

// Hands-on access to a crate.

#include "bench/api/questions.hpp"
#include "bench/readout/digitizer.hpp"
#include "bench/settings/settings.hpp"

namespace beambench::bench {

/// Those of a board, or of a channel chip on it. Reading never disturbs the crate's owner, and writing throws
/// DeviceBusy while it has one. The settings are one crate's, as eachCrate() gives them.
class Registers {
public:
    /// Without a file, the table is the shipped one.
    Registers(const Settings& settings, const utca::CrateAddress& crate, Chip chip,
              const std::filesystem::path& addressTable = {});

    /// By name, or by address.
    [[nodiscard]] utca::Register find(const std::string& text) const;
    /// Those that can be read without side effects.
    [[nodiscard]] std::vector<utca::Register> all() const;
    std::uint32_t read(const utca::Register& where);
    void write(const utca::Register& where, std::uint32_t value);

private:
    Settings settings_;
    std::optional<unsigned> channel_;
    utca::AddressTable table_;
    utca::Board board_;
};

/// The AMC13, and each slot that has a board or a cable.
[[nodiscard]] Table boardsOf(const Settings& settings, const utca::CrateAddress& address);

/// Throws InputError if the crate is real, or does not take the line.
void tellEmulator(const Settings& settings, const utca::CrateAddress& address, const std::string& line);

/// `running` is the IPbus address of a run's crate. Without one, it is the crate of the settings, or a new
/// emulator.
[[nodiscard]] std::unique_ptr<DigitizerInspector> inspectCrate(const Settings& settings,
                                                               const std::string& running);

}  // namespace beambench::bench
