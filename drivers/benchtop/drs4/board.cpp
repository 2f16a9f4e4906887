#include "drivers/benchtop/drs4/board.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "beambench/errors.hpp"
#include "drivers/benchtop/drs4/calibration.hpp"
#include "drivers/benchtop/drs4/registers.hpp"

namespace beambench::benchtop {

namespace drs4 = wire::drs4;
using drs4::kCells;

namespace {

constexpr double kUsualRate = 5.12;
constexpr double kUsualLevelMv = 30;
constexpr double kHalfRangeMv = 500;
constexpr unsigned kExternalSource = 1U << drs4::kInputs;

class Drs4Board final : public Device {
public:
    Drs4Board(std::shared_ptr<wire::BulkDevice> usb, const Drs4Request& request)
        : request_(request), registers_(std::move(usb), request.timeout) {
        constexpr unsigned kFirstWithStopCell = 17147;
        const bool hasMagic = registers_.read(drs4::kMagic) == drs4::kMagicValue;
        const unsigned type = registers_.read(drs4::kBoardType) >> 8U;
        const unsigned firmware = registers_.read(drs4::kFirmware);
        if (!hasMagic || type < 8 || type > 9 || firmware < kFirstWithStopCell) {
            throw DeviceError(
                fmt::format("this is no evaluation board of version 4 or 5 with a firmware from {} on: its type "
                            "is {}, and its firmware {}",
                            kFirstWithStopCell, type, firmware));
        }
        serial_ = registers_.read(drs4::kSerial);
        identity_ = fmt::format("DRS4 evaluation board, version {}, serial number {}, firmware {}", type - 4,
                                serial_, firmware);
    }

    [[nodiscard]] std::string identity() const override { return identity_; }
    [[nodiscard]] bool isEmulated() const override { return serial_ == drs4::kEmulatedSerial; }
    [[nodiscard]] bool showsDeadTime() const override { return true; }

    std::vector<std::string> setUp(const Wishes& wishes) override {
        chooseInputs(wishes);
        registers_.resetFpga();
        registers_.control(drs4::kGoIdle);
        const std::vector<std::uint16_t> first = readEeprom(0, drs4::kFirstPageWords);
        const std::vector<std::uint16_t> second = readEeprom(1, drs4::kPageWords);
        calibration_ = std::make_unique<Drs4Calibration>(first, second, readEeprom(2, drs4::kPageWords));
        if (!calibration_->hasVoltages()) {
            throw InputError(
                "the DRS4 board holds no calibration of its voltages, without which its samples are mostly the "
                "cells' offsets: calibrate it once with PSI's program drsosc");
        }
        setUpSampling();
        setUpTrigger(wishes);
        registers_.control(mode_ | drs4::kGoIdle);
        return warnings();
    }

    Panel panel() override {
        const auto number = [](double value) { return fmt::format("{:.5g}", value); };
        const double celsius = (registers_.read(drs4::kTemperature) >> 3U & 0xFFFU) / 16.0;
        return {{"identity", identity_},
                {"rate_gs", number(rate_)},
                {"centre_mv", number(centreMv_)},
                {"delay_ns", number(delayNs_)},
                {"trigger_sources", fmt::format("{:#06x}", sources_)},
                {"trigger_mv", number(levelMv_)},
                {"trigger_edge", (mode_ & drs4::kFallingEdge) != 0 ? "falling" : "rising"},
                {"calibrated_rate_gs", number(calibration_->rate())},
                {"calibrated_centre_mv", number(calibration_->centreMv())},
                {"celsius", number(celsius)}};
    }

    /// The external input takes a logic signal that rises.
    void useExternalTrigger(bool on) override {
        registers_.write(drs4::kTriggerSources, on ? kExternalSource : sources_);
        droppedMode_ = on ? drs4::kFallingEdge : 0;
    }

    void arm() override { strobe(drs4::kArm); }
    void force() override { strobe(drs4::kForceTrigger); }
    bool isReady() override { return (registers_.status() & drs4::kBusy) == 0; }

