#include "bench/support/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include "bench/support/progress_line.hpp"

namespace beambench::bench {
namespace {

spdlog::logger& logger() {
    static spdlog::logger instance = [] {
        spdlog::logger made("beambench", std::make_shared<spdlog::sinks::ansicolor_stderr_sink_mt>());
        made.set_pattern("%T %^%l%$: %v");
        return made;
    }();
    return instance;
}

std::string& threadsName() {
    thread_local std::string name;
    return name;
}

int& threadsMutes() {
    thread_local int mutes = 0;
    return mutes;
}

void write(spdlog::level::level_enum level, std::string_view message) {
    if (threadsMutes() == 0 && logger().should_log(level)) {
        clearProgressLine();
        logger().log(level, logName() + printable(message));
    }
}

}  // namespace

std::string printable(std::string_view text) {
    std::string shown;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const auto byte = static_cast<unsigned char>(text[i]);
        // In UTF-8, the control characters from 0x80 to 0x9F follow the byte 0xC2.
        if (byte == 0xC2 && i + 1 < text.size() && (static_cast<unsigned char>(text[i + 1]) & 0xE0U) == 0x80) {
            shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[++i]));
        } else if (byte < ' ' || byte == 0x7F) {
            shown += byte == '\n' ? "\\n" : fmt::format("\\x{:02x}", byte);
        } else {
            shown += text[i];
        }
    }
    return shown;
}

void logAs(std::string name) {
    threadsName() = std::move(name);
}

std::string logName() {
    return threadsName();
}

void logInfo(std::string_view message) {
    write(spdlog::level::info, message);
}

void logWarning(std::string_view message) {
    write(spdlog::level::warn, message);
}

void logError(std::string_view message) {
    write(spdlog::level::err, message);
}

void logOnlyWarnings(bool only) {
    logger().set_level(only ? spdlog::level::warn : spdlog::level::info);
}

MutedLog::MutedLog() {
    ++threadsMutes();
}

MutedLog::~MutedLog() {
    --threadsMutes();
}

void RepeatedWarning::operator()(const std::string& message) {
    constexpr std::uint64_t kShownInFull = 10;
    if (++count_ == nextShown_) {
        nextShown_ = count_ < kShownInFull ? count_ + 1 : count_ * 10;
        logWarning(count_ < kShownInFull ? message
                                         : fmt::format("{} ({} like this; the next shown is the {}th)", message,
                                                       count_, nextShown_));
    }
}

}  // namespace beambench::bench
