#include "bench/workloads/registry/speed.hpp"

#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::bench {

std::string SpeedRequest::text(std::string_view option) const {
    const auto found = options.find(option);
    return found == options.end() ? "" : found->second;
}

std::optional<std::uint64_t> SpeedRequest::count(std::string_view option, std::uint64_t most) const {
    if (!has(option)) {
        return std::nullopt;
    }
    const std::uint64_t number = wire::parseNumber<std::uint64_t>(text(option)).value_or(0);
    if (number == 0 || number > most) {
        throw InputError(fmt::format("{}: '{}' is not a whole number from 1 to {}", option, text(option), most));
    }
    return number;
}

}  // namespace beambench::bench