    bool disarm() override {
        const bool hadTrigger = isReady();
        strobe(drs4::kGoIdle);
        return hadTrigger;
    }

    void fetch(Records& into) override {
        registers_.readRam(raw_);
        const std::size_t stopCell = raw_[drs4::kStopCellWord];
        if (stopCell >= kCells) {
            throw DeviceError(fmt::format("it claims to have stopped at the cell {}", stopCell));
        }
        into.format.samples = kCells;
        into.format.sampleNs = 1 / rate_;
        into.format.triggerNs = (kCells / rate_) - delayNs_;
        into.format.countsPerCode = 4;  // Its ADC has 14 bits.
        into.format.inputs.clear();
        into.samples.resize(inputs_.size() * kCells);
        for (std::size_t c = 0; c < inputs_.size(); ++c) {
            into.format.inputs.push_back(
                {static_cast<unsigned>(inputs_[c] + 1), Drs4Calibration::kStepMv, centreMv_});
            calibration_->correct(inputs_[c], std::span(raw_).subspan(2 * inputs_[c] * kCells, kCells), stopCell,
                                  std::span(into.samples).subspan(c * kCells, kCells));
        }
        into.widthsNs.resize(hasWidths() ? into.samples.size() : 0);
        if (hasWidths()) {
            calibration_->widthsOf(inputs_, stopCell, into.widthsNs);
        }
    }

private:
    void strobe(std::uint32_t bit) { registers_.control((mode_ & ~droppedMode_) | bit); }

    void setDac(unsigned dac, double volts) {
        registers_.write(drs4::kDacs + (2 * dac),
                         static_cast<unsigned>(std::lround(65535 * volts / drs4::kDacVolts)));
    }

    [[nodiscard]] bool hasWidths() const { return std::abs(rate_ - calibration_->rate()) < 0.001; }

    void chooseInputs(const Wishes& wishes) {
        for (const std::vector<unsigned>& inputs : {wishes.inputs, wishes.triggerInputs}) {
            if (std::ranges::any_of(inputs, [](unsigned own) { return own > drs4::kInputs; })) {
                throw InputError(
                    "a DRS4 board has the inputs 1 to 4: check digitizer.inputs and digitizer.trigger");
            }
        }
        for (std::size_t input = 0; input < drs4::kInputs; ++input) {
            if (wishes.inputs.empty() || std::ranges::count(wishes.inputs, input + 1) != 0) {
                inputs_.push_back(input);
            }
        }
    }

    std::vector<std::uint16_t> readEeprom(unsigned page, std::size_t words) {
        registers_.write(drs4::kEepromPage, page);
        registers_.control(drs4::kReadEeprom);
        registers_.await(drs4::kEepromBusy, false, "read its calibration");
        std::vector<std::uint16_t> all(words);
        registers_.readRam(all);
        return all;
    }

    void setUpSampling() {
        // Eight separate channels that sample without a pause, locked to the board's clock. The chip wants its
        // unused bits set too.
        constexpr unsigned kEightChannels = 0xFFFF;
        constexpr unsigned kFromZeroToEight = 0x08;
        constexpr double kBiasVolts = 0.7;
        centreMv_ = request_.centreMv.value_or(std::min(calibration_->centreMv(), kHalfRangeMv));
        setDac(0, drs4::kRangeVolts - (drs4::kRangeSlope * centreMv_ / 1000));
        setDac(2, drs4::kRestVolts);
        setDac(3, drs4::kRestVolts);
        setDac(4, kBiasVolts);
        registers_.write(drs4::kChipSetup, kEightChannels);
        registers_.write(drs4::kChannelsToRead, kFromZeroToEight);

        const double wanted = request_.rate.value_or(calibration_->rate() > 0 ? calibration_->rate() : kUsualRate);
        const double divisor = std::round(drs4::kBaseRate / wanted);
        rate_ = drs4::kBaseRate / divisor;
        registers_.write(drs4::kRate, static_cast<unsigned>(divisor) - 2);
        // Its clock locks only while it samples.
        registers_.control(drs4::kFromStopCell | drs4::kKeepSampling | drs4::kArm);
        registers_.await(drs4::kClockLocked, true, "lock its clock");

        const double fixedNs = drs4::fixedDelayNs(rate_);
        const double steps =
            std::clamp(std::round((request_.delayNs.value_or(kCells / rate_ / 2) - fixedNs) / drs4::kDelayStepNs),
                       0.0, 255.0);
        delayNs_ = fixedNs + (steps * drs4::kDelayStepNs);
        registers_.write(drs4::kTriggerDelay, static_cast<unsigned>(steps));
    }

