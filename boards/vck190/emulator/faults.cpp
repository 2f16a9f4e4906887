#include "boards/vck190/emulator/faults.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "beambench/errors.hpp"
#include "beambench/names.hpp"
#include "drivers/wire/number.hpp"
#include "drivers/wire/vck190.hpp"

namespace beambench::vck190 {
namespace {

struct Form {
    std::string_view name;
    std::uint64_t lastPlace;
    std::string_view usualDetail;
    unsigned lastDetail;
};

constexpr std::array<Form, 8> kForms{{{"stuck_tile", kColumns - 1, "", kRows - 1},
                                      {"hung_tile", kColumns - 1, "", kRows - 1},
                                      {"lose_point", UINT64_MAX, "0", 0},
                                      {"lose_result", UINT64_MAX, "0", 0},
                                      {"corrupt_point", UINT64_MAX, "14", kPointWords},
                                      {"corrupt_result", UINT64_MAX, "2", kReplyWords - 1},
                                      {"late_result", UINT64_MAX, "0", 0},
                                      {"reorder", 0, "", 0}}};

}  // namespace

Fault Fault::parse(std::string_view text) {
    if (sameName(text, "reorder")) {
        return {};
    }
    const std::size_t at = text.find('@');
    const auto* form = findNamed("fault of the VCK190", text.substr(0, at), kForms, &Form::name);
    if (form->name != "reorder" && at != std::string_view::npos) {
        const std::string_view rest = text.substr(at + 1);
        const std::size_t colon = rest.find(':');
        const auto where = wire::parseNumber<std::uint64_t>(rest.substr(0, colon));
        const auto detail = wire::parseNumber<unsigned>(colon == std::string_view::npos ? form->usualDetail
                                                                                        : rest.substr(colon + 1));
        if (where && detail && *where <= form->lastPlace && *detail <= form->lastDetail) {
            return {static_cast<Kind>(form - kForms.begin()), *where, *detail};
        }
    }
    throw InputError(std::string("'").append(text).append(
        "' is not a fault of the VCK190: write reorder, stuck_tile or hung_tile@COLUMN:ROW (up to 49:7), "
        "lose_point, lose_result or late_result@POINT, or corrupt_point or corrupt_result@POINT[:WORD]"));
}

}  // namespace beambench::vck190
