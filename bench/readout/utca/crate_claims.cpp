#include "bench/readout/utca/crate_claims.hpp"

#include <fmt/format.h>

#include "drivers/utca/network.hpp"
#include "drivers/wire/ipbus.hpp"

namespace beambench::bench {

std::vector<Claim> claimCrates(std::span<const Settings> crates, std::initializer_list<CrateRight> rights) {
    std::vector<Claim> claims;
    for (const Settings& crate : crates) {
        if (crate.crate.amc13.empty()) {
            continue;
        }
        const utca::Endpoint address = utca::Endpoint::parse(crate.crate.amc13, wire::ipbus::kPort);
        const std::string name = address.resolved().text();
        for (const CrateRight right : rights) {
            // The chips are held only for moments, so they are worth a longer wait.
            claims.emplace_back(fmt::format("crate {} {}", name, static_cast<int>(right)),
                                "the crate at " + address.text(),
                                std::chrono::seconds(right == CrateRight::Chips ? 5 : 1));
        }
    }
    return claims;
}

}  // namespace beambench::bench
