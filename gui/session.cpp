#include "gui/session.hpp"

#include <utility>

namespace beambench::gui {

bool Session::send(const bench::Command& command) {
    const bool accepted = bench.send(command);
    refusal = accepted ? "" : bench.snapshot().refusal;
    return accepted;
}

bool Session::start(const std::filesystem::path& replay) {
    settings.chooseSource(replay);
    const bool accepted =
        send(replay.empty() ? request : bench::RunRequest{.setup = request.setup, .replay = replay});
    if (accepted) {
        replayed = replay;
        settings.noteStart();
    }
    setFile(file);
    return accepted;
}

void Session::setFile(const std::filesystem::path& opened) {
    file = opened;
    settings.chooseSource(file.empty() ? replayed : file);
}

void Session::turnToDigitizer() {
    replayed.clear();
    setFile({});
}

void Session::afterRun(std::function<void()> next) {
    if (send(bench::StopRun{}) || refusal.empty()) {
        afterRun_ = std::move(next);
    }
}

void Session::pick(std::uint32_t first, std::vector<std::uint32_t> further) {
    channel = first;
    others = std::move(further);
    std::erase(others, channel);
    send(bench::PickChannel{channel, others});
}

void Session::follow(const bench::Snapshot& now) {
    if (afterRun_ && bench::nextState(now.state, bench::Transition::Start)) {
        std::exchange(afterRun_, nullptr)();
    }
}

}  // namespace beambench::gui
