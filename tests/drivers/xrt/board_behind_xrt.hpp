#pragma once

// The emulator in the place of the hardware behind the real XRT.
//
// In its no-op mode XRT reads the xclbin, finds the movers, allocates buffers and fills registers, but nothing
// runs. XRT's private headers are not installed, so no shim of ours can go below it. Instead board_behind_xrt.cpp
// defines a few of XRT's public functions, which the unchanged module libbeambench_xrt.so then calls. Each calls
// XRT's own first, except those of the graph, which the no-op mode does not have.

#include <xrt/xrt_bo.h>
#include <xrt/xrt_kernel.h>

#include <map>

#include "boards/vck190/emulator/group.hpp"

namespace beambench::test {

/// The place of a mover's argument among its registers, in bytes. The xclbin must say the same.
constexpr std::size_t registerOffsetOf(std::size_t argument) {
    return 16 * (argument + 1);
}

/// There may be one at a time. Its functions throw std::logic_error where a real board would be misused.
class BoardBehindXrt {
public:
    explicit BoardBehindXrt(vck190::ArraySetup setup);
    BoardBehindXrt(const BoardBehindXrt&) = delete;
    BoardBehindXrt& operator=(const BoardBehindXrt&) = delete;
    ~BoardBehindXrt();

    /// Whether the host has freed the buffer of a mover that is still running.
    [[nodiscard]] bool hasLostABuffer() const;
    /// Makes every mover end with an error from now on.
    void failMovers() { moversFail_ = true; }

    // What XRT's functions do to the board.
    void sync(xrt::bo& buffer, xclBOSyncDirection direction, std::size_t bytes, std::size_t offset);
    void setBuffer(const xrt::run& run, const xrt::bo& buffer);
    void start(const xrt::run& run);
    ert_cmd_state wait(const xrt::run& run);
    void resetGraph() { graphRuns_ = false; }
    void runGraph();

private:
    using Buffer = std::weak_ptr<xrt::bo_impl>;
    using Run = std::weak_ptr<xrt::run_impl>;

    struct Mover {
        Run run;
        Buffer buffer;
        std::uint32_t count = 0;
        bool isRunning = false;
    };

    vck190::ArraySetup setup_;
    std::vector<vck190::Group> groups_;
    /// In the order of the compute units: the senders, and then the receivers.
    std::array<Mover, std::size_t{2} * vck190::kGroups> movers_;
    /// The board's side of each buffer. Only a sync joins it to the host's.
    std::map<Buffer, std::vector<std::uint32_t>, std::owner_less<>> memory_;
    /// The no-op mode gives all buffers one address, so the registers do not say which a mover was given.
    std::map<Run, Buffer, std::owner_less<>> bufferOfRun_;
    std::uint64_t sent_ = 0;
    bool graphRuns_ = false;
    bool moversFail_ = false;
};

}  // namespace beambench::test
