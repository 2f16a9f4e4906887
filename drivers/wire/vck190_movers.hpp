#pragma once

#include "beambench/errors.hpp"
#include "drivers/wire/vck190_device.hpp"

namespace beambench::vck190 {

enum class MoverKind : std::uint8_t { Sender, Receiver };

/// The name of a mover's kernel.
inline std::string kernelNameOf(MoverKind kind) {
    return kind == MoverKind::Sender ? "pointsIn" : "resultsOut";
}

/// The name that link.cfg gives one group's mover.
inline std::string moverNameOf(MoverKind kind, unsigned group) {
    return kernelNameOf(kind) + '_' + std::to_string(group);
}

/// Adds an item to a list that is separated by semicolons.
inline void addToDiagnosis(std::string& diagnosis, const std::string& item) {
    diagnosis.append(diagnosis.empty() || item.empty() ? "" : "; ").append(item);
}

/// A Device whose movers this process starts itself. The rules for using them are here, so that they are the same
/// for the real board and for the emulator.
class MoverDevice : public Device {
public:
    Harvest launch(std::span<const Record> points) final {
        if (points.size() > kMaxLaunchPoints) {
            throw DeviceError("a launch may have up to " + std::to_string(kMaxLaunchPoints) + " points");
        }
        std::vector<Task> tasks;
        for (unsigned group = 0; group < kGroups; ++group) {
            const std::span<const Record> share = shareOf(points, group);
            if (!share.empty() && hasEnded(MoverKind::Sender, group) && hasEnded(MoverKind::Receiver, group)) {
                tasks.push_back({group, share, share.size()});
            }
        }
        Harvest harvest{runMovers(tasks), ""};
        harvest.diagnosis = stoppedTiles();
        for (unsigned group = 0; group < kGroups; ++group) {
            for (const MoverKind kind : {MoverKind::Sender, MoverKind::Receiver}) {
                if (!hasEnded(kind, group)) {
                    addToDiagnosis(harvest.diagnosis, "the mover " + moverNameOf(kind, group) + " of columns " +
                                                          std::to_string(group * kStages) + " to " +
                                                          std::to_string((group * kStages) + kStages - 1) +
                                                          " is still running");
                }
            }
        }
        return harvest;
    }

    /// A receiver counts packets of any age. So one old reply that stayed in a stream would push a fresh one out
    /// of every later launch.
    void reset() final {
        restartGraph();
        // A sender that was held up may still have nearly all of its points to send.
        constexpr std::size_t kRoom = 16384;
        constexpr std::size_t kMostRounds = (groupShare(kMaxLaunchPoints) / kRoom) + 2;
        for (std::size_t round = 0; round < kMostRounds; ++round) {
            std::vector<Task> tasks;
            for (unsigned group = 0; group < kGroups; ++group) {
                if (hasEnded(MoverKind::Receiver, group)) {
                    tasks.push_back({group, {}, kRoom});
                }
            }
            if (runMovers(tasks).empty()) {
                return;
            }
        }
    }

protected:
    /// The work of one group's movers.
    struct Task {
        unsigned group = 0;
        std::span<const Record> points;  ///< if there are none, the sender is not started
        std::size_t room = 0;            ///< the most replies that the receiver takes
    };

    /// Starts the movers, waits a bounded time for them, and returns the replies of the receivers that ended.
    virtual std::vector<Reply> runMovers(std::span<const Task> tasks) = 0;
    /// Until a mover has ended it must not be started again, and its buffer must be left alone.
    [[nodiscard]] virtual bool hasEnded(MoverKind kind, unsigned group) = 0;
    /// Disables the cores and enables them again, which is all that XRT's reset of a graph does.
    virtual void restartGraph() = 0;
    /// Names the tiles that hold up work. A real board cannot tell.
    [[nodiscard]] virtual std::string stoppedTiles() const { return ""; }
};

}  // namespace beambench::vck190
