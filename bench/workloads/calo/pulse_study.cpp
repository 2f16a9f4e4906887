#include "bench/workloads/calo/pulse_study.hpp"

#include <algorithm>

#include "bench/emulation/emulated_fill.hpp"
#include "bench/emulation/emulation.hpp"
#include "bench/settings/derived.hpp"
#include "boards/detector/random.hpp"
#include "db/io/progress.hpp"

namespace beambench::bench {
namespace {

constexpr double kSpacingNs = 10000;

enum class Trial : std::uint8_t { Single, Pair, Saturated };

/// Puts known pulses into `shot`, at the same times in all channels but for a shift of up to two samples.
void plant(Trial trial, double gapNs, double sampleNs, const calo::Config& config, emulator::Random& random,
           emulator::Shot& shot) {
    const auto between = [&](double least, double most) {
        return least * std::pow(most / least, random.uniform());
    };
    const double sign = signOf(config.polarity);
    shot = {.key = random.bits()};
    shot.sampleNs = sampleNs;
    for (const calo::Channel& channel : config.channels) {
        std::vector<emulator::Pulse>& pulses = shot.pulses.emplace_back();
        for (int slot = 1; (slot + 1) * kSpacingNs < config.samples * sampleNs && !channel.masked; ++slot) {
            const double ns = (slot * kSpacingNs) + (2 * sampleNs * random.uniform());
            if (trial == Trial::Pair) {
                const double ratio = between(1.0 / 3, 3);
                const double sum = between(500 * (1 + std::max(ratio, 1 / ratio)), 3500);
                pulses.push_back({ns, sign * sum / (1 + ratio)});
                pulses.push_back({ns + gapNs, sign * sum * ratio / (1 + ratio)});
            } else {
                pulses.push_back({ns, sign * (trial == Trial::Single ? between(500, 3500) : between(4000, 8000))});
            }
        }
    }
}

void score(std::span<const emulator::Pulse> truth, std::span<const calo::Pulse> found, double sampleNs,
           Accuracy& accuracy) {
    constexpr double kNearNs = 1;
    ++accuracy.trials;
    accuracy.split += found.size() > truth.size() ? 1U : 0U;
    if (found.size() != truth.size()) {
        return;
    }
    bool right = true;
    for (std::size_t i = 0; i < truth.size(); ++i) {
        const double lateNs = (found[i].time() * sampleNs) - truth[i].timeNs;
        right = right && std::abs(lateNs) < kNearNs;
        accuracy.timePs.add(1000 * lateNs);
        accuracy.heightPercent.add(100 * (found[i].height / std::abs(truth[i].height) - 1));
    }
    accuracy.right += right ? 1 : 0;
}

void score(const emulator::Shot& shot, std::size_t perTrial, const calo::Result& result, Accuracy& accuracy) {
    for (std::uint32_t c = 0; c < shot.pulses.size(); ++c) {
        const auto own = std::ranges::equal_range(result.pulses, c, {}, &calo::Pulse::channel);
        const auto from = [&](double ns) {
            return std::ranges::lower_bound(own, ns / shot.sampleNs, {}, &calo::Pulse::time);
        };
        for (std::size_t i = 0; i < shot.pulses[c].size(); i += perTrial) {
            const double ns = shot.pulses[c][i].timeNs;
            score(std::span(shot.pulses[c]).subspan(i, perTrial), {from(ns - 50), from(ns + 100)}, shot.sampleNs,
                  accuracy);
        }
    }
}

void score(const emulator::Detector& detector, const emulator::Shot& shot, std::span<const calo::Positron> found,
           PulseStudy& study) {
    constexpr double kAloneNs = 50;
    constexpr double kNearNs = 3;
    const auto [left, right] = std::ranges::minmax(detector.places(), {}, &emulator::Place::x);
    const auto [bottom, top] = std::ranges::minmax(detector.places(), {}, &emulator::Place::y);
    const std::vector<emulator::Positron>& all = shot.positrons;
    for (std::size_t i = 1; i + 1 < all.size(); ++i) {
        const emulator::Positron& truth = all[i];
        const double x = left.x - 0.5 + (truth.x * (right.x - left.x + 1));
        const double y = bottom.y - 0.5 + (truth.y * (top.y - bottom.y + 1));
        if (truth.energyMev < 1000 || std::min({x - left.x, right.x - x, y - bottom.y, top.y - y}) < 0.5 ||
            std::min(truth.timeNs - all[i - 1].timeNs, all[i + 1].timeNs - truth.timeNs) < kAloneNs) {
            continue;
        }
        ++study.positrons;
        const auto from = [&](double ns) {
            return std::ranges::lower_bound(found, ns / shot.sampleNs, {}, &calo::Positron::time);
        };
        if (const std::span near(from(truth.timeNs - kNearNs), from(truth.timeNs + kNearNs)); !near.empty()) {
            const calo::Positron best = std::ranges::max(near, {}, &calo::Positron::mev);
            study.energyPercent.add(100 * (best.mev / truth.energyMev - 1));
            study.timePs.add(1000 * (best.time * shot.sampleNs - truth.timeNs));
            study.positionCrystals.add(best.x - x);
        }
    }
}

}  // namespace

PulseStudy studyPulses(const Settings& settings, const db::RunConstants& constants, Backend backend,
                       std::uint64_t fills, double pairGapNs) {
    const emulator::CrateDetector detector = makeDetector(settings);
    const calo::Config config = withTemplates(engineConfigOf(settings, detector.map(), settings.crate.samples),
                                              settings.pulses, constants);
    const auto engine = calo::makeEngine(config, backend);
    calo::Clusterer clusterer = makeClusterer(settings.pulses, emulatedDetector(settings.crate), constants);
    EmulatedFill samples(config);
    emulator::Shot shot;
    PulseStudy study{engine->device()};
    db::Progress progress("emulating fills");
    for (std::uint64_t fill = 0; fill < fills; ++fill) {
        progress.set(fill, fills);
        emulator::Random random(detector.seed(), emulator::Purpose::Beam, {fill, 0});
        for (const auto& [trial, accuracy] : {std::pair{Trial::Single, &study.single},
                                              {Trial::Pair, &study.pairs},
                                              {Trial::Saturated, &study.saturated}}) {
            plant(trial, pairGapNs, detector.sampling().sampleNs, config, random, shot);
            score(shot, trial == Trial::Pair ? 2 : 1, engine->process(samples.digitize(detector, shot)),
                  *accuracy);
        }
        detector.shoot(emulator::ShotKind::Fill, fill, {settings.crate.samples}, shot);
        score(detector, shot, clusterer.cluster(engine->process(samples.digitize(detector, shot)).pulses), study);
    }
    return study;
}

}  // namespace beambench::bench
