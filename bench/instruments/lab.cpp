#include "bench/instruments/lab.hpp"

#include <fmt/format.h>

#include "bench/instruments/emulated_stage.hpp"

namespace beambench::bench {
namespace {

/// An instrument that the settings name has no wire to an emulated detector, so the lab passes on what it does.
class EmulatedLab final : public Lab {
public:
    EmulatedLab(std::vector<LabPlug> plugs, Work work) : work_(work), wire_(std::move(plugs)) {
        if (work_ == Work::Commissioning) {
            tell("beam 0");
            undoing_ = {"beam 1", lineWithout(InstrumentKind::Supply)};
        }
    }
    EmulatedLab(const EmulatedLab&) = delete;
    EmulatedLab& operator=(const EmulatedLab&) = delete;
    /// Gives the detectors their beam, and their nominal bias and energy, again.
    ~EmulatedLab() override {
        std::ignore = std::ranges::all_of(undoing_, [&](const std::string& line) { return wire_.send(line); });
    }

    [[nodiscard]] bool needsOperator() const override { return false; }
    [[nodiscard]] std::optional<double> sensorVolts() const override { return kEmulatedBiasVolts; }

    [[nodiscard]] std::optional<double> voltsWhileOwnSupplyIsOff(
        const Settings::Emulator& emulated) const override {
        if (work_ == Work::Commissioning) {
            return std::nullopt;
        }
        return emulated.detector.breakdownVolts + emulated.detector.overVolts;
    }

    std::string startInstrument(InstrumentKind kind, const Settings::Emulator& emulated,
                                const std::filesystem::path& database) override {
        const EmulatedInstrument::Place place{
            .wire = &wire_, .database = database, .onlyWhileOn = work_ == Work::Run};
        return instruments_.emplace_back(std::make_unique<EmulatedInstrument>(kind, emulated, place))->address();
    }

    std::vector<std::string> startAxis(const std::string& name, const Settings::Emulator& emulated) override {
        if (!stage_) {
            emulator::StageSettings own = emulated.stage;
            own.isLinedUp = true;
            stage_.emplace(own, EmulatedInstrument::Place{.wire = &wire_});
        }
        return stage_->settingsOf(name);
    }

    void biasIsAt(double volts) override {
        undoing_.insert(lineWithout(InstrumentKind::Supply));
        tell(fmt::format("bias {}", volts));
    }

    void axisIsAt(const std::string& name, double mm) override {
        if (name == "x" || name == "y") {
            tell(fmt::format("stage_{} {}", name, mm));
        }
    }

    void beamHasEnergy(double mev) override {
        undoing_.insert("energy");
        tell(fmt::format("energy {}", mev));
    }

    void needBeam(bool needed) override {
        if (work_ == Work::Commissioning) {
            tell(needed ? "beam 1" : "beam 0");
        }
    }

    void pulserSends(const std::optional<instruments::PulseTrain>& train) override {
        tell(train ? fmt::format("pulser {} {} {}", train->volts, train->widthNs, train->periodNs)
                   : lineWithout(InstrumentKind::Pulser));
    }

    void pulserIsOn(std::size_t crate, std::optional<std::uint32_t> channel) override {
        const std::string line = channel ? fmt::format("cable {}", *channel) : "cable";
        requireAnswer(wire_.sendTo(crate, line), line);
    }

private:
    static void requireAnswer(bool answered, const std::string& line) {
        if (!answered) {
            throw DeviceError("the emulated crate does not answer to '" + line + "'");
        }
    }
    void tell(const std::string& line) { requireAnswer(wire_.send(line), line); }

    Work work_;
    LabWire wire_;
    std::vector<std::unique_ptr<EmulatedInstrument>> instruments_;
    std::optional<EmulatedStage> stage_;
    std::set<std::string> undoing_;  ///< the lines that take back what the detectors were told
};

}  // namespace

std::unique_ptr<Lab> labAround(std::vector<LabPlug> plugs, Lab::Work work) {
    if (plugs.empty()) {
        return std::make_unique<Lab>();
    }
    return std::make_unique<EmulatedLab>(std::move(plugs), work);
}

std::unique_ptr<Lab> emptyEmulatedLab() {
    return std::make_unique<EmulatedLab>(std::vector<LabPlug>(), Lab::Work::Run);
}

}  // namespace beambench::bench
