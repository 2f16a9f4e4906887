#pragma once

#include <QJsonObject>
#include <QTimer>
#include <atomic>
#include <chrono>
#include <thread>

namespace beambench::gui {

/// Measures how long the event loop of the calling thread stays away, and what kept it.
class StallWatch {
public:
    StallWatch();

    /// Names what the window is showing now.
    void setShown(const QString& title) { shown_ = title; }
    /// Adds what it has found to the report, and ends the measurement.
    void report(QJsonObject& to);

private:
    using Clock = std::chrono::steady_clock;

    /// What the thread has used since it began.
    struct Use {
        Clock::time_point at;
        double cpuMs = 0;
        long diskFaults = 0;  ///< how often it had to wait for a page of memory to be read from the disk
    };
    struct Stall {
        double ms = 0;
        double cpuMs = 0;
        long diskFaults = 0;
        double machineMs = 0;
        QString shown;
    };

    static Use useNow();
    void beat();
    void witness(const std::stop_token& stop);

    QString shown_;
    Use last_ = useNow();
    Stall longest_;
    Stall longestOwn_;  ///< of those in which the machine neither paused nor had to read our code again
    /// A thread that only sleeps shows when the whole machine pauses, as a virtual one does.
    std::atomic<Clock::time_point> witnessSeenAt_ = Clock::now();
    std::atomic<Clock::duration> pause_{};
    QTimer timer_;
    std::jthread witness_;
};

}  // namespace beambench::gui
