#include "bench/digitizers/benchtop/connection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "beambench/errors.hpp"
#include "bench/digitizers/benchtop/benchtop_settings.hpp"
#include "drivers/wire/number.hpp"
#include "engine/signal/statistics.hpp"

namespace beambench::bench {
namespace {

/// The rms of the noise, from the samples' median distance from their median. A pulse among them changes that
/// little.
double noiseOf(std::span<const std::int16_t> samples) {
    constexpr std::size_t kEnough = 10'000;
    constexpr double kSigmasPerMedian = 1.4826;
    samples = samples.first(std::min(samples.size(), kEnough));
    std::vector<double> values(samples.begin(), samples.end());
    const double middle = signal::median(values);
    for (double& value : values) {
        value = std::abs(value - middle);
    }
    return kSigmasPerMedian * signal::median(std::move(values));
}

}  // namespace

double thresholdAboveNoise(std::span<const std::int16_t> samples, double countsPerCode, double step) {
    constexpr double kSigmas = 6;
    constexpr double kFewestCodes = 4.5;  // for noise that is too small to show in the median
    const double counts = std::max(kSigmas * noiseOf(samples), kFewestCodes * countsPerCode);
    return wire::parseNumber<double>(fmt::format("{:.2g}", counts * step)).value_or(0);
}

BenchtopConnection::BenchtopConnection(BenchtopAccess access, Settings settings,
                                       const std::function<void()>& whileWaiting)
    : access_(std::move(access)), settings_(std::move(settings)) {
    try {
        info_.panel = device().panel();
        const benchtop::Records records = forceRecord(whileWaiting);
        describe(records);
        suitToSignal(records);
    } catch (const DeviceError& error) {
        throw DeviceError(fmt::format("the digitizer at {}: {}", access_.address, error.what()));
    }
}

benchtop::Device& BenchtopConnection::device() {
    if (!device_) {
        const benchtop::Wishes wishes = wishesOf(settings_.digitizer);
        std::unique_ptr<benchtop::Device> fresh = access_.connect(settings_);
        warnings_ = fresh->setUp(wishes);
        device_ = std::move(fresh);
    }
    return *device_;
}

benchtop::Records BenchtopConnection::forceRecord(const std::function<void()>& whileWaiting) {
    // A long sequence, or a slow time base, takes its time.
    constexpr std::chrono::seconds kPatience(60);
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    device().arm();
    for (device().force(); !device().isReady(); device().force()) {
        whileWaiting();
        if (std::chrono::steady_clock::now() > deadline) {
            throw DeviceError(
                fmt::format("it gives no record within {} s, although its trigger is forced", kPatience.count()));
        }
        std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    benchtop::Records records;
    device().fetch(records);
    return records;
}

void BenchtopConnection::describe(const benchtop::Records& records) {
    format_ = records.format;
    showsDeadTime_ = device().showsDeadTime();
    recordsAtOnce_ = records.timesNs.size();
    info_.emulated = device().isEmulated();
    info_.kind = info_.emulated ? "emulator" : "digitizer";
    info_.origin = access_.address;
    info_.detector = settings_.digitizer.kind;
    info_.samples = format_.samples;
    info_.sampleNs = wire::withDigitsOfFloat(format_.sampleNs);
    std::vector<unsigned> numbers;
    for (const benchtop::Format::Input& input : format_.inputs) {
        numbers.push_back(input.number);
        info_.channels.push_back(
            {fmt::format("input {}", input.number), input.stepMv, input.zeroMv, "mV", info_.sampleNs});
    }
    info_.map = mapOfInputs(numbers);
    info_.scale = {.bits = format_.bits,
                   .step = info_.channels.front().step,
                   .zero = info_.channels.front().zero,
                   .unit = "mV"};
    info_.applyChannelMapFile(settings_.crate);
    // The widths come first in an event's buffer, which keeps them aligned.
    info_.largestEventBytes =
        numbers.size() * format_.samples * (sizeof(std::int16_t) + (records.widthsNs.empty() ? 0 : sizeof(float)));
    info_.hasUnevenRates = true;
    info_.isOnlyCopy = true;
}

void BenchtopConnection::suitToSignal(const benchtop::Records& records) {
    for (std::size_t c = 0; settings_.hasDefaultThreshold() && c < format_.inputs.size(); ++c) {
        const auto first =
            std::span(records.samples).subspan(c * recordsAtOnce_ * format_.samples, format_.samples);
        info_.thresholds.push_back(thresholdAboveNoise(first, format_.countsPerCode, format_.inputs[c].stepMv));
        info_.threshold = std::ranges::min(info_.thresholds);
    }
    // A pulse begins some time before it passes the trigger's level.
    constexpr double kQuietShare = 0.7;
    constexpr double kShortest = 4;
    const double quiet =
        std::min(kQuietShare * format_.triggerNs / format_.sampleNs, static_cast<double>(format_.samples));
    const std::uint32_t window = settings_.calo.engine.pedestalSamples;
    if (quiet >= window) {
        return;
    }
    if (quiet >= kShortest && window == calo::Config().pedestalSamples &&
        !settings_.typed.contains("calo.pedestal_samples")) {
        info_.pedestalSamples = static_cast<std::uint32_t>(quiet);
    } else {
        warnings_.push_back(
            fmt::format("the trigger comes {:.0f} samples after the record's start, but calo.pedestal_samples is "
                        "{}, so pedestals and heights may be wrong",
                        format_.triggerNs / format_.sampleNs, window));
    }
}

bool BenchtopConnection::fits(const benchtop::Records& records) const {
    constexpr double kClose = 1e-4;
    const benchtop::Format& other = records.format;
    const double codes = std::exp2(format_.bits);
    return other.samples == format_.samples && std::abs((other.sampleNs / format_.sampleNs) - 1) < kClose &&
           std::ranges::equal(
               other.inputs, format_.inputs,
               [&](const auto& a, const auto& b) {
                   return a.number == b.number && std::abs((a.stepMv / b.stepMv) - 1) < kClose &&
                          std::abs(a.zeroMv - b.zeroMv) < kClose * codes * b.stepMv;
               }) &&
           info_.largestEventBytes ==
               (records.samples.size() * sizeof(std::int16_t) + records.widthsNs.size() * sizeof(float)) /
                   records.timesNs.size();
}

}  // namespace beambench::bench
