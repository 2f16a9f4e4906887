#include "boards/utca/faults.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "beambench/errors.hpp"
#include "beambench/names.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::emulator {
namespace {

struct Form {
    std::string_view name;
    double usual;
    double least;
    double most;
};

constexpr std::array<Form, 8> kForms{{{"bad_crc", 1, 1, 12},
                                      {"missing_board", 1, 1, 12},
                                      {"bad_checksum", 1, 1, 12},
                                      {"wrong_trigger", 1, 1, 12},
                                      {"skip_trigger", 0, 0, 0},
                                      {"garbage", 1001, 1, 1e8},
                                      {"stall", 3, 0, 1e6},
                                      {"drop_link", 0, 0, 0}}};

}  // namespace

Fault Fault::parse(std::string_view text) {
    const std::size_t at = text.find('@');
    const auto* form = findNamed("fault", text.substr(0, at), kForms, &Form::name);
    if (at != std::string_view::npos) {
        const std::string_view rest = text.substr(at + 1);
        const std::size_t colon = rest.find(':');
        const auto fill = wire::parseNumber<std::uint64_t>(rest.substr(0, colon));
        const auto argument =
            colon == std::string_view::npos ? form->usual : wire::parseNumber<double>(rest.substr(colon + 1));
        if (fill && argument && *argument >= form->least && *argument <= form->most) {
            return {static_cast<Kind>(form - kForms.begin()), *fill, *argument};
        }
    }
    throw InputError(
        fmt::format("'{}' is not a fault: write bad_crc, missing_board, bad_checksum or wrong_trigger "
                    "@FILL[:SLOT], skip_trigger@FILL, drop_link@FILL, garbage@FILL[:BYTES] or "
                    "stall@FILL[:SECONDS]",
                    text));
}

std::optional<double> findFault(std::span<const Fault> faults, Fault::Kind kind) {
    const auto found = std::ranges::find(faults, kind, &Fault::kind);
    return found == faults.end() ? std::nullopt : std::optional(found->argument);
}

bool hasFault(std::span<const Fault> faults, Fault::Kind kind, unsigned slot) {
    return std::ranges::any_of(faults, [&](const Fault& f) { return f.kind == kind && f.argument == slot; });
}

}  // namespace beambench::emulator
