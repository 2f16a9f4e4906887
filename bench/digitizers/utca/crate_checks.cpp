#include "bench/digitizers/utca/crate_checks.hpp"

#include <fmt/format.h>

#include <set>

#include "bench/emulation/emulation.hpp"
#include "bench/readout/digitizer.hpp"
#include "bench/settings/crates.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::bench {
namespace {

Finding checkMtu(const ip::Endpoint& link) {
    constexpr int kJumbo = 9000;
    const int mtu = ip::UdpSocket(link).pathMtu();
    return findingOf(
        mtu >= kJumbo, Finding::Verdict::Note, fmt::format("{} on the route to {}", mtu, link.host),
        "g-2's own reader refuses under 9000: sudo ip link set DEVICE mtu 9000, and likewise on any switch");
}

/// A crate that has an owner is only read.
std::vector<utca::Problem> problemsOf(utca::Crate& crate, const Settings& settings,
                                      const utca::CrateSetup& setup) {
    if (!crate.isIdle()) {
        return crate.problems(setup);
    }
    try {
        const std::vector<Claim> claims = claimCrates({&settings, 1}, {CrateRight::Control, CrateRight::Readout});
        return crate.isIdle() ? crate.problemsWithClock(setup) : crate.problems(setup);
    } catch (const DeviceBusy&) {
        return crate.problems(setup);
    }
}

Finding checkCrate(const Settings& settings, const CrateAtHand& where) {
    const utca::CrateSetup setup = crateSetupOf(settings.crate, settings.trigger);
    requireRoomBetweenTriggers(setup, settings.trigger.pattern);
    utca::Crate crate(where.address, lookingPolicyOf(settings.crate));
    crate.requireBoards(setup);
    std::set<unsigned> mapped;
    for (const wire::Cable& cable : channelMapOf(settings.crate)) {
        mapped.insert(cable.slot);
    }
    if (const std::vector<utca::Problem> problems = problemsOf(crate, settings, setup); !problems.empty()) {
        std::vector<std::string> found;
        std::vector<std::string> remedies;
        for (const utca::Problem& problem : problems) {
            found.push_back(problem.found);
            if (std::ranges::count(remedies, problem.remedy) == 0) {
                remedies.push_back(problem.remedy);
            }
        }
        return findingOf(false, Finding::Verdict::Problem, fmt::to_string(fmt::join(found, "; ")),
                         fmt::to_string(fmt::join(remedies, "; ")));
    }
    // A board that is not in the map may be of any kind, such as the timing system's FC7.
    std::vector<unsigned> others = crate.slots();
    std::erase_if(others, [&](unsigned slot) { return mapped.contains(slot); });
    const std::string place =
        fmt::format("{} at {}", crate.isEmulated() ? "an emulator" : "hardware", where.address.amc13.text());
    return {.found = fmt::format(
                "{}, with {} in slots {}{}",
                where.ownEmulator ? "none named in crate.amc13, so runs start an emulator" : place,
                settings.crate.isTracker() ? "a tracker's FC7s" : "WFD5s", fmt::join(mapped, ", "),
                others.empty() ? ""
                               : fmt::format(", and boards that are not in the channel map in slots {}",
                                             fmt::join(others, ", ")))};
}

/// The worst of what `check` finds of each crate that the settings name. One emulator stands for all of its kind.
Finding checkEachCrate(const Settings& settings,
                       const std::function<Finding(const Settings&, const CrateAtHand&)>& check) {
    std::vector<Settings> crates = eachCrate(settings);
    crates.resize(settings.namesDigitizer() ? crates.size() : 1);
    Finding all;
    for (const Settings& crate : crates) {
        const Finding own = attemptCheck([&] { return check(crate, CrateAtHand(crate)); });
        all.found += crates.size() == 1 ? own.found
                                        : fmt::format("{}crate {}: {}", all.found.empty() ? "" : "; ",
                                                      crate.crate.number, own.found);
        if (own.verdict > all.verdict) {
            all.verdict = own.verdict;
            all.remedy = own.remedy;
        }
    }
    return all;
}

}  // namespace

std::vector<Finding> examineCrates(const Settings& settings) {
    Finding mtu = attemptCheck([&] {
        return checkEachCrate(settings, [](const Settings& /*crate*/, const CrateAtHand& where) {
            return checkMtu(where.address.link);
        });
    });
    Finding crate = attemptCheck([&] { return checkEachCrate(settings, checkCrate); });
    mtu.subject = "mtu";
    crate.subject = "crate";
    return {mtu, crate};
}

}  // namespace beambench::bench
