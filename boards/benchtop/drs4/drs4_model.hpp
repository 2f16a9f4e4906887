#pragma once

#include <vector>

#include "boards/benchtop/inputs.hpp"
#include "drivers/wire/bulk_device.hpp"
#include "drivers/wire/drs4/protocol.hpp"

namespace beambench::emulator {

/// A DRS4 evaluation board of version 5, behind its USB endpoints. Each cell has an offset, a gain and a width of
/// its own, which the EEPROM holds as they were calibrated at 5.12 GS/s and around 0 V. One cell of input 4 is
/// stuck.
class Drs4Model final : public wire::BulkDevice {
public:
    /// `inputs` must outlive it.
    explicit Drs4Model(Inputs& inputs);

    void write(std::uint8_t endpoint, std::span<const std::byte> bytes) override;
    std::size_t read(std::uint8_t endpoint, std::span<std::byte> to, std::chrono::milliseconds timeout) override;

    /// Whether the calibration has been overwritten.
    [[nodiscard]] bool wasEepromWritten() const { return wasEepromWritten_; }

private:
    using Words = std::vector<std::uint16_t>;

    void requirePlugged();
    [[nodiscard]] unsigned controlWord(std::uint32_t address) const;
    [[nodiscard]] std::uint32_t mode() const;
    [[nodiscard]] double dacVolts(unsigned dac) const;
    [[nodiscard]] double rate() const;
    void act(std::uint32_t strobes);
    void lookForTrigger();
    void record(Inputs::Capture capture);
    void recordInput(Inputs::Capture& capture, std::size_t input, std::size_t stopCell);
    [[nodiscard]] std::array<std::byte, 64> statusRegisters();
    void prepareReply(std::uint32_t address, std::size_t size);

    Inputs& inputs_;
    std::array<Words, 3> eeprom_;
    Random stopCells_;
    std::array<std::byte, 64> control_{};
    Words ram_ = Words(wire::drs4::kPageWords);
    std::vector<std::byte> reply_;
    bool isInReset_ = false;
    bool isArmed_ = false;
    bool holdsUnreadTrigger_ = false;
    bool wasEepromWritten_ = false;
    // Times as Inputs::seconds() gives them.
    double digitizedAt_ = 0;
    double eepromReadAt_ = 0;
    double lockedAt_ = 0;
};

}  // namespace beambench::emulator
