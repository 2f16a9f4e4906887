// The measurements that need no signal, and the table of all measurements.

#include "bench/procedures/measures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bench/support/moments.hpp"
#include "engine/parallel.hpp"
#include "engine/signal/statistics.hpp"

namespace beambench::bench {
namespace {

/// Throws NotAvailable if the digitizer has no offset DACs.
OffsetCodes offsetsOf(const CrateUnderTest& tested) {
    OffsetCodes codes = tested.digitizer().offsets();
    if (codes.empty()) {
        throw NotAvailable("the digitizer has no offset DACs");
    }
    return codes;
}

/// Each channel's samples of procedure.triggers events, end to end. It stops early at about four million samples.
std::vector<std::vector<std::int16_t>> record(CrateUnderTest& tested, const Settings& settings) {
    constexpr std::uint32_t kMostSamples = 1 << 22;
    std::vector<std::vector<std::int16_t>> all(tested.map().size());
    const std::uint32_t triggers =
        std::min(settings.procedure.triggers, (kMostSamples / selfTriggeredShape(settings).samples) + 1);
    tested.acquire(settings, triggers, Acquisition::Trigger::Software, [&](const Samples& samples) {
        for (std::size_t c = 0; c < all.size(); ++c) {
            all[c].insert(all[c].end(), samples[c].begin(), samples[c].end());
        }
    });
    return all;
}

Observations measureLink(CrateUnderTest& tested, const Settings& settings, const Channels& channels) {
    Observations found;
    for (const std::uint32_t c : channels) {
        Observation& own = found[c] = {.note = tested.digitizer().problemOf(c)};
        own.values = {{"board_missing", own.note.empty() ? 0 : 1},
                      {"register_errors", own.note.empty() ? tested.digitizer().countRegisterErrors(c) : 0}};
    }
    tested.acquire(settings, settings.procedure.triggers, Acquisition::Trigger::Software,
                   [&](const Samples& samples) {
                       for (auto& [c, own] : found) {
                           own.values["bad_events"] += samples[c].empty() ? 1 : 0;
                       }
                   });
    return found;
}

Moments momentsOf(std::span<const std::int16_t> samples, double centre = 0, double reach = HUGE_VAL) {
    Moments moments;
    for (const double sample : samples) {
        if (std::abs(sample - centre) <= reach) {
            moments.add(sample);
        }
    }
    return moments;
}

/// Counts the excursions beyond eight times the noise, which is measured without them.
double countSpikes(std::span<const std::int16_t> samples, Moments quiet) {
    constexpr double kLeastNoise = 0.5;
    constexpr std::size_t kApart = 40;
    for (int round = 0; round < 3; ++round) {
        quiet = momentsOf(samples, quiet.mean(), 4 * std::max(quiet.width(), kLeastNoise));
    }
    const double centre = quiet.mean();
    const double reach = 8 * std::max(quiet.width(), kLeastNoise);
    double spikes = 0;
    for (std::size_t i = 0, next = 0; i < samples.size(); ++i) {
        if (std::abs(samples[i] - centre) > reach) {
            spikes += i >= next ? 1 : 0;
            next = i + kApart;
        }
    }
    return spikes;
}

Observation describeBaseline(std::span<const std::int16_t> samples, double sampleNs) {
    constexpr std::ptrdiff_t kAround = 16;
    constexpr std::ptrdiff_t kJoined = 4;
    const Moments all = momentsOf(samples);
    Observation own{
        {{"pedestal", all.mean()},
         {"pedestal_error", all.meanError()},
         {"noise", all.width()},
         {"spikes", countSpikes(samples, all) / (static_cast<double>(samples.size()) * sampleNs * 1e-6)},
         {"line", NAN}}};
    const std::vector<double> power = signal::noiseSpectrum(samples);
    const auto mhz = [&](double bin) { return (bin + 1) * 1000 / sampleNs / signal::kSpectrumSamples; };
    for (std::ptrdiff_t k = 0; k < std::ssize(power); ++k) {
        const auto at = power.begin() + k;
        const double ratio =
            std::sqrt(*at / signal::median({at - std::min(k, kAround), at + std::min(power.end() - at, kAround)}));
        if (!(ratio <= own.values["line"])) {
            own.values["line"] = ratio;
            own.values["line_frequency"] = mhz(static_cast<double>(k));
        }
        if (k % kJoined == kJoined - 1) {
            own.curve.push_back({mhz(static_cast<double>(k) - 1.5),
                                 std::sqrt(std::accumulate(at + 1 - kJoined, at + 1, 0.0) / kJoined)});
        }
    }
    return own;
}

Observations measureBaseline(CrateUnderTest& tested, const Settings& settings, const Channels& channels) {
    const auto samples = record(tested, settings);
    std::vector<Observation> each(channels.size());
    inParallel(channels.size(), [&](std::size_t i) {
        each[i] = describeBaseline(samples[channels[i]], tested.detector().assumedSampleNs());
    });
    Observations found;
    for (std::size_t i = 0; i < channels.size(); ++i) {
        if (!samples[channels[i]].empty()) {
            found[channels[i]] = each[i];
        }
    }
    return found;
}

/// The offset DACs take every baseline through the ADC's range, which should make every bit change.
Observations measureBits(CrateUnderTest& tested, const Settings& settings, const Channels& channels) {
    constexpr int kLevels = 24;
    struct Seen {
        unsigned ones = 0;
        unsigned zeros = 0;
        int least = INT16_MAX;
        int most = INT16_MIN;
    };
    std::map<std::uint32_t, Seen> seen;
    OffsetCodes codes = offsetsOf(tested);
    for (int level = 0; level < kLevels; ++level) {
        for (auto& [c, code] : codes) {
            code = static_cast<std::uint16_t>(UINT16_MAX * std::pow(level / (kLevels - 1.0), 1.1));
        }
        tested.digitizer().setOffsets(codes);
        const auto samples = record(tested, settings);
        for (std::uint32_t c = 0; c < samples.size(); ++c) {
            Seen own = seen.contains(c) ? seen[c] : Seen{};
            for (const int sample : samples[c]) {
                own = {own.ones | static_cast<unsigned>(sample), own.zeros | ~static_cast<unsigned>(sample),
                       std::min(own.least, sample), std::max(own.most, sample)};
            }
            if (!samples[c].empty()) {
                seen[c] = own;
            }
        }
    }
    Observations found;
    for (const auto& [c, own] : seen) {
        std::vector<std::string> stuck;
        for (unsigned bit = 0; bit < tested.detector().scale.bits; ++bit) {
            const auto changes = [bit](const Seen& s) { return (s.ones & s.zeros & (1U << bit)) != 0; };
            const bool usuallyChanges =
                2 * std::ranges::count_if(seen, changes, [](const auto& entry) { return entry.second; }) >=
                std::ssize(seen);
            if (!changes(own) && (usuallyChanges || own.most - own.least > 2 << bit)) {
                stuck.push_back(fmt::format("bit {} is always {}", bit, own.ones >> bit & 1U));
            }
        }
        if (std::ranges::binary_search(channels, c)) {
            found[c] = {{{"stuck_bits", stuck.size()}, {"range", own.most - own.least}},
                        fmt::to_string(fmt::join(stuck, ", "))};
        }
    }
    return found;
}

/// Measures each DAC's slope, and then corrects the code twice.
Observations measureTrim(CrateUnderTest& tested, const Settings& settings, const Channels& channels) {
    const double target = settings.procedure.pedestalTarget * signOf(settings.calo.usualPolarity());
    const OffsetCodes before = offsetsOf(tested);
    OffsetCodes codes;
    std::map<std::uint32_t, double> pedestals;
    const auto move = [&](const auto& codeOf) {
        for (const std::uint32_t c : channels) {
            const double code = codeOf(c);
            // A channel whose baseline does not follow its DAC keeps the code that it had.
            const auto own = before.find(c);
            const std::uint16_t kept = own != before.end() ? own->second : std::uint16_t{0};
            codes[c] = std::isfinite(code)
                           ? static_cast<std::uint16_t>(std::clamp(std::round(code), 0.0, double{UINT16_MAX}))
                           : kept;
        }
        tested.digitizer().setOffsets(codes);
        const auto samples = record(tested, settings);
        for (const std::uint32_t c : channels) {
            pedestals[c] = momentsOf(samples[c]).mean();
        }
    };
    constexpr double kLow = 0x6000;
    constexpr double kHigh = 0xA000;
    move([](std::uint32_t /*c*/) { return kLow; });
    std::map<std::uint32_t, double> slopes = pedestals;
    move([](std::uint32_t /*c*/) { return kHigh; });
    for (auto& [c, slope] : slopes) {
        slope = (pedestals[c] - slope) / (kHigh - kLow);
    }
    for (int round = 0; round < 2; ++round) {
        move([&](std::uint32_t c) { return codes[c] + ((target - pedestals[c]) / slopes[c]); });
    }
    Observations found;
    for (const std::uint32_t c : channels) {
        if (std::isfinite(pedestals[c])) {
            found[c] = {{{"offset_dac", codes[c]}, {"miss", pedestals[c] - target}, {"dac_slope", slopes[c]}}};
        }
    }
    return found;
}

}  // namespace

std::span<const Measure> allMeasures() {
    static const std::vector<Measure> measures{
        {"link", measureLink, {{"board_missing"}, {"register_errors"}, {"bad_events"}}},
        {"bits", measureBits, {{"stuck_bits"}, {"range", "counts"}}},
        {.name = "trim",
         .take = measureTrim,
         .quantities = {{"offset_dac"}, {"miss", "counts"}, {"dac_slope", "counts/step"}},
         .keepsOffsets = true},
        {.name = "baseline",
         .take = measureBaseline,
         .quantities = {{"pedestal", "counts"},
                        {"noise", "counts"},
                        {"spikes", "1/ms"},
                        {"line"},
                        {"line_frequency", "MHz"}},
         .curves = {"Noise spectra", "frequency (MHz)", "counts rms, as white noise"}},
        {.name = "pulser",
         .take = measurePulser,
         .quantities = {{"height", "counts"}, {"strongest", "counts"}, {"miswired"}, {"crosstalk", "%"}},
         .needsCable = true},
        {"laser",
         measureLaser,
         {{"height", "counts"},
          {"bias", "V"},
          {"celsius", "°C"},
          {"pe_gain", "counts/photoelectron"},
          {"gain", "counts/MeV"},
          {"relative_gain"},
          {"delay", "ns"},
          {"jitter", "ns"}}},
        strawMeasure(),
        histogramMeasure(),
    };
    return measures;
}

}  // namespace beambench::bench
