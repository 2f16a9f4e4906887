#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "beambench/calo.hpp"
#include "engine/calo/histogram_ledger.hpp"
#include "engine/calo/plan.hpp"

namespace beambench::calo {

std::unique_ptr<Engine> makeReferenceEngine(const Config& config);
std::unique_ptr<Engine> makeCpuEngine(const Config& config);
std::unique_ptr<Engine> makeCudaEngine(const Config& config);

/// Puts per-crystal islands, which are found channel by channel, in the order of a Result.
void sortByTime(std::span<Island> islands);

/// An engine that computes on the caller's thread, with its histogram in host memory.
class HostEngine : public Engine {
public:
    explicit HostEngine(const Config& config);

    [[nodiscard]] std::size_t depth() const final { return 1; }
    void submit(const Fill& fill) final;
    Result collect() final;
    std::optional<Histogram> flush() final;

protected:
    /// Adds the fill to `histogram`, and returns all other results except the pulses.
    virtual Result compute(const Fill& fill, std::span<std::int32_t> histogram) = 0;
    /// Adds to `histogram` whatever compute() has held back.
    virtual void complete(std::span<std::int32_t> /*histogram*/) {}
    [[nodiscard]] const Plan& plan() const { return plan_; }

private:
    Histogram closeHistogram();
    [[nodiscard]] std::span<std::int32_t> bins() const {
        return {bins_.as<std::int32_t>(), plan_.histogramSize()};
    }

    Plan plan_;
    Buffer bins_;
    HistogramLedger ledger_;
    std::vector<Pulse> pulses_;
    std::optional<Result> waiting_;
};

}  // namespace beambench::calo
