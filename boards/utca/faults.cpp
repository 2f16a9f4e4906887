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

constexpr std::array<Form, 14> kForms{{{"bad_crc", 1, 1, 12},
                                       {"missing_board", 1, 1, 12},
                                       {"bad_checksum", 1, 1, 12},
                                       {"wrong_trigger", 1, 1, 12},
                                       {"skip_trigger", 0, 0, 0},
                                       {"garbage", 1001, 1, 1e8},
                                       {"stall", 3, 0, 1e6},
                                       {"drop_link", 0, 0, 0},
                                       {"no_ttc", 0, 0, 0},
                                       {"no_fibre", 0, 0, 0},
                                       {"unlocked", 1, 1, 12},
                                       {"latched_error", 1, 1, 12},
                                       {"link_down", 0, 0, 0},
                                       {"early_triggers", 0, 0, 0}}};

std::optional<Fault> readFault(std::string_view text, bool needsFill) {
    const std::size_t colon = text.find(':');
    const std::string_view start = text.substr(0, colon);
    const std::size_t at = start.find('@');
    const auto* form = findNamed("fault", start.substr(0, at), kForms, &Form::name);
    const auto fill = at == std::string_view::npos ? 0 : wire::parseNumber<std::uint64_t>(start.substr(at + 1));
    const auto argument =
        colon == std::string_view::npos ? form->usual : wire::parseNumber<double>(text.substr(colon + 1));
    if (!fill || !argument || !(*argument >= form->least && *argument <= form->most)) {
        return std::nullopt;
    }
    const Fault fault{static_cast<Fault::Kind>(form - kForms.begin()), *fill, *argument};
    const bool hasFill = at != std::string_view::npos;
    return (needsFill ? hasFill || fault.lasts() : !hasFill) ? std::optional(fault) : std::nullopt;
}

Fault requireFault(std::string_view text, bool needsFill) {
    if (const std::optional<Fault> fault = readFault(text, needsFill)) {
        return *fault;
    }
    throw InputError(
        fmt::format("'{0}' is not a fault: write bad_crc, missing_board, bad_checksum or wrong_trigger{1}[:SLOT], "
                    "skip_trigger{1}, drop_link{1}, garbage{1}[:BYTES], stall{1}[:SECONDS], unlocked[:SLOT], "
                    "latched_error[:SLOT], no_ttc, no_fibre, link_down or early_triggers",
                    text, needsFill ? "@FILL" : ""));
}

}  // namespace

Fault Fault::parse(std::string_view text) {
    return requireFault(text, true);
}

Fault Fault::parseWithoutFill(std::string_view text) {
    return requireFault(text, false);
}

std::optional<double> findFault(std::span<const Fault> faults, Fault::Kind kind) {
    const auto found = std::ranges::find(faults, kind, &Fault::kind);
    return found == faults.end() ? std::nullopt : std::optional(found->argument);
}

bool hasFault(std::span<const Fault> faults, Fault::Kind kind, unsigned slot) {
    return std::ranges::any_of(faults, [&](const Fault& f) { return f.kind == kind && f.argument == slot; });
}

}  // namespace beambench::emulator
