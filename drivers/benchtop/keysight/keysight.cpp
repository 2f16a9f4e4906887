#include "drivers/benchtop/keysight/keysight.hpp"

#include <algorithm>

#include "drivers/benchtop/scpi_scope.hpp"

namespace beambench::benchtop {
namespace {

class Keysight final : public ScpiScope {
public:
    explicit Keysight(const ScopeRequest& request) : ScpiScope(request, {"KEYSIGHT", "AGILENT"}, false) {}

    void arm() override { send(":SING"); }
    void force() override { send(":TRIG:FORC"); }

    bool isReady() override {
        constexpr int kRunning = 1 << 3;
        return (askWhole(":OPER:COND?") & kRunning) == 0;
    }

private:
    void chooseWholeRecord() override {
        send(":WAV:POIN:MODE RAW");
        send(":WAV:POIN RAW");  // Without this, it sends every n-th sample so that they are 1000.
    }

    /// Its code for a signal below the range is 1, since 0 stands for a sample that is missing.
    std::string readCodes(std::uint32_t /*points*/) override {
        std::string codes = askForData(":WAV:DATA?");
        std::ranges::replace(codes, '\1', '\0');
        return codes;
    }

    [[nodiscard]] double voltsOfCode(const Preamble& preamble, double code) const override {
        return ((code - preamble.yReference) * preamble.yIncrement) + preamble.yOrigin;
    }
};

}  // namespace

std::unique_ptr<Device> connectToKeysight(const ScopeRequest& request) {
    return std::make_unique<Keysight>(request);
}

}  // namespace beambench::benchtop
