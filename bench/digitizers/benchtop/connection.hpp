#pragma once

#include "bench/readout/source.hpp"
#include "drivers/benchtop/device.hpp"

namespace beambench::bench {

/// A threshold that one record's noise does not pass, in the unit of which a count is `step`. Neighbouring codes
/// of the ADC are `countsPerCode` apart.
[[nodiscard]] double thresholdAboveNoise(std::span<const std::int16_t> samples, double countsPerCode, double step);

/// How to reach a bench-top digitizer.
struct BenchtopAccess {
    std::string address;  ///< for messages, and for the run's header
    /// Makes a new connection, for these settings. It keeps an emulator alive that was started for it.
    std::function<std::unique_ptr<benchtop::Device>(const Settings&)> connect;
    std::vector<LabPlug> labPlugs;
};

/// A bench-top digitizer that is set up, and whose records are known from one that was forced. After a
/// DeviceError, call hangUp(): the next use then connects and sets it up again.
class BenchtopConnection {
public:
    /// Throws DeviceError or InputError. It calls `whileWaiting` often, which may throw to give up.
    BenchtopConnection(BenchtopAccess access, Settings settings, const std::function<void()>& whileWaiting);

    [[nodiscard]] const SourceInfo& info() const { return info_; }
    [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
    [[nodiscard]] bool showsDeadTime() const { return showsDeadTime_; }
    /// How many records it gives each time that it is armed.
    [[nodiscard]] std::size_t recordsAtOnce() const { return recordsAtOnce_; }

    [[nodiscard]] benchtop::Device& device();
    void hangUp() { device_.reset(); }

    /// Whether the records have the inputs, the scales and the sampling that info() gives.
    [[nodiscard]] bool fits(const benchtop::Records& records) const;

private:
    [[nodiscard]] benchtop::Records forceRecord(const std::function<void()>& whileWaiting);
    void describe(const benchtop::Records& records);
    void suitToSignal(const benchtop::Records& records);

    BenchtopAccess access_;
    Settings settings_;
    std::unique_ptr<benchtop::Device> device_;
    std::vector<std::string> warnings_;
    benchtop::Format format_;
    bool showsDeadTime_ = false;
    std::size_t recordsAtOnce_ = 1;
    SourceInfo info_;
};

}  // namespace beambench::bench
