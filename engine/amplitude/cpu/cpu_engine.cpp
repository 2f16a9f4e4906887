#include <algorithm>
#include <array>
#include <numeric>

#include "engine/amplitude/backends.hpp"
#include "engine/amplitude/cpu/kernels.hpp"

namespace beambench::amplitude {
namespace {

/// The most events that a thread takes at a time. It takes an eighth of that for the slowest process.
constexpr std::size_t kShare = 2048;

class CpuEngine final : public HostEngine {
public:
    explicit CpuEngine(const Config& config)
        : HostEngine(config, kShare / (config.process == Process::GgTtggg ? 8 : 1)), model_(modelOf(config)) {
        std::iota(all_.begin(), all_.end(), 0);
    }

    [[nodiscard]] Backend backend() const override { return Backend::Cpu; }
    [[nodiscard]] std::string device() const override { return "CPU, " + cpu::instructionSet(); }

private:
    [[nodiscard]] Tally evaluateShare(const Events& events, std::span<double> me2) const override {
        std::array<std::uint32_t, kShare> unstable;
        cpu::Task task{
            config().process, config().precision, model_, events, std::span(all_).first(me2.size()), me2,
            unstable.data()};
        task.chosen = std::span(unstable).first(cpu::evaluate(task));
        task.precision = Precision::F64;
        cpu::evaluate(task);
        return {task.chosen.size(), static_cast<std::size_t>(std::ranges::count_if(
                                        me2, [](double value) { return std::isnan(value); }))};
    }

    Model model_;
    std::array<std::uint32_t, kShare> all_{};
};

}  // namespace

std::unique_ptr<Engine> makeCpuEngine(const Config& config) {
    return std::make_unique<CpuEngine>(config);
}

}  // namespace beambench::amplitude
