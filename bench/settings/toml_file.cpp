#include "bench/settings/toml_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "beambench/errors.hpp"
#include "db/io/text_decoder.hpp"
#include "db/io/text_rows.hpp"

namespace beambench::bench {
namespace {

bool mayBeInKey(unsigned char c) {
    return std::isalnum(c) != 0 || c > 0x7F ||
           std::string_view(" \t_-.[").find(static_cast<char>(c)) != std::string_view::npos;
}

/// Puts the keys that start a line, and have no quotes, into lower case. Returns the lines.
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

/// Advice for a line that does not parse.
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

void requireShortLines(std::string_view text, std::string_view origin) {
    constexpr std::size_t kMaxLineBytes = 8192;
    for (std::size_t line = 1, at = 0; at < text.size(); ++line) {
        const std::size_t end = std::min(text.find('\n', at), text.size());
        if (end - at > kMaxLineBytes) {
            throw InputError(fmt::format("{}:{}: a line may have {} bytes at most", origin, line, kMaxLineBytes));
        }
        at = end + 1;
    }
}

/// The place of the last character of the comment or string that starts at `at`.
std::size_t endOfCommentOrString(std::string_view text, std::size_t at) {
    const char mark = text[at];
    const std::string triple(3, mark);
    const bool isLong = mark != '#' && text.substr(at, 3) == triple;
    for (at += isLong ? 3 : 1; at < text.size(); ++at) {
        if (isLong && text.substr(at, 3) == triple) {
            return std::min(text.find_first_not_of(mark, at), text.size()) - 1;
        }
        if (!isLong && (text[at] == '\n' || (mark != '#' && text[at] == mark))) {
            return text[at] == '\n' ? at - 1 : at;
        }
        at += mark == '"' && text[at] == '\\' ? 1U : 0U;
    }
    return text.size();
}

/// Each bracket, each brace and each dot of a key is a level.
void requireFewLevels(std::string_view text, std::string_view origin) {
    constexpr std::size_t kMaxLevels = 256;
    std::vector<std::size_t> starts{0};  // the level within the last [table], and within each open bracket
    std::size_t level = 0;
    bool inValue = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        const bool isOutermost = starts.size() == 1;
        if (c == '#' || c == '"' || c == '\'') {
            at = endOfCommentOrString(text, at);
        } else if (isOutermost && !inValue && (c == '[' || c == ']')) {
            starts[0] = level = c == '[' ? 1 : level;
        } else if (c == '[' || c == '{') {
            starts.push_back(++level);
        } else if (!isOutermost && (c == ']' || c == '}')) {
            starts.pop_back();
        } else if (c == ',' || c == '\n') {
            level = starts.back();
            inValue = !isOutermost;
        } else {
            level += c == '.' ? 1U : 0U;
            inValue = inValue || c == '=';
        }
        if (level > kMaxLevels) {
            throw InputError(fmt::format("{}:{}: tables, lists and dotted keys may be nested {} levels deep",
                                         origin, 1 + std::ranges::count(text.substr(0, at), '\n'), kMaxLevels));
        }
    }
}

}  // namespace

void requireTomlLimits(std::string_view text, std::string_view origin) {
    requireShortLines(text, origin);
    requireFewLevels(text, origin);
}

toml::table readToml(const std::filesystem::path& file, std::int64_t version) {
    constexpr std::size_t kMaxFileBytes = std::size_t{1} << 20;
    std::string text = db::decodeText(db::readText(file, kMaxFileBytes));
    if (text.find('\0') != std::string::npos) {
        throw InputError(file.string() + ": is not plain text: save it in UTF-8");
    }
    if (text.find('\n') == std::string::npos) {
        std::ranges::replace(text, '\r', '\n');
    }
    requireTomlLimits(text, file.string());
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

std::vector<std::pair<std::string, const toml::node*>> settingsIn(const toml::table& root) {
    constexpr int kDeepest = 2;  // as in [channel.3]
    std::vector<std::pair<std::string, const toml::node*>> found;
    std::vector<std::pair<std::string, const toml::table*>> tables{{"", &root}};
    for (std::size_t next = 0; next < tables.size();) {
        const auto [start, table] = tables[next++];
        for (const auto& [name, node] : *table) {
            const std::string key = start + std::string(name.str());
            if (node.is_table() && std::ranges::count(start, '.') < kDeepest) {
                tables.emplace_back(key + '.', node.as_table());
            } else {
                found.emplace_back(key, &node);
            }
        }
    }
    return found;
}

}  // namespace beambench::bench
