#include "bench/workloads/vertex/study.hpp"

#include <algorithm>

#include "bench/support/timing.hpp"
#include "db/io/progress.hpp"
#include "engine/cuda/device.hpp"

namespace beambench::bench {
namespace {

using Lines = std::span<const vertex::Line>;

VertexSpeed::Times timesOf(vertex::Engine& engine, Lines lines, double seconds) {
    std::vector<double> fits;
    const double chain = medianSeconds(seconds, [&] { fits.push_back(engine.find(lines, {}).fitSeconds); });
    return {chain, signal::median(fits)};
}

/// The two frames take turns, so that a busy machine slows both. The small one is timed with a warm cache.
double growthTo(const FrameSource& larger, vertex::Engine& engine, Lines usual, double seconds) {
    const TimeFrame frame(larger, 0);
    std::vector<double> ratios;
    static_cast<void>(medianSeconds(seconds, [&] {
        const double large = secondsFor([&] { static_cast<void>(engine.find(frame.lines, {})); });
        ratios.push_back(large / timesOf(engine, usual, large / 2).chain);
    }));
    return signal::median(ratios);
}

}  // namespace

VertexScore scoreFor(const TimeFrame& frame) {
    return {.leastLines = 20, .apartMm = 1, .readoutNs = frame.readoutNs};
}

VertexStudy studyVertices(const FrameSource& source, Backend backend, std::uint64_t frames) {
    const vertex::Config config{cutsOf(source.settings, LinesFrom::Generator)};
    const auto engine = vertex::makeEngine(config, backend);
    const auto other =
        vertex::makeEngine(config, engine->backend() == Backend::Cpu ? Backend::Reference : Backend::Cpu);
    VertexStudy study{.device = engine->device(), .checkedAgainst = other->backend()};
    db::Progress progress("generating time frames");
    for (std::uint64_t index = 0; index < frames; ++index) {
        progress.set(index, frames);

        const TimeFrame frame(source, index);
        if (index == 0) {
            study.score = scoreFor(frame);
        }
        const vertex::Result result = engine->find(frame.lines, {});
        study.lines += frame.lines.size();
        study.score.add(result.vertices, frame.truth);
        study.differenceMm = std::max(study.differenceMm, differenceOf(result, other->find(frame.lines, {})));
    }
    return study;
}

VertexSpeed measureVertices(const FrameSource& source, Backend backend, double seconds, bool withGrowth) {
    const vertex::Config config{cutsOf(source.settings, LinesFrom::Generator)};
    const auto engine = vertex::makeEngine(config, backend);
    const TimeFrame frame(source, 0);
    const auto reference = vertex::makeEngine(config, Backend::Reference);
    vertex::Result expected;
    VertexSpeed speed{.backend = engine->backend(), .device = engine->device(), .lines = frame.lines.size()};
    speed.referenceSeconds = medianSeconds(seconds / 4, [&] { expected = reference->find(frame.lines, {}); });
    speed.vertices = expected.vertices.size();
    const auto measure = [&](vertex::Engine& timed, Lines lines) {
        speed.differenceMm = std::max(speed.differenceMm, differenceOf(timed.find(lines, {}), expected));
        return timesOf(timed, lines, seconds);
    };

    if (speed.backend == Backend::Cuda) {
        const std::span<const std::byte> bytes = std::as_bytes(Lines(frame.lines));
        const Buffer onDevice = cuda::copyToDevice(bytes);
        const Lines resident(onDevice.as<vertex::Line>(), speed.lines);
        const Buffer pinned = cuda::allocatePinned(bytes.size());
        std::ranges::copy(bytes, pinned.bytes().begin());
        speed.seconds = measure(*engine, resident);
        speed.gpu = {measure(*vertex::makeEngine({config.cuts, 1}, Backend::Cuda), resident),
                     measure(*engine, {pinned.as<vertex::Line>(), speed.lines}).chain};
        return speed;
    }
    speed.seconds = measure(*engine, frame.lines);
    if (withGrowth) {
        FrameSource more = source;
        FrameSource busier = source;
        more.settings.frameLength *= 10;
        busier.settings.multiplicity *= 10;
        speed.growth = {growthTo(more, *engine, frame.lines, seconds),
                        growthTo(busier, *engine, frame.lines, seconds)};
    }
    return speed;
}

}  // namespace beambench::bench
