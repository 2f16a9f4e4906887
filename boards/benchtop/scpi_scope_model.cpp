#include "boards/benchtop/scpi_scope_model.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "drivers/wire/data_block.hpp"

namespace beambench::emulator {

LineServer::ByteHandler ScpiScopeModel::serve(const std::shared_ptr<ScpiScopeModel>& model) {
    return [model, lines = LineServer::byLines(std::bind_front(&ScpiModel::handle, model))](
               std::string_view unread) { return model->scope_.answer(lines, unread); };
}

ScpiScopeModel::ScpiScopeModel(std::string identity, Inputs& inputs, const ScopeModel::Traits& traits)
    : ScpiModel(std::move(identity)), scope_(inputs, traits) {
    ScopeModel::FrontPanel& panel = scope_.panel();
    for (int number = 1; ScopeModel::Channel & own : panel.channels) {
        const std::string head = fmt::format("CHANnel{}:", number++);
        addSwitch(head + "DISPlay", own.isOn);
        addNumber(head + "SCALe", own.voltsPerDivision, 1e-3, 10);
        addNumber(head + "OFFSet", own.offsetVolts, -20, 20);
        addTextQuery(head + "COUPling", [](std::string_view /*none*/) { return "DC"; });
        addQuery(head + "PROBe", [](std::string_view /*none*/) { return 1; });
    }
    addNumber("TIMebase[:MAIN]:SCALe", panel.secondsPerDivision, 5e-9, 1);
    addWord("TRIGger:MODE", triggerMode_, {"EDGE"});
    addWord("TRIGger:EDGE:SOURce", panel.source, {"CHANnel1", "CHANnel2", "CHANnel3", "CHANnel4", "EXTernal"});
    addWord("TRIGger:EDGE:SLOPe", panel.slope, {"POSitive", "NEGative"});
    addNumber("TRIGger:EDGE:LEVel", panel.levelVolts, -20, 20);
    addWord("ACQuire:TYPE", acquisition_, {"NORMal"});
    addWord("WAVeform:SOURce", source_, {"CHANnel1", "CHANnel2", "CHANnel3", "CHANnel4"});
    addWord("WAVeform:FORMat", format_, {"BYTE"});
    for (const bool runs : {false, true}) {
        addCommand(runs ? "RUN" : "SINGle", [this, runs](std::string_view /*none*/) {
            isRunning_ = runs;
            scope_.arm();
        });
    }
    addCommand("STOP", [this](std::string_view /*none*/) {
        isRunning_ = false;
        scope_.stop();
    });
}

std::string ScpiScopeModel::dataBlock(std::size_t first, std::size_t count, std::size_t stride, int middle,
                                      int lowest) {
    // A running oscilloscope always has a record on its screen. This one waits for it, and triggers itself if none
    // comes.
    for (const double until = scope_.seconds() + 0.1; isRunning_ && scope_.isArmed();) {
        if (scope_.seconds() > until) {
            scope_.force();
        }
    }
    const ScopeModel::Memory& memory = scope_.memory();
    if (scope_.isArmed() || memory.segments.empty() || memory.panel.channels.at(sourceInput()).isOn == 0 ||
        count == 0 || first + ((count - 1) * stride) >= memory.timebase.samples) {
        return wire::DataBlock::headFor(0);
    }
    std::vector<std::int8_t> codes(((count - 1) * stride) + 1);
    scope_.readCodes(sourceInput(), 0, first, codes);
    std::string block = wire::DataBlock::headFor(count);
    for (std::size_t i = 0; i < codes.size(); i += stride) {
        block += static_cast<char>(codes[i] == INT8_MAX ? UINT8_MAX : std::max(codes[i] + middle, lowest));
    }
    if (isRunning_) {
        scope_.arm();
    }
    return block;
}

}  // namespace beambench::emulator
