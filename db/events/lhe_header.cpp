// The model's parameters in an LHE file's header, which has them in the form of the SUSY Les Houches Accord
// (SLHA).

#include <algorithm>
#include <cmath>
#include <sstream>

#include "db/events/event_file.hpp"
#include "db/io/text_rows.hpp"
#include "db/io/text_stream.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {
namespace {

class SlhaCard {
public:
    /// Takes one line of the header, in lower case. Returns false once the header has ended.
    bool take(std::string_view line) {
        std::istringstream text(withoutTags(line.substr(0, line.find('#'))));
        std::array<std::string, 3> words;
        text >> words[0] >> words[1] >> words[2];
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
        if (line.find("</") != std::string_view::npos) {
            block_.clear();
        }
        return line.find("</init>") == std::string_view::npos && line.find("</event>") == std::string_view::npos;
    }

    [[nodiscard]] const LheModel& model() const { return model_; }

private:
    /// The first and last lines of the parameter card may also hold its XML tags.
    static std::string withoutTags(std::string_view line) {
        line = line.substr(0, line.find("</"));
        const std::size_t tag = line.find_last_of(">[", line.find("]]>") - 1);
        return std::string(tag == std::string_view::npos ? line : line.substr(tag + 1));
    }

    LheModel model_;
    std::string block_;
};

}  // namespace

std::optional<double> parseLheNumber(std::string_view word) {
    word.remove_prefix(word.starts_with('+') ? 1 : 0);
    if (const std::optional<double> value = wire::parseNumber<double>(word)) {
        return value;
    }
    std::string fortran(word);
    std::ranges::replace_if(fortran, [](char c) { return c == 'D' || c == 'd'; }, 'e');
    return wire::parseNumber<double>(fortran);
}

LheModel readLheHeader(const std::filesystem::path& path) {
    TextStream text(path);
    SlhaCard card;
    for (std::string_view rest = text.ahead(); !rest.empty(); rest = text.ahead()) {
        const std::string_view line(rest.begin(),
                                    std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }));
        if (!card.take(lowerCase(line))) {
            break;
        }
        text.skip(std::min(line.size() + 1, rest.size()));
    }
    return card.model();
}

}  // namespace beambench::db
