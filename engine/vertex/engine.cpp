#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <tuple>

#include "beambench/errors.hpp"
#include "engine/cuda/device.hpp"
#include "engine/vertex/backends.hpp"
#include "engine/vertex/rules.hpp"

namespace beambench::vertex {
namespace {

void check(const Config& config) {
    constexpr double kLongest = 1e4;
    const Cuts& cuts = config.cuts;
    for (const auto& [name, value, least] : {std::tuple{"max_z", cuts.maxZ, 1e-3},
                                             {"max_impact", cuts.maxImpact, 1e-6},
                                             {"window", cuts.window, 1e-6},
                                             {"pair_cut", cuts.pairCut, 1e-6},
                                             {"beam_radius", cuts.beamRadius, 1e-6},
                                             {"duplicate_z", cuts.duplicateZ, 0.0},
                                             {"significance", cuts.significance, 0.0}}) {
        if (!(value >= least && value <= kLongest)) {
            throw InputError(
                fmt::format("the cut {} is {}, and must be from {} to {}", name, value, least, kLongest));
        }
    }
    if (cuts.minLines < 2) {
        throw InputError(fmt::format("the cut min_lines is {}, but a vertex takes at least 2", cuts.minLines));
    }
    if (config.lanes != 0 && !std::has_single_bit(config.lanes)) {
        throw InputError(fmt::format("{} lanes are no power of two", config.lanes));
    }
}

std::vector<std::int32_t> assignLines(std::span<const Found> found, std::span<const Claim> claims) {
    std::vector<std::int32_t> places(claims.size());
    if (claims.empty()) {
        return places;
    }
    std::vector<std::int32_t> placeOfPeak(claims.size());
    for (std::int32_t place = 0; const Found& own : found) {
        placeOfPeak[own.peak] = place++;
    }
    std::ranges::transform(claims, places.begin(), [&](Claim claim) {
        return claim == 0 ? kNoVertex : placeOfPeak[Found::peakOf(claim)];
    });
    return places;
}

}  // namespace

Cuts ppCuts() {
    return {.beamRadius = 0.6, .duplicateZ = 0.8};
}

Cuts pbPbCuts() {
    return {.pairCut = 0.2, .beamRadius = 0.5, .duplicateZ = 0.9, .debrisLines = 13, .significance = 0};
}

Backend chooseBackend(Backend wanted) {
    if (wanted == Backend::Aie) {
        throw BackendUnavailable("the vertexer has no aie backend: use cpu or cuda");
    }
    return cuda::resolve(wanted);
}

std::unique_ptr<Engine> makeEngine(const Config& config, Backend backend) {
    check(config);
    switch (chooseBackend(backend)) {
        case Backend::Reference:
            return makeReferenceEngine(config);
        case Backend::Cuda:
            return makeCudaEngine(config);
        default:
            return makeCpuEngine(config);
    }
}

Plan makePlan(const Cuts& cuts, const Beam& beam, std::size_t lines) {
    if (lines > kMaxLines) {
        throw InputError(
            fmt::format("{} lines are more than the {} that the vertexer takes at once", lines, kMaxLines));
    }
    if (!(std::abs(beam.x) + std::abs(beam.y) <= 1e30)) {
        throw InputError(fmt::format("the beam cannot be at {}, {}", beam.x, beam.y));
    }
    constexpr double kLastStep = (1U << kStepBits) - 1;
    const double stepsInMm = kLastStep / (2 * cuts.maxZ);
    const auto steps = [&](double mm) { return static_cast<std::uint32_t>(std::min(mm * stepsInMm, kLastStep)); };
    return {cuts, beam, stepsInMm, steps(cuts.window), steps(std::max(cuts.window, 4 * cuts.pairCut))};
}

Result makeResult(std::vector<Found> found, std::span<const Claim> claims, const Tally& tally, double fitSeconds) {
    std::ranges::sort(found, {}, [](const Found& own) {
        const Vertex& v = own.vertex;
        return std::tuple(v.t, ~v.lines, v.z, v.x, v.y, v.tErr, own.peak);
    });
    std::vector<Vertex> vertices(found.size());
    std::ranges::transform(found, vertices.begin(), &Found::vertex);
    const auto lines = [&](Fate fate) { return tally.fates.at(static_cast<std::size_t>(fate)); };
    const auto peaks = [&](Verdict verdict) { return tally.verdicts.at(static_cast<std::size_t>(verdict)); };
    return {std::move(vertices),
            {lines(Fate::Invalid), lines(Fate::AlongBeam), lines(Fate::Outside)},
            {peaks(Verdict::Parallel), peaks(Verdict::FewLines), peaks(Verdict::OffBeam),
             peaks(Verdict::Duplicate), peaks(Verdict::Debris)},
            fitSeconds,
            assignLines(found, claims)};
}

}  // namespace beambench::vertex
