#include "drivers/xrt/board_behind_xrt.hpp"

#include <dlfcn.h>
#include <xrt/xrt_graph.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace beambench::test {
namespace {

using vck190::kGroups;

BoardBehindXrt*& currentBoard() {
    static BoardBehindXrt* board = nullptr;
    return board;
}

void require(bool condition, const char* misuse) {
    if (!condition) {
        throw std::logic_error(std::string("the board was misused: ") + misuse);
    }
}

BoardBehindXrt& board() {
    require(currentBoard() != nullptr, "the test has made no board");
    return *currentBoard();
}

/// XRT's own definition of a member function, which takes the object as its first argument.
template <class Function>
Function* xrtsOwn(const char* symbol) {
    void* address = dlsym(RTLD_NEXT, symbol);
    if (address == nullptr) {
        throw std::logic_error(std::string("this XRT has no ") + symbol);
    }
    return reinterpret_cast<Function*>(address);
}

/// A command's words are its header, the mask of its compute unit, and then that unit's registers.
template <class T>
T readCommand(const xrt::run& run, std::size_t offset) {
    T value{};
    std::memcpy(&value, reinterpret_cast<const char*>(run.get_ert_packet()) + offset, sizeof value);
    return value;
}

unsigned computeUnitOf(const xrt::run& run) {
    const auto mask = readCommand<std::uint32_t>(run, 4);
    require(std::has_single_bit(mask), "a command may go to any of several movers");
    return static_cast<unsigned>(std::countr_zero(mask));
}

template <class T>
T argumentOf(const xrt::run& run, std::size_t argument) {
    return readCommand<T>(run, 8 + registerOffsetOf(argument));
}

}  // namespace

BoardBehindXrt::BoardBehindXrt(vck190::ArraySetup setup) : setup_(std::move(setup)) {
    groups_.reserve(kGroups);
    for (unsigned group = 0; group < kGroups; ++group) {
        groups_.emplace_back(setup_, group);
    }
    currentBoard() = this;
}

BoardBehindXrt::~BoardBehindXrt() {
    currentBoard() = nullptr;
}

bool BoardBehindXrt::hasLostABuffer() const {
    return std::ranges::any_of(movers_,
                               [](const Mover& mover) { return mover.isRunning && mover.buffer.expired(); });
}

void BoardBehindXrt::sync(xrt::bo& buffer, xclBOSyncDirection direction, std::size_t bytes, std::size_t offset) {
    require(offset + bytes <= buffer.size(), "a sync goes beyond its buffer");
    for (const Mover& mover : movers_) {
        require(!mover.isRunning || mover.buffer.lock() != buffer.get_handle(),
                "a running mover's buffer was synced");
    }
    std::vector<std::uint32_t>& words = memory_[buffer.get_handle()];
    words.resize(buffer.size() / sizeof(std::uint32_t), 0xA5A5A5A5);
    char* const onBoard = reinterpret_cast<char*>(words.data()) + offset;
    char* const onHost = buffer.map<char*>() + offset;
    if (direction == XCL_BO_SYNC_BO_TO_DEVICE) {
        std::memcpy(onBoard, onHost, bytes);
    } else {
        std::memcpy(onHost, onBoard, bytes);
    }
}

void BoardBehindXrt::setBuffer(const xrt::run& run, const xrt::bo& buffer) {
    bufferOfRun_[run.get_handle()] = buffer.get_handle();
    memory_[buffer.get_handle()].resize(buffer.size() / sizeof(std::uint32_t), 0xA5A5A5A5);
}

void BoardBehindXrt::start(const xrt::run& run) {
    const unsigned unit = computeUnitOf(run);
    Mover& mover = movers_.at(unit);
    require(!mover.isRunning, "a running mover was started again");
    mover = {run.get_handle(), bufferOfRun_.at(run.get_handle()), argumentOf<std::uint32_t>(run, 1), true};
    const std::vector<std::uint32_t>& words = memory_.at(mover.buffer);
    if (unit < kGroups) {
        require(std::size_t{mover.count} * vck190::kPointWords <= words.size(),
                "a sender reads beyond its buffer");
        groups_.at(unit).send(words.data(), mover.count, argumentOf<std::uint64_t>(run, 2), sent_);
        sent_ += mover.count;
    } else {
        require(std::size_t{mover.count} * vck190::kReplyWords < words.size(),
                "a receiver writes beyond its buffer");
        // A pipeline takes about 80 µs for a point.
        require(argumentOf<std::uint32_t>(run, 2) > 80 * vck190::kMoverMhz, "a receiver gives up too soon");
    }
}

ert_cmd_state BoardBehindXrt::wait(const xrt::run& run) {
    const unsigned unit = computeUnitOf(run);
    Mover& mover = movers_.at(unit);
    if (mover.isRunning && mover.run.lock() == run.get_handle()) {
        vck190::Group& group = groups_.at(unit % kGroups);
        if (graphRuns_) {
            group.advance();
        }
        if (unit >= kGroups) {
            group.receive(memory_.at(mover.buffer).data(), mover.count);
        } else if (group.isSending()) {
            return ERT_CMD_STATE_TIMEOUT;
        }
        mover.isRunning = false;
    }
    return moversFail_ ? ERT_CMD_STATE_ERROR : ERT_CMD_STATE_COMPLETED;
}

void BoardBehindXrt::runGraph() {
    require(!graphRuns_, "the graph is running already");
    graphRuns_ = true;
    for (vck190::Group& group : groups_) {
        group.enableCores();
    }
}

}  // namespace beambench::test

// These definitions keep the signatures of XRT's headers.
// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name,readability-make-member-function-const)
using beambench::test::board;
using beambench::test::require;
using beambench::test::xrtsOwn;

void xrt::bo::sync(xclBOSyncDirection direction, std::size_t bytes, std::size_t offset) {
    xrtsOwn<void(bo*, xclBOSyncDirection, std::size_t, std::size_t)>("_ZN3xrt2bo4syncE18xclBOSyncDirectionmm")(
        this, direction, bytes, offset);
    board().sync(*this, direction, bytes, offset);
}

void xrt::run::set_arg_at_index(int index, const xrt::bo& buffer) {
    xrtsOwn<void(run*, int, const bo&)>("_ZN3xrt3run16set_arg_at_indexEiRKNS_2boE")(this, index, buffer);
    require(index == 0, "a mover's buffer is its first argument");
    board().setBuffer(*this, buffer);
}

void xrt::run::start() {
    xrtsOwn<void(run*)>("_ZN3xrt3run5startEv")(this);
    board().start(*this);
}

ert_cmd_state xrt::run::wait(const std::chrono::milliseconds& timeout) const {
    require(timeout.count() > 0, "a wait has no time limit");
    const ert_cmd_state state = xrtsOwn<ert_cmd_state(const run*, const std::chrono::milliseconds&)>(
        "_ZNK3xrt3run4waitERKNSt6chrono8durationIlSt5ratioILl1ELl1000EEEE")(this, timeout);
    return state == ERT_CMD_STATE_COMPLETED ? board().wait(*this) : state;
}

xrt::graph::graph(const xrt::device& /*device*/, const xrt::uuid& /*design*/, const std::string& name,
                  access_mode /*mode*/) {
    require(name == "ggttg", "the design has no such graph");
}

// As in XRT 2024.1, a reset only disables the cores, and a run enables them where they stood.
void xrt::graph::reset() const {
    board().resetGraph();
}

void xrt::graph::run(std::uint32_t iterations) {
    require(iterations == 0, "the graph must run for ever");
    board().runGraph();
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name,readability-make-member-function-const)
