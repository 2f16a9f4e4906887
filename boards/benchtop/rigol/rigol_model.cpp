#include "boards/benchtop/rigol/rigol_model.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "boards/benchtop/scpi_scope_model.hpp"

namespace beambench::emulator {
namespace {

class RigolModel final : public ScpiScopeModel {
public:
    explicit RigolModel(Inputs& inputs)
        : ScpiScopeModel("RIGOL TECHNOLOGIES,DS1054Z,EMULATED,00.04.04", inputs,
                         {.divisions = 12, .armingSeconds = 0.003}) {
        addCommand("TFORce", [this](std::string_view /*none*/) { scope().force(); });
        addTextQuery("TRIGger:STATus", [this](std::string_view /*none*/) { return status(); });
        addQuery("TIMebase[:MAIN]:OFFSet", [](std::string_view /*none*/) { return 0; });
        addWord("WAVeform:MODE", mode_, {"NORMal", "RAW"});
        addNumber("WAVeform:STARt", first_, 1, kDeepest);
        addNumber("WAVeform:STOP", last_, 1, kDeepest);
        addQuery("WAVeform:YINCrement",
                 [this](std::string_view /*none*/) { return scope().voltsPerCode(sourceInput()); });
        addTextQuery("WAVeform:YORigin",
                     [this](std::string_view /*none*/) { return fmt::format("{}", origin()); });
        addTextQuery("WAVeform:YREFerence", [](std::string_view /*none*/) { return std::to_string(kMiddle); });
        addTextQuery("WAVeform:PREamble", [this](std::string_view /*none*/) {
            const Inputs::Timebase& timebase = scope().memory().timebase;
            return fmt::format("0,{},{},1,{:e},{:e},0,{:e},{},{}", mode_ == "RAW" ? 2 : 0, points(),
                               1e-9 * timebase.sampleNs * static_cast<double>(stride()),
                               -1e-9 * timebase.triggerNs, scope().voltsPerCode(sourceInput()), origin(), kMiddle);
        });
        addTextQuery("WAVeform:DATA", [this](std::string_view /*none*/) {
            const auto first = static_cast<std::size_t>(first_) - 1;
            const std::size_t count = std::max(std::min(static_cast<std::size_t>(last_), points()), first) - first;
            return dataBlock(first * stride(), count > kMostAtOnce ? 0 : count, stride(), kMiddle, 0);
        });
    }

private:
    static constexpr double kDeepest = 24e6;
    static constexpr std::size_t kScreenPoints = 1200;
    static constexpr std::size_t kMostAtOnce = 250'000;
    static constexpr int kMiddle = 127;

    /// While it arms it still says that it has stopped, as the real one does. After a trigger it says so for a
    /// while.
    std::string status() {
        constexpr double kTriggeredSeconds = 0.005;
        if (scope().isArming()) {
            return "STOP";
        }
        if (scope().isArmed()) {
            return "WAIT";
        }
        const std::vector<Inputs::Capture>& taken = scope().memory().segments;
        const bool isNew =
            !taken.empty() && std::exchange(reportedTrigger_, taken.front().seconds) != taken.front().seconds;
        return isNew || (!taken.empty() && scope().seconds() < taken.front().seconds + kTriggeredSeconds) ? "TD"
                                                                                                          : "STOP";
    }

    std::size_t stride() {
        return mode_ == "RAW" ? 1 : std::max<std::size_t>(scope().memory().timebase.samples / kScreenPoints, 1);
    }
    std::size_t points() {
        return std::min(scope().memory().timebase.samples / stride(), mode_ == "RAW" ? SIZE_MAX : kScreenPoints);
    }
    long origin() {
        return std::lround(-scope().centreVolts(sourceInput()) / scope().voltsPerCode(sourceInput()));
    }

    std::string mode_ = "NORM";
    double first_ = 1;
    double last_ = kScreenPoints;
    double reportedTrigger_ = -1;
};

}  // namespace

LineServer::ByteHandler emulateRigol(Inputs& inputs) {
    return ScpiScopeModel::serve(std::make_shared<RigolModel>(inputs));
}

}  // namespace beambench::emulator
