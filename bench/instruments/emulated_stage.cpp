#include "bench/instruments/emulated_stage.hpp"

#include <fmt/core.h>

namespace beambench::bench {

EmulatedStage::EmulatedStage(const emulator::StageSettings& settings, const EmulatedInstrument::Place& place)
    : isZaber_(settings.kind == emulator::StageKind::Zaber), wire_(place.wire), zaber_(settings), pi_(settings) {
    const auto handler = [this](std::string_view line) { return handle(line); };
    server_ = place.serial ? std::make_unique<emulator::LineServer>(handler)
                           : std::make_unique<emulator::LineServer>(handler, place.host, place.port);
}

std::vector<std::string> EmulatedStage::settingsOf(const std::string& axis) const {
    if (axis != "x" && axis != "y") {
        return {};
    }
    const auto set = [&](std::string_view key, const auto& value) {
        return fmt::format("stage.{}.{}={}", axis, key, value);
    };
    return {set("address", address()),
            set("controller", isZaber_ ? "zaber" : "pi"),
            set(isZaber_ ? "device" : "axis", axis == "x" ? 1 : 2),
            set("microstep_um", emulator::ZaberModel::kMicrostepUm),
            set("min_mm", 0),
            set("max_mm", emulator::Motor::kTravelMm)};
}

std::vector<std::string> EmulatedStage::effect() {
    std::vector<std::string> lines;
    for (const char* name : {"x", "y"}) {
        emulator::Motor& motor = isZaber_ ? zaber_.motor(lines.size()) : pi_.motor(lines.size());
        motor.advance();
        lines.push_back(fmt::format("stage_{} {}", name, motor.mm()));
    }
    return lines;
}

bool EmulatedStage::tell(std::vector<std::string> lines) {
    told_ = std::move(lines);
    return wire_ != nullptr &&
           std::ranges::all_of(told_, [&](const std::string& line) { return wire_->send(line); });
}

bool EmulatedStage::refresh() {
    const std::scoped_lock lock(mutex_);
    return tell(effect());
}

std::optional<std::string> EmulatedStage::handle(std::string_view line) {
    const std::scoped_lock lock(mutex_);
    std::optional<std::string> reply = isZaber_ ? zaber_.handle(line) : pi_.handle(line);
    if (std::vector<std::string> lines = effect(); lines != told_) {
        tell(std::move(lines));
    }
    return reply;
}

}  // namespace beambench::bench
