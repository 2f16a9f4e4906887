#pragma once

#include <mutex>

#include "bench/instruments/emulated.hpp"
#include "boards/instruments/pi_model.hpp"
#include "boards/instruments/zaber_model.hpp"

namespace beambench::bench {

/// An emulated stage on a port. Its first axis is the detector's x, and its second is y.
class EmulatedStage {
public:
    EmulatedStage(const emulator::StageSettings& settings, const EmulatedInstrument::Place& place);

    [[nodiscard]] const std::string& address() const { return server_->address(); }
    /// The settings of the section [stage.NAME] that reach its axis x or y, as assignments. Empty for other names.
    [[nodiscard]] std::vector<std::string> settingsOf(const std::string& axis) const;
    /// Tells the crate where the stage is. Returns whether the crate answers.
    bool refresh();

private:
    std::optional<std::string> handle(std::string_view line);
    [[nodiscard]] std::vector<std::string> effect();
    bool tell(std::vector<std::string> lines);

    bool isZaber_;
    LabWire* wire_;
    std::mutex mutex_;
    emulator::ZaberModel zaber_;
    emulator::PiModel pi_;
    std::vector<std::string> told_;
    std::unique_ptr<emulator::LineServer> server_;
};

}  // namespace beambench::bench
