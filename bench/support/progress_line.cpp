#include "bench/support/progress_line.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <mutex>
#include <utility>

namespace beambench::bench {
namespace {

struct TerminalLine {
    std::mutex mutex;
    std::size_t shown = 0;  ///< its length
    std::chrono::steady_clock::time_point next;
};

TerminalLine& terminalLine() {
    static TerminalLine instance;
    return instance;
}

void drawProgress(const db::ProgressReport* report) {
    if (report == nullptr) {
        clearProgressLine();
        return;
    }
    TerminalLine& line = terminalLine();
    const std::scoped_lock lock(line.mutex);
    const auto now = std::chrono::steady_clock::now();
    if (report->seconds < 1 || (line.shown != 0 && now < line.next)) {
        return;
    }
    line.next = now + std::chrono::milliseconds(200);
    winsize size{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    const std::string text = describeProgress(*report, size.ws_col > 1 ? size.ws_col - 1U : 79);
    std::fputs(fmt::format("\r{:<{}}", text, std::exchange(line.shown, text.size())).c_str(), stderr);
}

}  // namespace

void showProgress() {
    if (isatty(STDERR_FILENO) != 0) {
        db::watchProgress(drawProgress);
    }
}

void clearProgressLine() {
    TerminalLine& line = terminalLine();
    const std::scoped_lock lock(line.mutex);
    if (line.shown != 0) {
        std::fputs(fmt::format("\r{:{}}\r", "", std::exchange(line.shown, 0)).c_str(), stderr);
    }
}

std::string describeProgress(const db::ProgressReport& report, std::size_t columns) {
    std::string text = fmt::format("{:3.0f} %", std::floor(100 * report.share));
    if (report.secondsLeft) {
        const auto left = std::lround(std::min(*report.secondsLeft, 1e9));
        text += left >= 3600 ? fmt::format(", {}:{:02}:{:02} left", left / 3600, left / 60 % 60, left % 60)
                             : fmt::format(", {}:{:02} left", left / 60, left % 60);
    }
    text.append(": ").append(report.task);
    std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, '?');
    return text.substr(0, columns);
}

}  // namespace beambench::bench
