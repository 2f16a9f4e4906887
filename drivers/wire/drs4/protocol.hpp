#pragma once

// PSI's DRS4 evaluation board, versions 4 and 5, as its USB port shows it. All is little-endian.

#include <array>
#include <cstddef>
#include <cstdint>

namespace beambench::wire::drs4 {

inline constexpr std::uint16_t kVendor = 0x04b4;
inline constexpr std::uint16_t kProduct = 0x1175;

inline constexpr std::uint8_t kResetEndpoint = 0x01;  ///< a 0 holds the FPGA in reset, and a 1 lets it start
inline constexpr std::uint8_t kCommandEndpoint = 0x04;
inline constexpr std::uint8_t kReplyEndpoint = 0x88;

/// A command is its code, a zero, the address and the size in bytes. The data of a write follow at once.
inline constexpr std::size_t kCommandBytes = 10;
inline constexpr std::size_t kAddressAt = 2;
inline constexpr std::size_t kSizeAt = 6;
inline constexpr std::uint8_t kRead = 1;
inline constexpr std::uint8_t kWrite = 2;

inline constexpr std::uint32_t kStatusBase = 0x10000;
inline constexpr std::uint32_t kRamBase = 0x40000;

/// A register of 16 bits is read and written at its address with this bit flipped.
inline constexpr std::uint32_t kHalfSwap = 2;

// The control registers. The first has 32 bits, and the others 16.
inline constexpr std::uint32_t kControl = 0x00;
inline constexpr std::uint32_t kDacs = 0x04;
inline constexpr std::uint32_t kChipSetup = 0x14;
inline constexpr std::uint32_t kChannelsToRead = 0x16;
inline constexpr std::uint32_t kTriggerDelay = 0x18;
inline constexpr std::uint32_t kRate = 0x1A;
inline constexpr std::uint32_t kTriggerSources = 0x1C;
inline constexpr std::uint32_t kEepromPage = 0x1E;

// The bits of kControl. The first five start something, and do not stay set.
inline constexpr std::uint32_t kArm = 1U << 0;
inline constexpr std::uint32_t kGoIdle = 1U << 1;
inline constexpr std::uint32_t kForceTrigger = 1U << 2;
inline constexpr std::uint32_t kWriteEeprom =
    1U << 3;  ///< overwrites the board's calibration, so the driver never sets it
inline constexpr std::uint32_t kReadEeprom = 1U << 4;
inline constexpr std::uint32_t kTransparent = 1U << 21;  ///< without it, the inputs do not reach the trigger
inline constexpr std::uint32_t kHardwareTrigger = 1U << 22;
inline constexpr std::uint32_t kFromStopCell = 1U << 23;
inline constexpr std::uint32_t kFallingEdge = 1U << 24;
inline constexpr std::uint32_t kCalibrationVoltage = 1U << 25;
inline constexpr std::uint32_t kKeepSampling = 1U << 27;

/// In kTriggerSources, the bits from 0 on are ORed and those from here on ANDed: four inputs, then the external
/// one.
inline constexpr unsigned kAndShift = 8;

// The status registers. kStatus has 32 bits, and the others 16.
inline constexpr std::uint32_t kMagic = kStatusBase + 0x00;
inline constexpr std::uint32_t kBoardType = kStatusBase + 0x02;
inline constexpr std::uint32_t kStatus = kStatusBase + 0x04;
inline constexpr std::uint32_t kTemperature = kStatusBase + 0x20;
inline constexpr std::uint32_t kSerial = kStatusBase + 0x24;
inline constexpr std::uint32_t kFirmware = kStatusBase + 0x26;

inline constexpr std::uint16_t kMagicValue = 0xC0DE;
inline constexpr std::uint32_t kBusy = 1U << 0;
inline constexpr std::uint32_t kClockLocked = 1U << 1;
inline constexpr std::uint32_t kEepromBusy = 1U << 5;

/// No real board has this serial number.
inline constexpr std::uint16_t kEmulatedSerial = 0xFFFE;

inline constexpr std::size_t kInputs = 4;  ///< input k, from 0, is the chip's channel 2k
inline constexpr std::size_t kCells = 1024;
/// An event is the chip's nine channels, the cell at which the trigger stopped them, and one more word.
inline constexpr std::size_t kStopCellWord = 9 * kCells;
inline constexpr std::size_t kEventWords = kStopCellWord + 2;

inline constexpr double kDacVolts = 2.5;  ///< for the code 65535
inline constexpr std::array<unsigned, kInputs> kLevelDacs{5, 6, 7, 1};
inline constexpr double kRestVolts = 0.8;  ///< a trigger level's DAC gives this plus half of the level
/// DAC 0 gives this, less kRangeSlope times the centre of the input range.
inline constexpr double kRangeVolts = 1.6;
inline constexpr double kRangeSlope = 1.125;

/// The sampling rate is this many GS/s, divided by the register kRate plus 2.
inline constexpr double kBaseRate = 61.44;
inline constexpr double kDelayStepNs = 6.2;
/// How long the sampling goes on after a trigger, apart from the delay that is set.
[[nodiscard]] constexpr double fixedDelayNs(double rate) {
    return 23.5 + (28.2 / rate);
}

// The EEPROM's page 0, in words of 16 bits.
inline constexpr std::size_t kMethodsWord =
    2;  ///< each byte is kCalibrated: the low for voltages, the high for times
inline constexpr std::size_t kRateWord = 8;    ///< a float, the rate in GS/s at which the times were calibrated
inline constexpr std::size_t kRangeWord = 10;  ///< its low byte is the centre of the calibrated range, in 10 mV
inline constexpr unsigned kCalibrated = 2;
inline constexpr std::size_t kFirstPageWords = 2048;
/// Pages 1 and 2 have two words for each cell of eight channels: offset and gain, and second offset and width.
inline constexpr std::size_t kPageWords = std::size_t{16} * kCells;

[[nodiscard]] constexpr double gainOf(std::uint16_t word) {
    return 0.7 + (0.4 * word / 65535);
}
[[nodiscard]] constexpr double widthNsOf(std::uint16_t word) {
    return (word - 1000.0) / 10000;
}

}  // namespace beambench::wire::drs4
