#pragma once

#include <functional>

#include "beambench/amplitude.hpp"
#include "engine/amplitude/strided_events.hpp"

namespace beambench::amplitude {

/// Throws InputError for a mass or width that no top can have.
void checkConfig(const Config& config);

/// Throws InputError unless there are as many results, and momenta for as many events, as values of alpha_s.
void checkSizes(Process process, const Events& events, std::size_t results);

/// Returns the events [first, first + count).
[[nodiscard]] Events slice(Process process, const Events& events, std::size_t first, std::size_t count);

/// Whether an event's energies are positive and finite, and its momenta on shell and balanced.
[[nodiscard]] bool isPhysical(std::span<const Momentum> event, double topMass);

/// Whether an event of gg_ttg is physical, and far enough from collinear for f32.
[[nodiscard]] bool suitsF32(std::span<const Momentum, 5> event, const Config& config);

/// An engine that divides a batch of events among CPU threads.
class HostEngine : public Engine {
public:
    /// `share` is the number of events that a thread takes at a time.
    HostEngine(const Config& config, std::size_t share) : config_(config), share_(share) {}

    Tally evaluate(const Events& events, std::span<double> me2) final;

protected:
    [[nodiscard]] const Config& config() const { return config_; }
    [[nodiscard]] virtual Tally evaluateShare(const Events& events, std::span<double> me2) const = 0;

private:
    Config config_;
    std::size_t share_;
};

[[nodiscard]] std::unique_ptr<Engine> makeReferenceEngine(const Config& config);
[[nodiscard]] std::unique_ptr<Engine> makeCpuEngine(const Config& config);
[[nodiscard]] std::unique_ptr<Engine> makeCudaEngine(const Config& config);

/// Gives a CUDA stream the work of evaluating events in f64, and does not wait for it. The events and the results
/// are in GPU memory.
using QueueOnDevice =
    std::function<void(const Config& config, const StridedEvents& events, std::span<double> me2, void* stream)>;
[[nodiscard]] QueueOnDevice makeQueueOnDevice(Process process);

void generateOnDevice(const Source& source, std::uint64_t first, const Points& points);

}  // namespace beambench::amplitude
