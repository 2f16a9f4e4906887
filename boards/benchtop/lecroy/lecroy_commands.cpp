#include "boards/benchtop/lecroy/lecroy_commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "drivers/wire/bytes.hpp"
#include "drivers/wire/capitals.hpp"
#include "drivers/wire/data_block.hpp"
#include "drivers/wire/number.hpp"
#include "drivers/wire/wavedesc.hpp"

namespace beambench::emulator {
namespace {

// The codes of CMR?.
constexpr int kUnknownHeader = 1;
constexpr int kIllegalNumber = 3;
constexpr int kUnknownKeyword = 5;

constexpr std::array<std::pair<std::string_view, std::string_view>, 21> kShortNames{{
    {"ARM_ACQUISITION", "ARM"}, {"COMM_FORMAT", "CFMT"},   {"COMM_HEADER", "CHDR"},   {"COMM_ORDER", "CORD"},
    {"COUPLING", "CPL"},        {"FORCE_TRIGGER", "FRTR"}, {"OFFSET", "OFST"},        {"SEQUENCE", "SEQ"},
    {"TIME_DIV", "TDIV"},       {"TRACE", "TRA"},          {"TRIG_COUPLING", "TRCP"}, {"TRIG_DELAY", "TRDL"},
    {"TRIG_LEVEL", "TRLV"},     {"TRIG_MODE", "TRMD"},     {"TRIG_PATTERN", "TRPA"},  {"TRIG_SELECT", "TRSE"},
    {"TRIG_SLOPE", "TRSL"},     {"VOLT_DIV", "VDIV"},      {"WAVEFORM", "WF"},        {"WAVEFORM_SETUP", "WFSU"},
    {"DISPLAY", "DISP"},
}};

/// The input that a path such as C1 names, from 0.
std::optional<std::size_t> inputAt(std::string_view path) {
    const bool isInput = path.size() == 2 && path[0] == 'C' && path[1] >= '1' && path[1] <= '4';
    return isInput ? std::optional(static_cast<std::size_t>(path[1] - '1')) : std::nullopt;
}

/// The n-th of an argument's parts, which have commas between them.
std::string_view partOf(std::string_view argument, int n) {
    for (; n > 0; --n) {
        argument.remove_prefix(std::min(argument.find(','), argument.size() - 1) + 1);
    }
    return argument.substr(0, argument.find(','));
}

}  // namespace

LecroyCommands::LecroyCommands(Inputs& inputs)
    : scope_(inputs, {.fastestSampleNs = 0.4, .armingSeconds = 0.005}),
      startUnixNs_(std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count()),
      texts_{{"CHDR", "SHORT"},
             {"CFMT", "DEF9,BYTE,BIN"},
             {"CORD", "LO"},
             {"TRDL", "0"},
             {"DISP", "ON"},
             {"TRPA", "C1,X,C2,X,C3,X,C4,X,STATE,OR"},
             {"WFSU", "SP,0,NP,0,FP,0,SN,0"}} {
    for (const std::string path : {"C1", "C2", "C3", "C4", "EX"}) {
        texts_[path + "CPL"] = "D50";
        texts_[path + "TRCP"] = "DC";
    }
}

std::optional<std::string> LecroyCommands::handle(std::string_view message) {
    const std::string capitals = wire::inCapitals(message.substr(0, message.find_last_not_of("\r\n") + 1));
    std::optional<std::string> replies;
    for (std::string_view rest = capitals; !rest.empty();) {
        std::string_view own = rest.substr(0, rest.find(';'));
        rest.remove_prefix(std::min(own.size() + 1, rest.size()));
        own.remove_prefix(std::min(own.find_first_not_of(' '), own.size()));
        std::string_view header = own.substr(0, own.find(' '));
        const std::string argument(own.substr(std::min(header.size() + 1, own.size())));
        const bool isQuery = header.ends_with('?');
        header.remove_suffix(isQuery ? 1 : 0);
        const std::size_t start = header.find(':') + 1;
        const auto* const known =
            std::ranges::find(kShortNames, header.substr(start), [](const auto& names) { return names.first; });
        const Command command{std::string(header.substr(0, start == 0 ? 0 : start - 1)),
                              std::string(known != kShortNames.end() ? known->second : header.substr(start)),
                              argument};
        if (!isQuery) {
            const int error = obey(command);
            error_ = error != 0 ? error : error_;
        } else if (std::optional<std::string> reply = ask(command)) {
            if (texts_["CHDR"] != "OFF") {
                reply->insert(0, fmt::format("{}{} ", header.substr(0, start), command.name));
            }
            replies = replies ? *replies + ';' + *reply : std::move(*reply);
        } else {
            error_ = kUnknownHeader;
        }
    }
    return replies;
}

double* LecroyCommands::numberOf(const Command& command) {
    ScopeModel::FrontPanel& panel = scope_.panel();
    const std::optional<std::size_t> input = inputAt(command.path);
    if (input && (command.name == "VDIV" || command.name == "OFST")) {
        ScopeModel::Channel& own = panel.channels.at(*input);
        return command.name == "VDIV" ? &own.voltsPerDivision : &own.offsetVolts;
    }
    if (command.name == "TRLV") {
        return &panel.levelVolts;
    }
    return command.name == "TDIV" ? &panel.secondsPerDivision : nullptr;
}

void LecroyCommands::noteNewWaveform() {
    if (awaitsWaveform_ && !scope_.isArming() && !scope_.isArmed()) {
        awaitsWaveform_ = false;
        hasNewWaveform_ = hasNewWaveform_ || !scope_.memory().segments.empty();
    }
}

std::optional<std::string> LecroyCommands::ask(const Command& command) {
    constexpr int kArmedBit = 1 << 13;
    const ScopeModel::FrontPanel& panel = scope_.panel();
    const std::optional<std::size_t> input = inputAt(command.path);
    noteNewWaveform();
    if (const double* number = numberOf(command)) {
        return fmt::format("{:.4E}", *number);
    }
    if (input && command.name == "WF") {
        return waveform(*input, command.argument.empty() ? "ALL" : std::string_view(command.argument));
    }
    if (input && command.name == "TRA") {
        return panel.channels.at(*input).isOn != 0 ? "ON" : "OFF";
    }
    if (command.name == "INR") {
        return std::to_string((std::exchange(hasNewWaveform_, false) ? 1 : 0) | (awaitsWaveform_ ? kArmedBit : 0));
    }
    if (command.name == "CMR") {
        return std::to_string(std::exchange(error_, 0));
    }
    const std::map<std::string_view, std::string> states{
        {"*IDN", "LECROY,WAVERUNNER8104,EMULATED,9.0.0"},
        {"*OPC", "1"},
        {"TRMD", awaitsWaveform_ ? "SINGLE" : "STOP"},
        {"TRSL", panel.slope},
        {"TRSE",
         panel.source == "EXT" ? "EDGE,SR,EX,HT,OFF" : fmt::format("EDGE,SR,C{},HT,OFF", panel.source.back())},
        {"SEQ", panel.segments > 1 ? fmt::format("ON,{}", panel.segments) : "OFF"}};
    if (const auto state = states.find(command.name); state != states.end()) {
        return state->second;
    }
    const auto text = texts_.find(command.path + command.name);
    return text != texts_.end() ? std::optional(text->second) : std::nullopt;
}

int LecroyCommands::obey(const Command& command) {
    ScopeModel::FrontPanel& panel = scope_.panel();
    const std::string& argument = command.argument;
    if (double* number = numberOf(command)) {
        // Like the real one, it takes the nearest value that it has.
        const auto given =
            wire::parseSigned<double>(std::string_view(argument).substr(0, argument.find_first_of(" VS")));
        if (!given || !std::isfinite(*given)) {
            return kIllegalNumber;
        }
        const double least = command.name == "VDIV" ? 1e-3 : 1e-9;
        *number = command.name == "VDIV" || command.name == "TDIV" ? std::clamp(*given, least, 1.0)
                                                                   : std::clamp(*given, -10.0, 10.0);
    } else if (const std::optional<std::size_t> input = inputAt(command.path); input && command.name == "TRA") {
        panel.channels.at(*input).isOn = argument == "ON" ? 1 : 0;
    } else if (command.name == "TRSL") {
        panel.slope = argument == "NEG" ? "NEG" : "POS";
    } else if (command.name == "TRSE") {
        const std::string_view source = partOf(argument, 2);
        if (partOf(argument, 0) != "EDGE" || (source != "EX" && !inputAt(source))) {
            return kUnknownKeyword;
        }
        panel.source = source == "EX" ? "EXT" : fmt::format("CHAN{}", source.back());
    } else if (command.name == "SEQ") {
        return setSequence(argument);
    } else if (const auto text = texts_.find(command.path + command.name); text != texts_.end()) {
        text->second = argument;
    } else {
        return acquire(command);
    }
    return 0;
}

int LecroyCommands::setSequence(std::string_view argument) {
    constexpr std::uint32_t kMostSegments = 15000;
    const std::optional<std::uint32_t> count =
        partOf(argument, 0) == "ON" ? wire::parseNumber<std::uint32_t>(partOf(argument, 1)) : 1;
    if (!count) {
        return kIllegalNumber;
    }
    scope_.panel().segments = std::clamp(*count, 1U, kMostSegments);
    return 0;
}

int LecroyCommands::acquire(const Command& command) {
    constexpr double kLongestWaitSeconds = 10;
    const bool isMode = command.name == "TRMD";
    if (command.name == "STOP" || (isMode && command.argument == "STOP")) {
        scope_.stop();
    } else if (command.name == "ARM" || isMode) {
        noteNewWaveform();
        scope_.arm();
        awaitsWaveform_ = true;
    } else if (command.name == "FRTR") {
        scope_.force();
    } else if (command.name == "WAIT") {
        for (const double until = scope_.seconds() + kLongestWaitSeconds;
             scope_.isArmed() && scope_.seconds() < until;) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    } else {
        return command.name == "*CLS" ? 0 : kUnknownHeader;
    }
    return 0;
}

std::string LecroyCommands::waveform(std::size_t input, std::string_view part) {
    const ScopeModel::Memory& memory = scope_.memory();
    if (awaitsWaveform_ || memory.segments.empty() || memory.panel.channels.at(input).isOn == 0) {
        return fmt::format("{},{}", part, wire::DataBlock::headFor(0));
    }
    const bool inWords = partOf(texts_["CFMT"], 1) == "WORD";
    const wire::WaveDesc own{.isBigEndian = texts_["CORD"] == "HI",
                             .sampleBytes = inWords ? 2U : 1U,
                             .samples = memory.timebase.samples,
                             .segments = memory.segments.size(),
                             .gain = scope_.voltsPerCode(input) / (inWords ? 256 : 1),
                             .offset = -scope_.centreVolts(input),
                             .sampleSeconds = 1e-9 * memory.timebase.sampleNs,
                             .firstSeconds = -1e-9 * memory.timebase.triggerNs,
                             .input = static_cast<int>(input) + 1,
                             .unixNs = startUnixNs_ + std::llround(1e9 * memory.segments.front().seconds)};
    const auto has = [&](std::string_view name) { return part == "ALL" || part == name; };
    std::string head = has("DESC") ? own.bytes() : "";
    for (std::size_t s = 0; has("TIME") && own.segments > 1 && s < own.segments; ++s) {
        for (const double seconds :
             {memory.segments[s].seconds - memory.segments.front().seconds, own.firstSeconds}) {
            head.resize(head.size() + sizeof seconds);
            wire::store(seconds, &head[head.size() - sizeof seconds], own.isBigEndian);
        }
    }
    const std::size_t segmentBytes = has("DAT1") ? own.samples * own.sampleBytes : 0;
    std::string reply =
        fmt::format("{},{}{}", part, wire::DataBlock::headFor(head.size() + (own.segments * segmentBytes)), head);
    std::size_t at = reply.size() + (inWords && !own.isBigEndian ? 1 : 0);  // A code is a word's high byte.
    reply.resize(reply.size() + (own.segments * segmentBytes));
    std::vector<std::int8_t> codes(own.samples);
    for (std::size_t s = 0; segmentBytes != 0 && s < own.segments; ++s, at += segmentBytes) {
        scope_.readCodes(input, s, 0, codes);
        for (char* to = &reply[at]; const std::int8_t code : codes) {
            *to = static_cast<char>(code);
            to += inWords ? 2 : 1;
        }
    }
    return reply;
}

}  // namespace beambench::emulator
