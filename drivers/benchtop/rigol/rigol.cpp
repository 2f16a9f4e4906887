#include "drivers/benchtop/rigol/rigol.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "drivers/benchtop/scpi_scope.hpp"

namespace beambench::benchtop {
namespace {

class Rigol final : public ScpiScope {
    using Clock = std::chrono::steady_clock;

public:
    explicit Rigol(const ScopeRequest& request) : ScpiScope(request, {"RIGOL"}, true) {}

    void arm() override {
        constexpr std::chrono::milliseconds kLongestArming(250);
        send(":SING");
        armedBy_ = Clock::now() + kLongestArming;
    }

    void force() override { send(":TFOR"); }

    /// For a while after it was armed it still says that it has stopped, and would send the last record again.
    bool isReady() override {
        const Clock::time_point asked = Clock::now();
        const bool hasStopped = ask(":TRIG:STAT?") == "STOP";
        armedBy_ = hasStopped ? armedBy_ : asked;
        return hasStopped && asked >= armedBy_;
    }

private:
    void chooseWholeRecord() override { send(":WAV:MODE RAW"); }

    std::string readCodes(std::uint32_t points) override {
        constexpr std::uint32_t kMostAtOnce = 250'000;
        std::string codes;
        for (std::uint32_t first = 0; first < points && codes.size() == first; first += kMostAtOnce) {
            send(fmt::format(":WAV:STAR {}", first + 1));
            send(fmt::format(":WAV:STOP {}", std::min(points, first + kMostAtOnce)));
            codes += askForData(":WAV:DATA?");
        }
        return codes;
    }

    [[nodiscard]] double voltsOfCode(const Preamble& preamble, double code) const override {
        return (code - preamble.yOrigin - preamble.yReference) * preamble.yIncrement;
    }

    Clock::time_point armedBy_;
};

}  // namespace

std::unique_ptr<Device> connectToRigol(const ScopeRequest& request) {
    return std::make_unique<Rigol>(request);
}

}  // namespace beambench::benchtop
