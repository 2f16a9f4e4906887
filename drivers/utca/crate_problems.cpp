// Turns a crate's status registers into what is wrong, and what to do about it.

#include <fmt/format.h>

#include <algorithm>

#include "drivers/utca/crate.hpp"

namespace beambench::utca {
namespace {

struct LatchedError {
    std::uint32_t bits;
    std::string_view name;
    std::string_view remedy;
};

constexpr std::array<LatchedError, 4> kLatchedErrors{{
    {0x2, "it got too many TTC commands that it does not know",
     "check that the timing system sends g-2's commands, and clean its fibre"},
    {0x4, "a trigger came while it was still recording",
     "make the timing system space its triggers further apart, or record fewer samples"},
    {0x8, "its channels sent corrupt data", "power-cycle the board, and replace it if that does not help"},
    {0x3FFF0, "its channels are out of step with it",
     "power-cycle the board, and replace it if that does not help"},
}};

}  // namespace

Problem Crate::noClockProblem(const CrateSetup& setup) {
    if (amc13_.read("cages.ttc_absent") != 0) {
        return {"the AMC13's TTC cage is empty", "plug an optical module into it"};
    }
    if (setup.trigger == TriggerSource::Local && !setup.needsTimingSystem) {
        return {"the AMC13 has no TTC signal, and its own clock does not come back to it",
                "join the output and the input of its TTC cage with a loop-back fibre"};
    }
    return {
        "the AMC13 has no TTC signal",
        "plug the timing system's fibre into its TTC cage, and switch that system on. Without a timing system, "
        "fit a loop-back fibre and set trigger.source to \"local\""};
}

std::optional<Problem> Crate::linkProblem() {
    if (amc13_.read("cages.link_absent") != 0) {
        return Problem{"the data link is down, since the AMC13's first 10 Gbit Ethernet cage is empty",
                       "plug an SFP+ module into it"};
    }
    if (amc13_.read("cages.link_dark") != 0) {
        return Problem{"the data link is down, since the AMC13's first 10 Gbit Ethernet port receives no light",
                       "check its fibre, and that the host's network port is up"};
    }
    return std::nullopt;
}

bool Crate::hasStopped() {
    constexpr std::uint32_t kWarningOrBusy = 0b11;
    return (amc13_.read("board_tts") & ~kWarningOrBusy) != 0 || amc13_.read("cages.ttc_lost") != 0 ||
           linkProblem();
}

std::vector<Problem> Crate::problems(const CrateSetup& setup) {
    std::vector<Problem> found;
    if (amc13_.read("cages.ttc_lost") != 0) {
        found.push_back(noClockProblem(setup));
    }
    if (const std::optional<Problem> problem = linkProblem()) {
        found.push_back(*problem);
    }
    for (const unsigned slot : slotsOf(setup.map)) {
        std::ranges::move(problemsOfBoard(slot), std::back_inserter(found));
    }
    return found;
}

std::vector<Problem> Crate::problemsOfBoard(unsigned slot) {
    std::vector<Problem> problems;
    if (amc13_.read("cages.ttc_lost") != 0 || (amc13_.read("slots.enabled") >> (slot - 1) & 1U) == 0) {
        return problems;
    }
    Board& wfd5 = board(slot);
    if (wfd5.read("ttc.ready") == 0) {
        problems.push_back({fmt::format("the WFD5 in slot {} gets no TTC signal over the backplane", slot),
                            "reseat the board and the AMC13"});
    } else if (wfd5.read("lock") != wire::wfd5::synthesizer::kLocked) {
        problems.push_back({fmt::format("the WFD5 in slot {} is not locked to the clock", slot),
                            "check that the TTC clock is at 40 MHz, and then power-cycle or reseat the board"});
    }
    const std::uint32_t errors = wfd5.read("errors");
    for (const LatchedError& error : kLatchedErrors) {
        if ((errors & error.bits) != 0) {
            problems.push_back({fmt::format("the WFD5 in slot {} has latched an error ({})", slot, error.name),
                                fmt::format("a new run resets it; if the error returns, {}", error.remedy)});
        }
    }
    return problems;
}

bool Crate::isIdle() {
    return amc13_.read("control.run") == 0 || amc13_.read("cages.ttc_lost") != 0;
}

std::vector<Problem> Crate::problemsWithClock(const CrateSetup& setup) {
    const std::uint32_t loopBack = amc13_.read("control.ttc_loopback");
    const std::uint32_t enabled = amc13_.read("slots.enabled");
    if (findClock(setup)) {
        amc13_.write("slots.enabled", enabled | slotBitsOf(setup));
        // All boards lock at the same time, so only the first that does not is waited for in full.
        std::chrono::milliseconds patience(2000);
        for (const unsigned slot : slotsOf(setup.map)) {
            if (!board(slot).await("lock", wire::wfd5::synthesizer::kLocked, patience)) {
                patience = {};
            }
        }
    }
    std::vector<Problem> found = problems(setup);
    amc13_.write("slots.enabled", enabled);
    amc13_.write("control.ttc_loopback", loopBack);
    return found;
}

void Crate::fail(const CrateSetup& setup, const std::string& otherwise) {
    throw DeviceError(describe(problems(setup), otherwise));
}

std::string describe(const std::vector<Problem>& problems, const std::string& otherwise) {
    std::vector<std::string> texts;
    std::ranges::transform(problems, std::back_inserter(texts), &Problem::text);
    return texts.empty() ? otherwise : fmt::to_string(fmt::join(texts, "; "));
}

}  // namespace beambench::utca
