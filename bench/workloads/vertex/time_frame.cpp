#include "bench/workloads/vertex/time_frame.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "boards/detector/random.hpp"

namespace beambench::bench {
namespace {

using emulator::Random;

constexpr double kBeamWidthMm = 0.1;
constexpr double kBeamLengthMm = 60;
constexpr double kInnerLayerMm = 23.4;
constexpr double kStrayShare = 0.01;
constexpr double kStrayMm = 1;

/// The number of lines of collision `nth` of `all`. Pb-Pb takes one collision from each slice of centrality, so
/// that every frame has the busiest.
double linesIn(VertexSettings::Frame frame, std::size_t nth, std::size_t all, Random& random) {
    if (frame == VertexSettings::Frame::Pp) {
        return 2 + (18 * random.exponential());
    }
    const double centrality =
        nth == 0 ? 0 : (static_cast<double>(nth) + random.uniform()) / static_cast<double>(all);
    return 3 + (5997 * std::pow(1 - centrality, 3.2));
}

/// `blurMm` is added to the detector's resolution.
vertex::Line lineFrom(const vertex::Vertex& origin, double blurMm, Random& random) {
    const double phi = 2 * std::numbers::pi * random.uniform();
    const double eta = (4 * random.uniform()) - 2;
    const double ptGeV = 0.1 - (0.22 * std::log(random.uniform() * random.uniform()));
    const double sigma = std::hypot(0.015, 0.030 / ptGeV, blurMm);
    const double sideways = sigma * random.normal();
    const double upward = sigma * random.normal();

    const double sinTheta = 1 / std::cosh(eta);
    const double cosTheta = std::tanh(eta);
    const double radial = kInnerLayerMm - (upward * cosTheta);
    const auto narrow = [](double value) { return static_cast<float>(value); };
    return {narrow(origin.x + (radial * std::cos(phi)) - (sideways * std::sin(phi))),
            narrow(origin.y + (radial * std::sin(phi)) + (sideways * std::cos(phi))),
            narrow(origin.z + (kInnerLayerMm * cosTheta / sinTheta) + (upward * sinTheta)),
            narrow(sinTheta * std::cos(phi)),
            narrow(sinTheta * std::sin(phi)),
            narrow(cosTheta)};
}

template <class T>
void replace(T& cut, auto setting) {
    cut = setting < 0 ? cut : static_cast<T>(setting);
}

}  // namespace

TimeFrame::TimeFrame(const FrameSource& source, std::uint64_t index)
    : readoutNs(kUsualNs / (source.settings.frame == VertexSettings::Frame::Pp ? 576 : 192)) {
    const VertexSettings& own = source.settings;
    Random random(source.seed, emulator::Purpose::Collisions, {index});
    truth.resize(static_cast<std::size_t>(
        std::ceil((own.frame == VertexSettings::Frame::Pp ? 2100 : 140) * own.frameLength)));
    std::size_t total = 0;
    for (std::size_t i = 0; i < truth.size(); ++i) {
        truth[i] = {.x = kBeamWidthMm * random.normal(),
                    .y = kBeamWidthMm * random.normal(),
                    .z = kBeamLengthMm * random.normal(),
                    .t = kUsualNs * own.frameLength * random.uniform(),
                    .lines = static_cast<std::uint32_t>(
                        std::ceil(own.multiplicity * linesIn(own.frame, i, truth.size(), random)))};
        total += truth[i].lines;
    }
    if (total > vertex::kMaxLines / 2) {
        throw InputError(fmt::format("vertex.frame_length and vertex.multiplicity give {} lines; the most is {}",
                                     total, vertex::kMaxLines / 2));
    }
    std::ranges::sort(truth, {}, &vertex::Vertex::t);

    lines.reserve(total + (total / 50));
    std::size_t firstOfReadout = 0;
    for (const vertex::Vertex& collision : truth) {
        const double t = (std::floor(collision.t / readoutNs) + 0.5) * readoutNs;
        firstOfReadout = lines.empty() || lines.back().t != t ? lines.size() : firstOfReadout;
        const auto add = [&](vertex::Line line) {
            line.t = t;
            line.tErr = readoutNs / 2;
            lines.push_back(line);
            std::swap(lines.back(), lines[firstOfReadout + (random.bits() % (lines.size() - firstOfReadout))]);
        };
        for (std::uint32_t i = 0; i < collision.lines; ++i) {
            add(lineFrom(collision, 0, random));
            if (random.uniform() < kStrayShare) {
                add(lineFrom({.z = kBeamLengthMm * random.normal()}, kStrayMm, random));
            }
        }
    }
}

vertex::Cuts cutsOf(const VertexSettings& own, LinesFrom from) {
    const bool asGenerated = own.preset == VertexSettings::Preset::Auto && from == LinesFrom::Generator;
    vertex::Cuts cuts;
    if (asGenerated ? own.frame == VertexSettings::Frame::Pp : own.preset == VertexSettings::Preset::Pp) {
        cuts = vertex::ppCuts();
    } else if (asGenerated || own.preset == VertexSettings::Preset::PbPb) {
        cuts = vertex::pbPbCuts();
    }
    replace(cuts.maxZ, own.maxZ);
    replace(cuts.maxImpact, own.maxImpact);
    replace(cuts.window, own.window);
    replace(cuts.pairCut, own.pairCut);
    replace(cuts.beamRadius, own.beamRadius);
    replace(cuts.minLines, own.minLines);
    replace(cuts.duplicateZ, own.duplicateZ);
    replace(cuts.debrisLines, own.debrisLines);
    replace(cuts.significance, own.significance);
    return cuts;
}

}  // namespace beambench::bench
