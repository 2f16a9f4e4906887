#include "boards/detector/noise.hpp"

#include <algorithm>
#include <cmath>

#include "boards/detector/random.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "boards/detector/noise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace beambench::emulator::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Handles whole vectors only, and returns the number of samples written.
std::size_t digitizeVectors(std::span<const std::int16_t> pool, std::int16_t scale, std::int16_t fraction,
                            std::int16_t whole, std::int16_t adcMin, std::int16_t adcMax, std::int16_t* samples) {
    const hn::ScalableTag<std::int16_t> d;
    std::size_t i = 0;
    for (; i + hn::Lanes(d) <= pool.size(); i += hn::Lanes(d)) {
        const auto fine = hn::Add(hn::MulHigh(hn::LoadU(d, &pool[i]), hn::Set(d, scale)), hn::Set(d, fraction));
        const auto counts = hn::SaturatedAdd(hn::ShiftRight<kFractionBits>(fine), hn::Set(d, whole));
        hn::StoreU(hn::Clamp(counts, hn::Set(d, adcMin), hn::Set(d, adcMax)), d, samples + i);
    }
    return i;
}

}  // namespace
}  // namespace beambench::emulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beambench::emulator {

HWY_EXPORT(digitizeVectors);

namespace {

constexpr std::size_t kPoolSize = std::size_t{1} << 18;
/// One standard deviation in the pool. A value times a Baseline's scale, over 65536, is in fractions of a count.
constexpr double kPoolSigma = 6400;
constexpr double kFractions = 1 << kFractionBits;

}  // namespace

NoisePool::NoisePool(std::uint64_t seed) : values_(kPoolSize + kStretch) {
    // Every value comes with its negative, so that the pool's mean adds nothing to a sum over many fills.
    Random random(seed, Purpose::NoisePool);
    for (std::size_t i = 0; i < kPoolSize; i += 2) {
        values_[i] = static_cast<std::int16_t>(std::lround(kPoolSigma * std::clamp(random.normal(), -5.0, 5.0)));
        values_[i + 1] = static_cast<std::int16_t>(-values_[i]);
    }
    for (std::size_t i = kPoolSize - 1; i > 0; --i) {
        std::swap(values_[i], values_[random.bits() % (i + 1)]);
    }
    // The pool is a circle, so every value is as likely as any other at every place in a stretch.
    std::copy_n(values_.begin(), kStretch, values_.begin() + kPoolSize);
}

std::span<const std::int16_t> NoisePool::stretch(std::uint64_t randomBits) const {
    return std::span(values_).subspan(randomBits % kPoolSize, kStretch);
}

Baseline::Baseline(double pedestal, double noise, const Sampling& sampling)
    : whole_(static_cast<std::int16_t>(std::clamp<double>(std::floor(pedestal), INT16_MIN, INT16_MAX))),
      fraction_(static_cast<std::int16_t>(std::lround((pedestal - std::floor(pedestal) + 0.5) * kFractions))),
      scale_(static_cast<std::int16_t>(
          std::lround(std::min(noise, kMaxNoiseCounts) * kFractions * 65536 / kPoolSigma))),
      adcMin_(sampling.adcMin),
      adcMax_(sampling.adcMax) {}

void Baseline::digitize(std::span<const std::int16_t> poolValues, std::int16_t* samples) const {
    std::size_t i =
        HWY_DYNAMIC_DISPATCH(digitizeVectors)(poolValues, scale_, fraction_, whole_, adcMin_, adcMax_, samples);
    for (; i < poolValues.size(); ++i) {
        samples[i] = digitize(poolValues[i], 0);
    }
}

std::int16_t Baseline::digitize(std::int16_t poolValue, double signal) const {
    const double level = whole_ + (((poolValue * scale_ / 65536.0) + fraction_) / kFractions) + signal;
    return static_cast<std::int16_t>(std::clamp<double>(std::floor(level), adcMin_, adcMax_));
}

}  // namespace beambench::emulator
#endif
