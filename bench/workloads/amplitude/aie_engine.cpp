#include "bench/workloads/amplitude/aie_engine.hpp"

#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "bench/support/log.hpp"
#include "drivers/net/socket.hpp"
#include "drivers/vck190/board.hpp"
#include "drivers/vck190/driver.hpp"
#include "drivers/vck190/link.hpp"
#include "engine/amplitude/backends.hpp"

namespace beambench::bench {
namespace {

using namespace amplitude;

class AieEngine final : public Engine {
public:
    AieEngine(const Config& config, std::unique_ptr<vck190::Device> device)
        : config_(config),
          cpu_(makeEngine({Process::GgTtg, Precision::F64, config.topMass, config.topWidth, config.threads},
                          Backend::Cpu)),
          device_(std::move(device)),
          name_(device_->identity().text),
          driver_(*device_, [this](const std::string& trouble) { warn_(name_ + ": " + trouble); }) {}

    [[nodiscard]] Backend backend() const override { return Backend::Aie; }
    [[nodiscard]] std::string device() const override { return name_; }

    Tally evaluate(const Events& events, std::span<double> me2) override {
        checkSizes(Process::GgTtg, events, me2.size());
        if (events.onDevice) {
            throw InputError("events in GPU memory need the cuda backend");
        }
        std::vector<vck190::Point> points(me2.size());
        for (std::size_t i = 0; i < points.size(); ++i) {
            points[i] = pointOf(slice(Process::GgTtg, events, i, 1));
        }
        const std::vector<float> results = driver_.evaluate(points);
        Tally tally;
        for (std::size_t i = 0; i < results.size(); ++i) {
            const Events event = slice(Process::GgTtg, events, i, 1);
            me2[i] = results[i];
            if (!std::isnormal(results[i]) || results[i] < kLeast ||
                !suitsF32(event.momenta.first<5>(), config_)) {
                tally += {1, cpu_->evaluate(event, me2.subspan(i, 1)).invalid};
            }
        }
        return tally;
    }

private:
    /// A result below this may have lost terms that the array flushed to 0.
    static constexpr float kLeast = 1e-28F;

    [[nodiscard]] vck190::Point pointOf(const Events& event) const {
        const auto single = [](double value) { return static_cast<float>(value); };
        vck190::Point point{single(event.alphaS.front()), single(config_.topMass), single(config_.topWidth)};
        auto* next = point.momenta.begin();
        for (const Momentum& p : event.momenta) {
            next = std::ranges::transform(std::array{p.e, p.x, p.y, p.z}, next, single).out;
        }
        return point;
    }

    Config config_;
    std::unique_ptr<Engine> cpu_;
    std::unique_ptr<vck190::Device> device_;
    std::string name_;
    RepeatedWarning warn_;
    vck190::Driver driver_;
};

}  // namespace

vck190::ArraySetup arraySetupOf(const AieSettings& aie) {
    if (aie.stageCycles.size() != vck190::kStages) {
        throw InputError(fmt::format("aie.stage_cycles needs 5 numbers, and has {}", aie.stageCycles.size()));
    }
    vck190::ArraySetup setup{.cyclesPerWord = aie.clockMhz / aie.streamMhz};
    std::ranges::copy(aie.stageCycles, setup.tiles.stageCycles.begin());
    setup.tiles.arithmetic = {aie.fusedMultiplyAdd == Switch::On, aie.flushSubnormals == Switch::On};
    std::ranges::transform(aie.faults, std::back_inserter(setup.faults), vck190::Fault::parse);
    return setup;
}

std::unique_ptr<vck190::Device> openVck190(const AieSettings& aie) {
    const std::chrono::milliseconds timeout(aie.timeoutMs);
    if (aie.device == "emulator") {
        return std::make_unique<vck190::EmulatedArray>(arraySetupOf(aie));
    }
    if (aie.device == "xrt") {
        return vck190::openBoard(aie.xclbin, timeout);
    }
    if (aie.device.starts_with("tcp:")) {
        const ip::Endpoint server = ip::Endpoint::parse(aie.device.substr(4), vck190::kLinkPort);
        return vck190::connectDevice(server.host, server.port, timeout);
    }
    throw InputError(fmt::format("aie.device is '{}', and must be emulator, xrt or tcp:HOST[:PORT]", aie.device));
}

std::unique_ptr<Engine> makeAieEngine(const Config& config, std::unique_ptr<vck190::Device> device) {
    if (config.process != Process::GgTtg || config.precision != Precision::F32) {
        throw InputError(fmt::format("the aie backend has only gg_ttg in f32, not {} in {}: use cpu or cuda",
                                     processName(config.process), precisionName(config.precision)));
    }
    return std::make_unique<AieEngine>(config, std::move(device));
}

}  // namespace beambench::bench
