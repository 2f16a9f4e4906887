// The module libbeambench_xrt.so: the only code that links XRT.

#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_graph.h>
#include <xrt/xrt_kernel.h>

#include <cstdlib>
#include <cstring>
#include <optional>

#include "beambench/errors.hpp"
#include "drivers/module.hpp"
#include "drivers/vck190/board.hpp"

namespace beambench::vck190 {
namespace {

using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;

/// A mover gives up after this many cycles without a word: 0.1 s, or a thousand periods of a pipeline.
constexpr std::uint32_t kPatience = 30'000'000;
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
    Mover(const xrt::device& device, const xrt::uuid& design, const std::string& kernel, unsigned group)
        : device_(device),
          name_(kernel + '_' + std::to_string(group)),
          kernel_(device, design, kernel + ":{" + name_ + '}', xrt::kernel::cu_access_mode::exclusive) {}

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

    /// Waits for the mover to end, and returns what went wrong, if anything.
    std::string finish(Clock::time_point deadline) {
        // XRT takes a timeout of 0 to mean for ever.
        const milliseconds left =
            std::max(std::chrono::ceil<milliseconds>(deadline - Clock::now()), milliseconds(1));
        const ert_cmd_state state = run_.wait(left);
        if (state == ERT_CMD_STATE_COMPLETED) {
            return "";
        }
        return "the mover " + name_ + " did not end in order (XRT's state " + std::to_string(state) + ')';
    }

private:
    xrt::device device_;
    std::string name_;
    xrt::kernel kernel_;
    xrt::bo buffer_;
    xrt::run run_;
};

class XrtDevice final : public Device {
public:
    XrtDevice(const std::string& xclbin, const PacketIds& ids, milliseconds timeout)
        : ids_(ids),
          timeout_(timeout),
          design_(checked("loading the xclbin", [&] { return device_.load_xclbin(xclbin); })) {
        checked("opening the movers", [&] {
            for (unsigned group = 0; group < kGroups; ++group) {
                senders_.emplace_back(device_, design_, "pointsIn", group);
                receivers_.emplace_back(device_, design_, "resultsOut", group);
            }
        });
        // The no-op mode has no graphs.
        if (emulationMode() != "noop") {
            checked("opening the graph ggttg", [&] { graph_.emplace(device_, design_, "ggttg"); });
        }
        reset();
    }

    Identity identity() override {
        return {!emulationMode().empty(), checked("naming the board", [&] { return nameOf(device_); })};
    }

    Harvest launch(std::span<const Record> points) override {
        return checked("in a launch", [&] {
            unsigned groups = 0;
            for (; groups < kGroups && !shareOf(points, groups).empty(); ++groups) {
                start(groups, shareOf(points, groups));
            }
            const Clock::time_point deadline = Clock::now() + timeout_ + (kLongestPoint * points.size());
            Harvest harvest;
            for (unsigned group = 0; group < groups; ++group) {
                collect(group, shareOf(points, group).size(), deadline, harvest);
            }
            return harvest;
        });
    }

    void reset() override {
        checked("starting the graph", [&] {
            if (graph_) {
                graph_->reset();
                graph_->run();
            }
        });
    }

private:
    static std::size_t replyBytes(std::size_t points) { return sizeof(std::uint32_t) + (points * sizeof(Reply)); }

    void start(unsigned group, std::span<const Record> points) {
        const auto count = static_cast<std::uint32_t>(points.size());
        std::memcpy(senders_[group].reserve(points.size_bytes()), points.data(), points.size_bytes());
        senders_[group].sync(XCL_BO_SYNC_BO_TO_DEVICE, points.size_bytes());
        *receivers_[group].reserve(replyBytes(count)) = 0;
        receivers_[group].sync(XCL_BO_SYNC_BO_TO_DEVICE, replyBytes(0));
        receivers_[group].start(count, kPatience);
        senders_[group].start(count, ids_[group], kPatience);
    }

    void collect(unsigned group, std::size_t count, Clock::time_point deadline, Harvest& harvest) {
        for (Mover* mover : {&senders_[group], &receivers_[group]}) {
            if (const std::string fault = mover->finish(deadline); !fault.empty()) {
                harvest.diagnosis.append(harvest.diagnosis.empty() ? "" : "; ").append(fault);
            }
        }
        receivers_[group].sync(XCL_BO_SYNC_BO_FROM_DEVICE, replyBytes(count));
        appendReplies(receivers_[group].reserve(replyBytes(count)), count, harvest.replies);
    }

    PacketIds ids_;
    milliseconds timeout_;
    xrt::device device_ = checked("opening the board", openDevice);
    xrt::uuid design_;
    std::vector<Mover> senders_;
    std::vector<Mover> receivers_;
    std::optional<xrt::graph> graph_;
};

std::string find() {
    return nameOf(openDevice());
}

std::unique_ptr<Device> open(const std::string& xclbin, const PacketIds& ids, milliseconds timeout) {
    return std::make_unique<XrtDevice>(xclbin, ids, timeout);
}

}  // namespace

extern "C" const XrtModule beambenchXrt{find, open};

}  // namespace beambench::vck190
