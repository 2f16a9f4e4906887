#include "bench/digitizers/utca/crate_checks.hpp"

#include <fmt/format.h>

#include "bench/emulation/emulation.hpp"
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

Finding checkCrate(const Settings& settings, const CrateAtHand& where) {
    utca::Crate crate(where.address, lookingPolicyOf(settings.crate));
    for (const wire::Cable& cable : crateSetupOf(settings.crate, settings.trigger).map) {
        crate.board(cable.slot).read("firmware.version");
    }
    const bool emulated = crate.isEmulated();
    const std::string place =
        fmt::format("{} at {}", emulated ? "an emulator" : "hardware", where.address.amc13.text());
    return {.found =
                fmt::format("{}, with WFD5s in slots {}",
                            where.ownEmulator ? "none named in crate.amc13, so runs start an emulator" : place,
                            fmt::join(crate.slots(), ", "))};
}

/// The worst of what `check` finds of each crate that the settings name. One emulator stands for all of its kind.
Finding checkEachCrate(const Settings& settings,
                       const std::function<Finding(const Settings&, const CrateAtHand&)>& check) {
    std::vector<Settings> crates = eachCrate(settings);
    crates.resize(settings.namesCrate() ? crates.size() : 1);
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
