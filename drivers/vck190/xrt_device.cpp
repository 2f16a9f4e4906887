// The module libbeambench_xrt.so: the only code that links XRT.

#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_graph.h>
#include <xrt/xrt_kernel.h>

#include <cstdlib>
#include <cstring>
#include <mutex>

#include "beambench/errors.hpp"
#include "drivers/module.hpp"
#include "drivers/vck190/board.hpp"
#include "drivers/wire/vck190_movers.hpp"

namespace beambench::vck190 {
namespace {

using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;

/// A receiver gives up after this many cycles without a word: 0.1 s, or a thousand periods of a pipeline.
constexpr auto kPatience = static_cast<std::uint32_t>(kMoverMhz * 100'000);
/// The longest time allowed for a point: ten times what the timing model gives.
constexpr std::chrono::microseconds kLongestPoint{10};

/// XRT throws exceptions of many types, and none says what was being done. This turns them into a DeviceError that
/// does.
template <class Work>
auto checked(const char* operation, const Work& work) {
    try {
        return work();
    } catch (const std::exception& error) {
        throw DeviceError(std::string("XRT failed ") + operation + ": " + error.what());
    }
}

// NOLINTBEGIN(concurrency-mt-unsafe): XRT takes its settings from the environment alone
/// XRT's emulation mode, which is empty on a real board.
std::string emulationMode() {
    const char* mode = std::getenv("XCL_EMULATION_MODE");
    return mode != nullptr ? mode : "";
}

xrt::device openDevice() {
    if (const std::filesystem::path root = findModule("xrt"); !root.empty()) {
        setenv("XILINX_XRT", root.c_str(), 0);
    }
    return xrt::device(0);
}
// NOLINTEND(concurrency-mt-unsafe)

std::string nameOf(const xrt::device& device) {
    return emulationMode().empty() ? device.get_info<xrt::info::device::name>() + " through XRT"
                                   : "XRT in its mode " + emulationMode();
}

/// A compute unit and its buffer, which is its first argument.
class Mover {
public:
    Mover(const xrt::device& device, const xrt::uuid& design, MoverKind kind, unsigned group)
        : device_(device),
          name_(moverNameOf(kind, group)),
          kernel_(device, design, kernelNameOf(kind) + ":{" + name_ + '}',
                  xrt::kernel::cu_access_mode::exclusive) {}

    [[nodiscard]] const std::string& name() const { return name_; }

    std::uint32_t* reserve(std::size_t bytes) {
        if (!buffer_ || buffer_.size() < bytes) {
            buffer_ = xrt::bo();
            // XRT hands the size to aligned_alloc as it is.
            constexpr std::size_t kPage = 4096;
            buffer_ = xrt::bo(device_, (bytes + kPage - 1) / kPage * kPage,
                              static_cast<xrt::memory_group>(kernel_.group_id(0)));
        }
        return buffer_.map<std::uint32_t*>();
    }

    void sync(xclBOSyncDirection direction, std::size_t bytes) { buffer_.sync(direction, bytes, 0); }

    template <class... Arguments>
    void start(Arguments... arguments) {
        run_ = kernel_(buffer_, arguments...);
    }

    /// Whether the mover has been started, and has not been seen to end.
    [[nodiscard]] bool mayBeRunning() const { return static_cast<bool>(run_); }

    /// Waits for the mover to end, and returns false if it is still running at the deadline.
    bool endsBy(Clock::time_point deadline) {
        if (!mayBeRunning()) {
            return true;
        }
        // XRT takes a timeout of 0 to mean for ever.
        const milliseconds left =
            std::max(std::chrono::ceil<milliseconds>(deadline - Clock::now()), milliseconds(1));
        const ert_cmd_state state = run_.wait(left);
        if (state == ERT_CMD_STATE_TIMEOUT) {
            return false;
        }
        run_ = xrt::run();
        if (state != ERT_CMD_STATE_COMPLETED) {
            throw DeviceError("the mover " + name_ + " did not end in order (XRT's state " +
                              std::to_string(state) + ')');
        }
        return true;
    }

private:
    xrt::device device_;
    std::string name_;
    xrt::kernel kernel_;
    xrt::bo buffer_;
    xrt::run run_;
};

/// The movers that were still running when their device was closed. Nothing can stop them, so their buffers must
/// not go back to the pool.
class AbandonedMovers {
public:
    /// The list is never destroyed.
    static AbandonedMovers& ofThisProcess() {
        static auto* const list = new AbandonedMovers;
        return *list;
    }

    void add(Mover mover) {
        const std::scoped_lock lock(mutex_);
        movers_.push_back(std::move(mover));
    }

    /// Frees those that have ended since. Throws DeviceError if one has not.
    void release() {
        const std::scoped_lock lock(mutex_);
        for (; !movers_.empty(); movers_.pop_back()) {
            if (!checked("waiting for a mover", [&] { return movers_.back().endsBy(Clock::now()); })) {
                throw DeviceError(
                    "the mover " + movers_.back().name() +
                    " is still running from an earlier launch, since a tile is stuck. Reboot the board");
            }
        }
    }

private:
    std::mutex mutex_;
    std::vector<Mover> movers_;
};

class XrtDevice final : public MoverDevice {
public:
    XrtDevice(const std::string& xclbin, const PacketIds& ids, milliseconds timeout)
        : ids_(ids),
          timeout_(timeout),
          design_(checked("loading the xclbin", [&] { return device_.load_xclbin(xclbin); })),
          senders_(openMovers(MoverKind::Sender)),
          receivers_(openMovers(MoverKind::Receiver)),
          graph_(checked("opening the graph ggttg", [&] { return xrt::graph(device_, design_, "ggttg"); })) {}

    ~XrtDevice() override {
        for (std::vector<Mover>* movers : {&senders_, &receivers_}) {
            for (Mover& mover : *movers) {
                if (mover.mayBeRunning()) {
                    AbandonedMovers::ofThisProcess().add(std::move(mover));
                }
            }
        }
    }

    Identity identity() override {
        return {!emulationMode().empty(), checked("naming the board", [&] { return nameOf(device_); })};
    }

private:
    static std::size_t replyBytes(std::size_t points) { return sizeof(std::uint32_t) + (points * sizeof(Reply)); }

    [[nodiscard]] std::vector<Mover> openMovers(MoverKind kind) const {
        return checked("opening the movers", [&] {
            std::vector<Mover> movers;
            movers.reserve(kGroups);
            for (unsigned group = 0; group < kGroups; ++group) {
                movers.emplace_back(device_, design_, kind, group);
            }
            return movers;
        });
    }

    std::vector<Reply> runMovers(std::span<const Task> tasks) override {
        return checked("in a launch", [&] {
            std::size_t room = 0;
            for (const Task& task : tasks) {
                start(task);
                room += task.room;
            }
            const Clock::time_point deadline = Clock::now() + timeout_ + (kLongestPoint * room);
            std::vector<Reply> replies;
            for (const Task& task : tasks) {
                collect(task, deadline, replies);
            }
            return replies;
        });
    }

    bool hasEnded(MoverKind kind, unsigned group) override {
        Mover& mover = (kind == MoverKind::Sender ? senders_ : receivers_).at(group);
        return checked("waiting for a mover", [&] { return mover.endsBy(Clock::now()); });
    }

    void restartGraph() override {
        checked("starting the graph", [&] {
            graph_.reset();
            graph_.run();
        });
    }

    void start(const Task& task) {
        Mover& sender = senders_.at(task.group);
        Mover& receiver = receivers_.at(task.group);
        const std::size_t bytes = task.points.size_bytes();
        // The points are copied first, since the receiver's patience runs from its start.
        if (bytes > 0) {
            std::memcpy(sender.reserve(bytes), task.points.data(), bytes);
            sender.sync(XCL_BO_SYNC_BO_TO_DEVICE, bytes);
        }
        *receiver.reserve(replyBytes(task.room)) = 0;
        receiver.sync(XCL_BO_SYNC_BO_TO_DEVICE, replyBytes(0));
        receiver.start(static_cast<std::uint32_t>(task.room), kPatience);
        if (bytes > 0) {
            sender.start(static_cast<std::uint32_t>(task.points.size()), ids_.at(task.group));
        }
    }

    void collect(const Task& task, Clock::time_point deadline, std::vector<Reply>& replies) {
        Mover& receiver = receivers_.at(task.group);
        if (receiver.endsBy(deadline)) {
            receiver.sync(XCL_BO_SYNC_BO_FROM_DEVICE, replyBytes(task.room));
            appendReplies(receiver.reserve(replyBytes(task.room)), task.room, replies);
        }
        if (!task.points.empty()) {
            senders_.at(task.group).endsBy(deadline);
        }
    }

    PacketIds ids_;
    milliseconds timeout_;
    xrt::device device_ = checked("opening the board", openDevice);
    xrt::uuid design_;
    std::vector<Mover> senders_;
    std::vector<Mover> receivers_;
    xrt::graph graph_;
};

std::string find() {
    return nameOf(openDevice());
}

std::unique_ptr<Device> open(const std::string& xclbin, const PacketIds& ids, milliseconds timeout) {
    AbandonedMovers::ofThisProcess().release();
    std::unique_ptr<Device> device = std::make_unique<XrtDevice>(xclbin, ids, timeout);
    // XRT skips loading a design that the board has already, so an earlier program's replies may be in the
    // streams.
    device->reset();
    return device;
}

}  // namespace

extern "C" const XrtModule beambenchXrt{find, open};

}  // namespace beambench::vck190
