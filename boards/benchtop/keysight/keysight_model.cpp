#include "boards/benchtop/keysight/keysight_model.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "boards/benchtop/scpi_scope_model.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::emulator {
namespace {

class KeysightModel final : public ScpiScopeModel {
public:
    explicit KeysightModel(Inputs& inputs)
        : ScpiScopeModel("KEYSIGHT TECHNOLOGIES,DSO-X 3104T,EMULATED,07.50", inputs,
                         {.fastestSampleNs = 0.4, .offsetRaisesTrace = false, .armingSeconds = 0.003}) {
        addCommand("TRIGger:FORCe", [this](std::string_view /*none*/) { scope().force(); });
        addTextQuery("OPERegister:CONDition", [this](std::string_view /*none*/) {
            return scope().isArming() || scope().isArmed() ? "+8" : "+0";
        });
        addQuery("TIMebase:POSition", [](std::string_view /*none*/) { return 0; });
        addWord("WAVeform:POINts:MODE", mode_, {"NORMal", "MAXimum", "RAW"});
        addTextQuery("WAVeform:POINts",
                     [this](std::string_view /*none*/) { return fmt::format("+{}", points()); });
        // A word, such as RAW, asks for all that the mode allows.
        addCommand("WAVeform:POINts", [this](std::string_view count) {
            wanted_ = std::max<std::size_t>(wire::parseSigned<std::size_t>(count).value_or(SIZE_MAX), 1);
        });
        addTextQuery("WAVeform:PREamble", [this](std::string_view /*none*/) {
            const Inputs::Timebase& timebase = scope().memory().timebase;
            return fmt::format("+0,+0,+{},+1,{:+.8E},{:+.8E},+0,{:+.8E},{:+.8E},+{}", points(),
                               1e-9 * timebase.sampleNs * static_cast<double>(stride()),
                               -1e-9 * timebase.triggerNs, scope().voltsPerCode(sourceInput()),
                               scope().centreVolts(sourceInput()), kMiddle);
        });
        addTextQuery("WAVeform:DATA",
                     [this](std::string_view /*none*/) { return dataBlock(0, points(), stride(), kMiddle, 1); });
    }

private:
    static constexpr int kMiddle = 128;
    static constexpr std::size_t kMeasurementPoints = 62'500;

    std::size_t stride() {
        const std::size_t most = mode_ == "NORM" ? std::min(wanted_, kMeasurementPoints) : wanted_;
        return ((scope().memory().timebase.samples - 1) / most) + 1;
    }
    std::size_t points() { return scope().memory().timebase.samples / stride(); }

    std::string mode_ = "NORM";
    std::size_t wanted_ = 1000;
};

}  // namespace

LineServer::ByteHandler emulateKeysight(Inputs& inputs) {
    return ScpiScopeModel::serve(std::make_shared<KeysightModel>(inputs));
}

}  // namespace beambench::emulator
