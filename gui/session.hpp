#pragma once

#include <functional>

#include "gui/edited_settings.hpp"
#include "gui/latest_readings.hpp"

class QSettings;

namespace beambench::gui {

/// What the views of a window share.
class Session {
public:
    Session(bench::Bench& ownBench, bench::RunRequest start, QSettings* ownMemory)
        : bench(ownBench), memory(ownMemory), request(std::move(start)) {}
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() = default;

    /// Sends a command. If it is refused, the status strip says why.
    bool send(const bench::Command& command);
    /// Starts a live run, or the replay of a recording.
    bool start(const std::filesystem::path& replay = {});
    /// Stops the run if there is one, and calls `next` once it has ended.
    void afterRun(std::function<void()> next);
    /// An empty path closes the open file.
    void setFile(const std::filesystem::path& opened);
    /// Leaves any file or replay, so that the request has the digitizer's settings.
    void turnToDigitizer();
    /// Chooses the channels that the plots show.
    void pick(std::uint32_t first, std::vector<std::uint32_t> further);
    /// The window calls it for every snapshot.
    void follow(const bench::Snapshot& now);

    bench::Bench& bench;
    QSettings* memory;          ///< what is kept for the next window; may be null
    bench::RunRequest request;  ///< for the next run
    EditedSettings settings{request.setup};
    LatestReadings readings;
    std::uint32_t channel = 0;
    std::vector<std::uint32_t> others;
    std::filesystem::path file;                  ///< the open file; empty if there is none
    std::filesystem::path replayed;              ///< what the last start replayed; empty if it took live data
    std::uint32_t reportRun = 0;                 ///< the procedure whose report is to be shown
    std::string refusal;                         ///< why an attached bench did not allow the last command
    std::map<std::string, std::uint64_t> asked;  ///< how many questions the bench has accepted, by topic

    // The window provides these.
    std::function<void(const QString& file)> openFile;
    std::function<void(const QString& title)> showView;
    std::function<void()> chooseFile;
    std::function<void()> chooseSetUp;
    std::function<void()> saveSetUp;

private:
    std::function<void()> afterRun_;
};

}  // namespace beambench::gui
