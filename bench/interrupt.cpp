#include "bench/interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace beambench::bench {
namespace {

std::atomic<std::int64_t> firstSignalMs = 0;  // NOLINT(*-avoid-non-const-global-variables)
std::atomic<int> uninterruptibles = 0;        // NOLINT(*-avoid-non-const-global-variables)

// Supervisors such as timeout(1) send one signal twice, to the process and to its group.
void onSignal(int number) {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    const std::int64_t ms = (now.tv_sec * 1000) + (now.tv_nsec / 1'000'000) + 1;
    if (std::int64_t first = 0;
        !firstSignalMs.compare_exchange_strong(first, ms) && ms - first >= 1000 && uninterruptibles == 0) {
        _exit(128 + number);
    }
}

}  // namespace

void catchInterrupts() {
    struct sigaction action{};
    action.sa_handler = onSignal;
    action.sa_flags = SA_RESTART;
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    sigaction(SIGQUIT, &action, nullptr);
    // Under nohup a hang-up is ignored, and must stay so.
    struct sigaction before{};
    if (sigaction(SIGHUP, nullptr, &before) == 0 && before.sa_handler != SIG_IGN) {
        sigaction(SIGHUP, &action, nullptr);
    }
    // A limit on file size and a closed terminal then show as failed writes, and the run can end in order.
    action.sa_handler = SIG_IGN;
    sigaction(SIGXFSZ, &action, nullptr);
    sigaction(SIGPIPE, &action, nullptr);
}

Uninterruptible::Uninterruptible() {
    ++uninterruptibles;
}

Uninterruptible::~Uninterruptible() {
    --uninterruptibles;
}

bool interrupted() {
    return firstSignalMs != 0;
}

}  // namespace beambench::bench
