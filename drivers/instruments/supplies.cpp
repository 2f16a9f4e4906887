#include "drivers/instruments/supplies.hpp"

#include <fmt/core.h>

#include <regex>

#include "beambench/errors.hpp"
#include "drivers/instruments/caen_supply.hpp"
#include "drivers/instruments/scpi_supply.hpp"

namespace beambench::instruments {
namespace {

struct CaenAddress {
    unsigned board = 0;
    unsigned channel = 0;
    std::string link;
};

std::optional<CaenAddress> caenAddressIn(const std::string& address) {
    if (!address.starts_with("caen:")) {
        return std::nullopt;
    }
    static const std::regex kStart(R"(^caen:([0-2]?\d|3[01]):([0-7]):)");
    std::smatch parts;
    if (!std::regex_search(address, parts, kStart)) {
        throw InputError(
            fmt::format("'{}' is not the address of a CAEN supply's channel: write caen:BOARD:CHANNEL: in front "
                        "of the connection, as in caen:0:2:serial:/dev/ttyUSB0",
                        address));
    }
    return CaenAddress{static_cast<unsigned>(std::stoul(parts.str(1))),
                       static_cast<unsigned>(std::stoul(parts.str(2))), parts.suffix()};
}

}  // namespace

std::unique_ptr<Supply> openSupply(const std::string& address, std::chrono::milliseconds timeout) {
    if (const std::optional<CaenAddress> caen = caenAddressIn(address)) {
        return std::make_unique<CaenSupply>(caen->link, caen->board, caen->channel, timeout);
    }
    return std::make_unique<ScpiSupply>(address, timeout);
}

std::string canonicalSupplyName(const std::string& address) {
    if (const std::optional<CaenAddress> caen = caenAddressIn(address)) {
        return fmt::format("caen:{}:{}:{}", caen->board, caen->channel,
                           canonicalName(parseAddress(caen->link, CaenSupply::kUsualPort)));
    }
    return canonicalName(parseAddress(address));
}

}  // namespace beambench::instruments
