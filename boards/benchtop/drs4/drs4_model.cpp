#include "boards/benchtop/drs4/drs4_model.hpp"

#include <algorithm>
#include <numeric>
#include <thread>
#include <utility>

#include "beambench/errors.hpp"
#include "drivers/wire/bytes.hpp"

namespace beambench::emulator {

namespace drs4 = wire::drs4;
using drs4::kCells;

namespace {

constexpr double kCalibratedRate = 5.12;
constexpr std::size_t kStuckChannel = 6;
constexpr std::size_t kStuckCell = 700;
constexpr std::uint32_t kStrobes = 0x1F;

std::uint16_t asWord(double value) {
    return static_cast<std::uint16_t>(std::clamp(value + 0.5, 0.0, 65535.0));
}

/// Where a cell's two words are in the pages 1 and 2.
std::size_t wordOf(std::size_t channel, std::size_t cell) {
    return 2 * ((channel * kCells) + cell);
}

std::array<std::vector<std::uint16_t>, 3> calibrate(Random random) {
    std::array<std::vector<std::uint16_t>, 3> pages;
    pages.fill(std::vector<std::uint16_t>(drs4::kPageWords));
    pages[0][drs4::kMethodsWord] = drs4::kCalibrated << 8 | drs4::kCalibrated;
    wire::store(static_cast<float>(kCalibratedRate), &pages[0][drs4::kRateWord]);
    pages[0][drs4::kRangeWord] = 2 * 25 << 8;
    for (std::size_t channel = 0; channel < 2 * drs4::kInputs; ++channel) {
        // Odd and even cells differ much in their widths. The clock keeps the sum of all at its nominal value.
        std::vector<double> widths(kCells);
        for (std::size_t cell = 0; cell < kCells; ++cell) {
            widths[cell] = (cell % 2 == 0 ? 1.3 : 0.7) + (0.04 * random.roughNormal());
        }
        const double scale = kCells / kCalibratedRate / std::accumulate(widths.begin(), widths.end(), 0.0);
        for (std::size_t cell = 0; cell < kCells; ++cell) {
            const std::size_t at = wordOf(channel, cell);
            pages[1][at] = asWord(32768 + (500 * random.roughNormal()));
            pages[1][at + 1] = asWord(65535 * (0.6 + (0.03 * random.roughNormal())));
            pages[2][at] = asWord(32768 + (60 * random.roughNormal()));
            pages[2][at + 1] = asWord(1000 + (10000 * scale * widths[cell]));
        }
    }
    pages[1][wordOf(kStuckChannel, kStuckCell)] = 0;
    return pages;
}

}  // namespace

Drs4Model::Drs4Model(Inputs& inputs)
    : inputs_(inputs),
      eeprom_(calibrate({inputs.detectorSeed(), Purpose::Constants, {kCells}})),
      stopCells_(inputs.detectorSeed(), Purpose::FrontPanel) {}

unsigned Drs4Model::controlWord(std::uint32_t address) const {
    return wire::load<std::uint16_t>(&control_.at(address ^ drs4::kHalfSwap));
}

std::uint32_t Drs4Model::mode() const {
    return wire::load<std::uint32_t>(control_.data());
}

double Drs4Model::dacVolts(unsigned dac) const {
    return drs4::kDacVolts * controlWord(drs4::kDacs + (2 * dac)) / 65535;
}

double Drs4Model::rate() const {
    return drs4::kBaseRate / std::max(controlWord(drs4::kRate) + 2, 10U);
}

// The board takes its power from USB, and so forgets its set-up.
void Drs4Model::requirePlugged() {
    if (inputs_.isUnplugged()) {
        control_ = {};
        isArmed_ = false;
        reply_.clear();
        throw DeviceError("USB: no such device; it may have been disconnected");
    }
}

void Drs4Model::write(std::uint8_t endpoint, std::span<const std::byte> bytes) {
    requirePlugged();
    if (endpoint == drs4::kResetEndpoint && bytes.size() == 1) {
        isInReset_ = bytes.front() == std::byte{0};
        control_ = {};
        isArmed_ = false;
        eepromReadAt_ = inputs_.seconds() + 0.002;
    }
    if (endpoint != drs4::kCommandEndpoint || bytes.size() < drs4::kCommandBytes || isInReset_) {
        return;
    }
    const auto address = wire::load<std::uint32_t>(&bytes[drs4::kAddressAt]);
    const std::span data = bytes.subspan(drs4::kCommandBytes);
    if (bytes.front() == std::byte{drs4::kRead}) {
        prepareReply(address, wire::load<std::uint32_t>(&bytes[drs4::kSizeAt]));
    } else if (bytes.front() == std::byte{drs4::kWrite} && address + data.size() <= control_.size()) {
        const double rateBefore = rate();
        std::ranges::copy(data, control_.begin() + address);
        lockedAt_ = rate() != rateBefore ? inputs_.seconds() + 0.002 : lockedAt_;
        const std::uint32_t strobes = mode() & kStrobes;
        wire::store(mode() & ~kStrobes, control_.data());
        act(strobes);
    }
}

void Drs4Model::act(std::uint32_t strobes) {
    const std::size_t page = controlWord(drs4::kEepromPage);
    if ((strobes & drs4::kWriteEeprom) != 0 && page < eeprom_.size()) {
        eeprom_.at(page) = ram_;
        wasEepromWritten_ = true;
    }
    if ((strobes & drs4::kReadEeprom) != 0) {
        ram_ = page < eeprom_.size() ? eeprom_.at(page) : Words(ram_.size(), UINT16_MAX);
        eepromReadAt_ = inputs_.seconds() + 0.002;
        holdsUnreadTrigger_ = false;
    }
    isArmed_ = isArmed_ && (strobes & drs4::kGoIdle) == 0;
    if ((strobes & drs4::kArm) != 0) {
        const double delayNs =
            drs4::fixedDelayNs(rate()) + (drs4::kDelayStepNs * (controlWord(drs4::kTriggerDelay) & 0xFFU));
        inputs_.arm({.samples = kCells,
                     .sampleNs = 1 / rate(),
                     .triggerNs = (kCells / rate()) - delayNs,
                     .ownNoiseMv = 0.25});
        isArmed_ = true;
    }
    if ((strobes & drs4::kForceTrigger) != 0 && isArmed_) {
        record(inputs_.force());
    }
}

void Drs4Model::lookForTrigger() {
    if (!isArmed_ || (mode() & drs4::kHardwareTrigger) == 0) {
        return;
    }
    const unsigned sources = controlWord(drs4::kTriggerSources);
    Inputs::Trigger trigger{.anyOf = sources & 0x1FU,
                            .allOf = sources >> drs4::kAndShift & 0x1FU,
                            .isFalling = (mode() & drs4::kFallingEdge) != 0};
    for (std::size_t input = 0; input < drs4::kInputs; ++input) {
        const double volts = 2 * (dacVolts(drs4::kLevelDacs.at(input)) - drs4::kRestVolts);
        trigger.levelsMv.at(input) = (mode() & drs4::kTransparent) != 0 ? 1000 * volts : HUGE_VAL;
    }
    if (std::optional<Inputs::Capture> capture = inputs_.poll(trigger)) {
        record(std::move(*capture));
    }
}

void Drs4Model::record(Inputs::Capture capture) {
    constexpr double kDigitizingSeconds = 300e-6;
    const std::size_t stopCell = stopCells_.bits() % kCells;
    std::ranges::fill(ram_, 32768);
    for (std::size_t input = 0; input < drs4::kInputs && (mode() & drs4::kCalibrationVoltage) == 0; ++input) {
        recordInput(capture, input, stopCell);
    }
    ram_[drs4::kStopCellWord] = static_cast<std::uint16_t>(stopCell);
    isArmed_ = false;
    holdsUnreadTrigger_ = !capture.wasForced;
    digitizedAt_ = inputs_.hasDelays() ? capture.seconds + kDigitizingSeconds : 0;
}

void Drs4Model::recordInput(Inputs::Capture& capture, std::size_t input, std::size_t stopCell) {
    constexpr double kStepsPerCount = 65536 * Inputs::kMvPerCount / 1000;
    const std::size_t channel = 2 * input;
    const std::size_t atCellZero = (kCells - stopCell) % kCells;
    const double stretch = kCalibratedRate / rate();
    // All channels sample their cell 0 at the same moment, and drift apart before and after it.
    std::array<float, kCells> timesNs{};
    double ns = 0;
    for (std::size_t j = 0; j < kCells; ++j) {
        timesNs[j] = static_cast<float>(ns);
        ns += stretch * drs4::widthNsOf(eeprom_[2][wordOf(channel, (j + stopCell) % kCells) + 1]);
    }
    const float shift = static_cast<float>(static_cast<double>(atCellZero) / rate()) - timesNs[atCellZero];
    for (float& time : timesNs) {
        time += shift;
    }
    std::array<std::int16_t, kCells> counts{};
    inputs_.sampleAt(capture, input, timesNs, counts);
    const double centre = 65536 * (drs4::kRangeVolts - dacVolts(0)) / drs4::kRangeSlope;
    const bool fromStopCell = (mode() & drs4::kFromStopCell) != 0;
    for (std::size_t j = 0; j < kCells; ++j) {
        const std::size_t cell = (j + stopCell) % kCells;
        const std::size_t at = wordOf(channel, cell);
        const double steps = (counts[j] * kStepsPerCount) - centre + eeprom_[2][wordOf(channel, j)] - 32768;
        const std::uint16_t raw =
            eeprom_[1][at] == 0 ? 0 : asWord(eeprom_[1][at] + (drs4::gainOf(eeprom_[1][at + 1]) * steps) + 1.5);
        ram_[(channel * kCells) + (fromStopCell ? j : cell)] = raw & 0xFFFCU;  // The ADC has 14 bits.
    }
}

std::array<std::byte, 64> Drs4Model::statusRegisters() {
    constexpr std::uint16_t kVersion5WithDrs4 = 0x0904;
    constexpr std::uint16_t kFirmware = 30000;
    constexpr std::uint16_t k25Celsius = 25 * 16 << 3;
    lookForTrigger();
    std::array<std::byte, 64> all{};
    for (const auto& [address, value] : {std::pair{drs4::kMagic, drs4::kMagicValue},
                                         {drs4::kBoardType, kVersion5WithDrs4},
                                         {drs4::kTemperature, k25Celsius},
                                         {drs4::kSerial, drs4::kEmulatedSerial},
                                         {drs4::kFirmware, kFirmware}}) {
        wire::store(value, &all.at((address - drs4::kStatusBase) ^ drs4::kHalfSwap));
    }
    const double now = inputs_.seconds();
    wire::store((isArmed_ || now < digitizedAt_ ? drs4::kBusy : 0) | (now >= lockedAt_ ? drs4::kClockLocked : 0) |
                    (now < eepromReadAt_ ? drs4::kEepromBusy : 0),
                &all[drs4::kStatus - drs4::kStatusBase]);
    return all;
}

void Drs4Model::prepareReply(std::uint32_t address, std::size_t size) {
    const auto reply = [&](std::span<const std::byte> all, std::size_t offset) {
        all = all.subspan(std::min(offset, all.size()));
        reply_.assign(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(std::min(size, all.size())));
    };
    if (address < drs4::kRamBase) {
        reply(address < drs4::kStatusBase ? control_ : statusRegisters(), address % drs4::kStatusBase);
        return;
    }
    reply(std::as_bytes(std::span(ram_)), address - drs4::kRamBase);
    if (inputs_.seconds() < eepromReadAt_) {
        std::ranges::fill(reply_, std::byte{0});
    }
    if (const Mishap::Kind mishap =
            std::exchange(holdsUnreadTrigger_, false) ? inputs_.nextMishap() : Mishap::Kind::None;
        mishap != Mishap::Kind::None) {
        reply_.resize(mishap == Mishap::Kind::ShortReply ? reply_.size() / 2 : 0);
    }
}

std::size_t Drs4Model::read(std::uint8_t endpoint, std::span<std::byte> to, std::chrono::milliseconds timeout) {
    // With these a readout takes 1.7 ms, so that the board manages about 500 events a second.
    constexpr double kTurnSeconds = 60e-6;
    constexpr double kBytesPerSecond = 12e6;
    requirePlugged();
    const std::size_t size = endpoint == drs4::kReplyEndpoint ? std::min(to.size(), reply_.size()) : 0;
    std::copy_n(reply_.begin(), size, to.begin());
    reply_.erase(reply_.begin(), reply_.begin() + static_cast<std::ptrdiff_t>(size));
    if (inputs_.hasDelays()) {
        std::this_thread::sleep_for(size == 0 ? timeout
                                              : std::chrono::duration<double>(
                                                    kTurnSeconds + (static_cast<double>(size) / kBytesPerSecond)));
    }
    return size;
}

}  // namespace beambench::emulator
