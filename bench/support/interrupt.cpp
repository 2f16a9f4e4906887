#include "bench/support/interrupt.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <mutex>
#include <thread>

#include "db/io/file.hpp"

namespace beambench::bench {
namespace {

/// In place of the count of Uninterruptible objects, once the program has begun to leave.
constexpr int kLeaving = INT32_MIN;

struct Interrupts {
    std::atomic<std::int64_t> firstMs = 0;
    std::atomic<std::int64_t> leavingSinceMs = 0;
    std::atomic<bool> caught = false;
    std::atomic<int> uninterruptibles = 0;
    std::atomic<void (*)()> lastWords = nullptr;
    sem_t leave{};
};

constinit Interrupts interrupts;  // NOLINT(*-avoid-non-const-global-variables)

// Supervisors such as timeout(1) send one signal twice, to the process and to its group. So a signal counts as
// another only after a second.
void onSignal(int /*number*/) {
    constexpr std::int64_t kApartMs = 1000;
    const int errorBefore = errno;
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    const std::int64_t ms = (now.tv_sec * 1000) + (now.tv_nsec / 1'000'000) + 1;
    std::int64_t first = 0;
    const bool isAnother = !interrupts.firstMs.compare_exchange_strong(first, ms) && ms - first >= kApartMs;
    if (int none = 0;
        (isAnother || !interrupts.caught) && interrupts.uninterruptibles.compare_exchange_strong(none, kLeaving)) {
        interrupts.leavingSinceMs = ms;
        sem_post(&interrupts.leave);
    } else if (const std::int64_t since = interrupts.leavingSinceMs; since != 0 && ms - since >= kApartMs) {
        _exit(1);  // the clean exit is stuck on the disk or the terminal
    }
    errno = errorBefore;
}

void leaveWhenTold() {
    while (sem_wait(&interrupts.leave) != 0) {
    }
    db::TemporaryPath::removeAll();
    if (const auto lastWords = interrupts.lastWords.load()) {
        lastWords();
    }
    _exit(1);
}

void handleSignals() {
    static std::once_flag once;
    std::call_once(once, [] {
        sem_init(&interrupts.leave, 0, 0);
        std::thread(leaveWhenTold).detach();
        struct sigaction action{};
        action.sa_handler = onSignal;
        action.sa_flags = SA_RESTART;
        for (const int number : {SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGPWR}) {
            sigaction(number, &action, nullptr);
        }
        // Under nohup a hang-up is ignored, and must stay so.
        struct sigaction before{};
        if (sigaction(SIGHUP, nullptr, &before) == 0 && before.sa_handler != SIG_IGN) {
            sigaction(SIGHUP, &action, nullptr);
        }
        // A limit on file size and a closed terminal then show as failed writes, and the work can end cleanly.
        action.sa_handler = SIG_IGN;
        sigaction(SIGXFSZ, &action, nullptr);
        sigaction(SIGPIPE, &action, nullptr);
    });
}

}  // namespace

void leaveAtInterrupt(void (*lastWords)()) {
    interrupts.lastWords = lastWords;
    handleSignals();
}

void catchInterrupts() {
    interrupts.caught = true;
    handleSignals();
}

bool interrupted() {
    return interrupts.firstMs != 0;
}

Uninterruptible::Uninterruptible() {
    if (interrupts.uninterruptibles++ < 0) {
        for (;;) {
            pause();  // the program is leaving, and must not begin what it could not finish
        }
    }
}

Uninterruptible::~Uninterruptible() {
    --interrupts.uninterruptibles;
}

}  // namespace beambench::bench