    void setUpTrigger(const Wishes& wishes) {
        const bool isFalling = wishes.isFalling.value_or(request_.expectsFallingPulses);
        levelMv_ = wishes.levelMv.value_or(isFalling ? -kUsualLevelMv : kUsualLevelMv);
        if (std::abs(levelMv_ - centreMv_) > kHalfRangeMv) {
            throw InputError(
                fmt::format("a trigger level of {} mV is outside the DRS4 board's range of {} to {} mV: change "
                            "digitizer.trigger_mv or drs4.centre_mv",
                            levelMv_, centreMv_ - kHalfRangeMv, centreMv_ + kHalfRangeMv));
        }
        for (const unsigned dac : drs4::kLevelDacs) {
            setDac(dac, drs4::kRestVolts + (levelMv_ / 2000));
        }
        for (const unsigned input : wishes.triggerInputs) {
            sources_ |= (input == kExternal ? kExternalSource : 1U << (input - 1))
                        << (wishes.needsAll ? drs4::kAndShift : 0);
        }
        for (const std::size_t input :
             std::span(inputs_).first(wishes.triggerInputs.empty() ? inputs_.size() : 0)) {
            sources_ |= 1U << input;
        }
        registers_.write(drs4::kTriggerSources, sources_);
        mode_ = drs4::kTransparent | drs4::kHardwareTrigger | drs4::kFromStopCell | drs4::kKeepSampling |
                (isFalling ? drs4::kFallingEdge : 0);
    }

    [[nodiscard]] std::vector<std::string> warnings() const {
        std::vector<std::string> all;
        if (!hasWidths()) {
            all.push_back(fmt::format(
                "the widths of the DRS4 board's cells were not measured at {:.3f} GS/s, so its samples count as "
                "evenly spaced, and times are less exact: calibrate it at that rate with PSI's program drsosc",
                rate_));
        }
        if (std::abs(centreMv_ - calibration_->centreMv()) > 1) {
            all.push_back(
                fmt::format("the DRS4 board's voltages were calibrated for a range around {} mV, so around {} mV "
                            "its baseline is less flat: calibrate it in that range with PSI's program drsosc",
                            calibration_->centreMv(), centreMv_));
        }
        return all;
    }

    Drs4Request request_;
    Drs4Registers registers_;
    std::uint16_t serial_ = 0;
    std::string identity_;
    std::unique_ptr<Drs4Calibration> calibration_;
    std::vector<std::size_t> inputs_;  ///< from 0
    double rate_ = 0;
    double centreMv_ = 0;
    double delayNs_ = 0;  ///< from the trigger to the record's end
    double levelMv_ = 0;
    unsigned sources_ = 0;
    std::uint32_t mode_ = 0;         ///< the bits of the control register that stay set
    std::uint32_t droppedMode_ = 0;  ///< those of them that are left out for now
    std::vector<std::uint16_t> raw_ = std::vector<std::uint16_t>(drs4::kEventWords);
};

}  // namespace

std::unique_ptr<Device> connectToDrs4(std::shared_ptr<wire::BulkDevice> usb, const Drs4Request& request) {
    return std::make_unique<Drs4Board>(std::move(usb), request);
}

}  // namespace beambench::benchtop
