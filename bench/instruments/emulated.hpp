#pragma once

// Emulated instruments that answer on a port, and act on an emulated crate.

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>

#include "bench/emulation/lab_wire.hpp"
#include "bench/settings/settings.hpp"
#include "boards/instruments/line_server.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::bench {

enum class InstrumentKind : std::uint8_t { Supply, Pulser, Thermometer };

/// The line that tells an emulated detector that no instrument of this kind acts on it. It then has its nominal
/// bias, no pulses, or its nominal temperature.
[[nodiscard]] std::string lineWithout(InstrumentKind kind);

class EmulatedInstrument {
public:
    struct Place {
        std::string host = "127.0.0.1";
        std::uint16_t port = 0;
        bool serial = false;  ///< serve on a pseudo-terminal, and not on TCP
        LabWire* wire = nullptr;
        /// For a supply: where its output is kept between programs.
        std::optional<std::filesystem::path> database;
        /// For a supply: while it is off, the emulated sensors have their nominal bias.
        bool onlyWhileOn = false;
    };

    EmulatedInstrument(InstrumentKind kind, const Settings::Emulator& emulated, const Place& place);
    EmulatedInstrument(const EmulatedInstrument&) = delete;
    EmulatedInstrument& operator=(const EmulatedInstrument&) = delete;
    /// Disconnects the instrument from the crate.
    ~EmulatedInstrument();

    [[nodiscard]] const std::string& address() const { return server_->address(); }
    /// Sends the instrument's state to the crate again, which may have started since. Returns whether the crate
    /// answers.
    bool refresh();

private:
    std::optional<std::string> handle(std::string_view line);
    /// Takes the supply's output from the database, where another program may have changed it.
    void recall();
    [[nodiscard]] std::string effect() const;

    InstrumentKind kind_;
    Place place_;
    std::mutex mutex_;
    std::unique_ptr<emulator::InstrumentModel> model_;
    emulator::SupplyModel* supply_ = nullptr;
    std::unique_ptr<db::Database> database_;
    std::string told_;
    std::unique_ptr<emulator::LineServer> server_;
};

}  // namespace beambench::bench
