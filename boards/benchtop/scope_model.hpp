#pragma once

#include <memory>

#include "boards/benchtop/inputs.hpp"
#include "boards/instruments/line_server.hpp"

namespace beambench::emulator {

/// An emulated oscilloscope's front panel, trigger and memory, whatever commands it has. Its ADC has 8 bits.
class ScopeModel {
public:
    struct Traits {
        double fastestSampleNs = 1;
        double divisions = 10;  ///< across the screen
        double codesPerDivision = 25;
        bool offsetRaisesTrace = true;  ///< then the screen's centre is at minus the offset
        double armingSeconds = 0;
    };

    struct Channel {
        double isOn = 1;
        double voltsPerDivision = 0.05;
        double offsetVolts = 0;
    };

    struct FrontPanel {
        std::array<Channel, Inputs::kCount> channels;
        double secondsPerDivision = 100e-9;
        std::string source = "CHAN1";  ///< or EXT
        std::string slope = "POS";     ///< or NEG
        double levelVolts = 0.03;
        std::uint32_t segments = 1;
    };

    /// What it has recorded since it was last armed, and how it was set then.
    struct Memory {
        FrontPanel panel;
        Inputs::Timebase timebase;
        std::vector<Inputs::Capture> segments;
    };

    /// It starts as someone has left it who looked at the detector's pulses. `inputs` must outlive it.
    ScopeModel(Inputs& inputs, const Traits& traits);

    [[nodiscard]] FrontPanel& panel() { return panel_; }
    [[nodiscard]] const Memory& memory() const { return memory_; }
    [[nodiscard]] double seconds() const { return inputs_.seconds(); }

    void arm();
    void force();
    void stop();
    /// Whether it was told to arm, and is not yet ready for a trigger.
    [[nodiscard]] bool isArming() const;
    /// Records what has triggered it so far, and says whether it waits for more.
    bool isArmed();

    /// What the codes in the memory stand for.
    [[nodiscard]] double voltsPerCode(std::size_t input) const;
    [[nodiscard]] double centreVolts(std::size_t input) const;
    /// The codes of one segment in the memory from sample `first` on. 0 is the screen's centre.
    void readCodes(std::size_t input, std::size_t segment, std::size_t first, std::span<std::int8_t> to);

    /// Wraps a protocol, so that the inputs' mishaps spoil its replies.
    [[nodiscard]] LineServer::Answer answer(const LineServer::ByteHandler& protocol, std::string_view unread);

private:
    Inputs& inputs_;
    Traits traits_;
    FrontPanel panel_;
    Memory memory_;
    bool isArmed_ = false;
    double armedAt_ = 0;
    bool wasRead_ = false;
    Mishap::Kind mishap_ = Mishap::Kind::None;
    std::vector<std::int16_t> counts_;
};

}  // namespace beambench::emulator
