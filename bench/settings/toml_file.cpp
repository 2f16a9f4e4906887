#include "bench/settings/toml_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "beambench/errors.hpp"
#include "db/io/text_rows.hpp"

namespace beambench::bench {
namespace {

bool mayBeInKey(unsigned char c) {
    return std::isalnum(c) != 0 || c > 0x7F ||
           std::string_view(" \t_-.[").find(static_cast<char>(c)) != std::string_view::npos;
}

/// Those that start a line, without quotes. Returns the lines.
std::vector<std::string_view> lowerCaseKeys(std::string& text) {
    std::vector<std::string_view> lines;
    bool inLongText = false;
    for (std::size_t at = 0; at < text.size(); at += lines.back().size() + 1) {
        const std::string_view line =
            lines.emplace_back(std::string_view(text).substr(at, text.find('\n', at) - at));
        const std::string_view key(line.begin(), std::ranges::find_if_not(line, mayBeInKey));
        if (!inLongText && key.size() < line.size() && (line[key.size()] == '=' || line[key.size()] == ']')) {
            std::ranges::copy(db::lowerCase(key), &text[at]);
        }
        const std::string_view counted = inLongText || !db::isComment(line) ? line : "";
        for (std::size_t i = 0; i < counted.size(); ++i) {
            if (counted.substr(i, 3) == R"(""")" || counted.substr(i, 3) == "'''") {
                inLongText = !inLongText;
                i += 2;
            }
        }
    }
    return lines;
}

/// For a line that does not parse.
std::string_view adviceFor(std::string_view line) {
    std::vector<std::string> sides;
    if (db::splitCells(line.substr(0, line.find_first_of("#\r")), '=', sides) == 1) {
        const bool words = !sides[0].empty() && sides[0].find_first_of("[]{}") == std::string::npos;
        return words && line.find('"') == std::string_view::npos
                   ? "write key = value, and start a title or a comment with #. "
                   : "";
    }
    if (sides[1].find(',') != std::string::npos && db::parseDecimal(sides[1])) {
        return "write a number with a decimal point, and no comma. ";
    }
    const bool word = !sides[1].empty() && std::isalpha(static_cast<unsigned char>(sides[1][0])) != 0;
    return word && line.find('"') == std::string_view::npos
               ? "put text in quotes, and true and false in lower case. "
               : "";
}

}  // namespace

void requireShortLines(std::string_view text, std::string_view origin) {
    constexpr std::size_t kMaxLineBytes = 8192;
    for (std::size_t line = 1, at = 0; at < text.size(); ++line) {
        const std::size_t end = std::min(text.find('\n', at), text.size());
        if (end - at > kMaxLineBytes) {
            throw InputError(fmt::format("{}:{}: a line may have {} bytes", origin, line, kMaxLineBytes));
        }
        at = end + 1;
    }
}

toml::table readToml(const std::filesystem::path& file, std::int64_t version) {
    constexpr std::size_t kMaxFileBytes = std::size_t{1} << 20;
    std::string text = db::readText(file, kMaxFileBytes);
    if (text.find('\0') != std::string::npos) {
        throw InputError(file.string() + ": is not plain text: save it in UTF-8");
    }
    if (text.find('\n') == std::string::npos) {
        std::ranges::replace(text, '\r', '\n');
    }
    requireShortLines(text, file.string());
    const std::vector<std::string_view> lines = lowerCaseKeys(text);
    toml::table root;
    try {
        root = toml::parse(text);
    } catch (const toml::parse_error& error) {
        const std::size_t line = error.source().begin.line;
        throw InputError(fmt::format("{}:{}: {}{}", file.string(), line,
                                     adviceFor(line - 1 < lines.size() ? lines[line - 1] : ""),
                                     error.description()));
    }
    if (const toml::node* stated = root.get("version")) {
        if (const auto number = stated->value_or(std::int64_t{0}); number < 1 || number > version) {
            throw InputError(fmt::format("{}:{}: this beambench reads such files of version 1 to {}",
                                         file.string(), stated->source().begin.line, version));
        }
        root.erase("version");
    }
    return root;
}

}  // namespace beambench::bench
