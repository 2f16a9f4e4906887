#include "db/events/slha_card.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <sstream>

#include "drivers/wire/number.hpp"

namespace beambench::db {
namespace {

/// In an LHE file, the first and last lines of the card may also hold its XML tags.
std::string withoutTags(std::string_view line) {
    line = line.substr(0, line.find("</"));
    const std::size_t tag = line.find_last_of(">[", line.find("]]>") - 1);
    return std::string(tag == std::string_view::npos ? line : line.substr(tag + 1));
}

}  // namespace

std::size_t SlhaCard::takeLine(std::string_view text) {
    std::string line(text.begin(), std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
    std::ranges::transform(line, line.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
    std::istringstream stream(withoutTags(std::string_view(line).substr(0, line.find('#'))));
    std::array<std::string, 3> words;
    stream >> words[0] >> words[1] >> words[2];
    if (words[0] == "block" || words[0] == "decay") {
        block_ = words[0] == "block" ? words[1] : "";
    }
    if (words[0] == "decay" && words[1] == "6") {
        model_.topWidth = parseLheNumber(words[2]);
    } else if (block_ == "mass" && words[0] == "6") {
        model_.topMass = parseLheNumber(words[1]);
    } else if (block_ == "sminputs" && words[0] == "3") {
        model_.alphaS = parseLheNumber(words[1]);
    }
    if (line.find("</") != std::string::npos) {
        block_.clear();
    }
    const bool endsHeader =
        line.find("</init>") != std::string::npos || line.find("</event>") != std::string::npos;
    return endsHeader ? 0 : std::min(line.size() + 1, text.size());
}

std::optional<double> parseLheNumber(std::string_view word) {
    word.remove_prefix(word.starts_with('+') ? 1 : 0);
    if (const std::optional<double> value = wire::parseNumber<double>(word)) {
        return value;
    }
    std::string fortran(word);
    std::ranges::replace_if(fortran, [](char c) { return c == 'D' || c == 'd'; }, 'e');
    return wire::parseNumber<double>(fortran);
}

}  // namespace beambench::db
