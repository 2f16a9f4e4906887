#include <algorithm>

#include "engine/amplitude/backends.hpp"
#include "engine/amplitude/reference/diagrams.hpp"
#include "engine/amplitude/result.hpp"

namespace beambench::amplitude {
namespace {

using reference::Real;

class ReferenceEngine final : public HostEngine {
public:
    explicit ReferenceEngine(const Config& config) : HostEngine(config, 1), diagrams_(config) {}

    [[nodiscard]] Backend backend() const override { return Backend::Reference; }
    [[nodiscard]] std::string device() const override { return "CPU, long double"; }

private:
    [[nodiscard]] double evaluateOne(std::span<const Momentum> event, double alphaS) const {
        Real sum = 0;
        for (unsigned helicities = 0; helicities < 1U << event.size(); ++helicities) {
            sum += diagrams_.sumOverColours(
                diagrams_.amplitudes(reference::externalsOf(event, config().topMass, helicities)));
        }
        const Process process = config().process;
        return static_cast<double>(sum * std::pow(4 * std::numbers::pi_v<Real> * alphaS, gluonsOf(process)) /
                                   divisorOf(process));
    }

    [[nodiscard]] Tally evaluateShare(const Events& events, std::span<double> me2) const override {
        Tally tally;
        for (std::size_t i = 0; i < me2.size(); ++i) {
            const std::span<const Momentum> event = slice(config().process, events, i, 1).momenta;
            const bool physical = events.alphaS[i] >= 0 && isPhysical(event, config().topMass);
            me2[i] = physical ? evaluateOne(event, events.alphaS[i]) : NAN;
            if (!std::isfinite(me2[i])) {
                me2[i] = NAN;
                ++tally.invalid;
            }
        }
        return tally;
    }

    reference::Diagrams diagrams_;
};

}  // namespace

std::unique_ptr<Engine> makeReferenceEngine(const Config& config) {
    return std::make_unique<ReferenceEngine>(config);
}

}  // namespace beambench::amplitude
