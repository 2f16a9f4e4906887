#include <fmt/core.h>

#include "bench/workloads/vertex/study.hpp"
#include "bench/workloads/vertex/workload.hpp"
#include "engine/vertex/rules.hpp"

namespace beambench::bench {
namespace {

/// Puts the readout frame with the most collisions on display.
void showReadout(const TimeFrame& frame, std::span<const vertex::Vertex> found, VertexDisplay& display) {
    constexpr std::size_t kShownLines = 150;
    constexpr double kReachMm = 12;
    const auto readoutOf = [&](const auto& timed) { return std::floor(timed.t / frame.readoutNs); };
    std::span<const vertex::Vertex> most;
    for (const vertex::Vertex& collision : frame.truth) {
        const auto together = std::ranges::equal_range(frame.truth, readoutOf(collision), {}, readoutOf);
        most = together.size() > most.size() ? together : most;
    }
    const double shown = readoutOf(most.front());

    display.truth.clear();
    for (const vertex::Vertex& collision : most) {
        display.truth.push_back({collision.z, collision.x});
    }
    display.vertices.clear();
    for (const vertex::Vertex& vertex : std::ranges::equal_range(found, shown, {}, readoutOf)) {
        display.vertices.push_back({vertex.z, vertex.x});
    }
    display.lines.clear();
    const std::span<const vertex::Line> lines = std::ranges::equal_range(frame.lines, shown, {}, readoutOf);
    for (const vertex::Line& line : lines.first(std::min(lines.size(), kShownLines))) {
        const vertex::Path path = vertex::pathOf(line, {});
        display.lines.push_back(
            {{path.z, path.x}, {path.z + (kReachMm * path.dz), path.x + (kReachMm * path.dx)}});
    }
}

class LiveVertexer {
public:
    LiveVertexer(const FrameSource& source, Backend backend)
        : source_(source),
          engine_(vertex::makeEngine({cutsOf(source.settings, LinesFrom::Generator)}, backend)),
          meter_(engine_->backend()) {}

    [[nodiscard]] std::string device() const { return engine_->device(); }

    /// The generator is slower than the vertexer, so each frame is found again and again for the rate.
    void turn(EngineStatus& status) {
        const TimeFrame frame(source_, frames_++);
        const Buffer buffer = allocateBuffer(engine_->backend(), frame.lines.size() * sizeof(vertex::Line));
        const std::span lines(buffer.as<vertex::Line>(), frame.lines.size());
        std::ranges::uninitialized_copy(frame.lines, lines);
        vertex::Result result;
        repeatAndCount(status, &meter_, 0.15, lines.size(), [&] { result = engine_->find(lines, {}); });

        VertexScore score = scoreFor(frame);
        score.add(result.vertices, frame.truth);
        display_.findable += score.findable;
        display_.matched += score.matched;
        display_.found += score.found;
        display_.fakes += score.fakes;
        for (const double residual : score.zResiduals) {
            const double bin = (1e3 * residual / VertexDisplay::kUmInBin) + (VertexDisplay::kBins / 2.0);
            ++display_.residuals.at(static_cast<std::size_t>(std::clamp(bin, 0.0, VertexDisplay::kBins - 1.0)));
        }
        showReadout(frame, result.vertices, display_);
        status.vertices = display_;
    }

private:
    FrameSource source_;
    std::unique_ptr<vertex::Engine> engine_;
    EnergyMeter meter_;
    std::uint64_t frames_ = 0;
    VertexDisplay display_;
};

}  // namespace

Turn beginVertexer(const Settings& settings, Backend backend, EngineStatus& status) {
    const FrameSource source = frameSourceOf(settings);
    const auto live = std::make_shared<LiveVertexer>(source, backend);
    status.device = live->device();
    status.task =
        fmt::format("{} time frames", source.settings.frame == VertexSettings::Frame::Pp ? "pp" : "Pb-Pb");
    return [live](EngineStatus& own) { live->turn(own); };
}

}  // namespace beambench::bench
