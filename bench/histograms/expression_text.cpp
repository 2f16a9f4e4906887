#include "bench/histograms/expression_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "beambench/names.hpp"
#include "db/io/text_rows.hpp"

namespace beambench::bench {
namespace {

constexpr std::string_view kNameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
constexpr std::string_view kBlanks = " \t\r\n";

class Translator {
public:
    Translator(std::string_view text, const std::vector<std::string>& functions)
        : text_(text), functions_(functions) {}

    ExpressionText translate() {
        while (skipBlanks()) {
            start_ = at_;
            const char first = text_[at_];
            if ((first >= '0' && first <= '9') || first == '.') {
                readNumber();
            } else if (kNameCharacters.find(first) != std::string_view::npos) {
                readName();
            } else {
                readSign();
            }
        }
        if (levels_.size() > 1) {
            throw ExpressionError(levels_.back().opensAt, "this bracket is never closed");
        }
        return result_;
    }

private:
    /// What stands between two brackets, or outside all.
    struct Level {
        std::size_t opensAt = 0;
        bool takesCommas = false;
        bool hasComparison = false;
    };

    [[noreturn]] void fail(const std::string& cause) const { throw ExpressionError(start_, cause); }

    /// Returns whether there is more text.
    bool skipBlanks() {
        at_ = std::min(text_.find_first_not_of(kBlanks, at_), text_.size());
        return at_ < text_.size();
    }

    bool take(std::string_view word) {
        const bool isNext = text_.substr(at_).starts_with(word);
        at_ += isNext ? word.size() : 0;
        return isNext;
    }

    std::string_view takeAll(std::string_view characters) {
        const std::size_t from =
            std::exchange(at_, std::min(text_.find_first_not_of(characters, at_), text_.size()));
        return text_.substr(from, at_ - from);
    }

    void emit(std::string_view part) {
        result_.formula.append(part).append(" ");
        result_.places.resize(result_.formula.size(), start_);
    }

    void readNumber() {
        takeAll("0123456789.");
        if (take("e") || take("E")) {
            std::ignore = take("-") || take("+");
            takeAll("0123456789");
        }
        if (!takeAll(kNameCharacters).empty()) {
            fail("a number takes no unit, and a product needs a *");
        }
        emit(text_.substr(start_, at_ - start_));
    }

    void readName() {
        const std::string name = db::lowerCase(takeAll(kNameCharacters));
        if (name == "and" || name == "or") {
            separate(name == "and" ? "&&" : "||");
        } else if (name == "not") {
            fail("there is no 'not': write the opposite comparison, or compare with 0");
        } else if (skipBlanks() && take("(")) {
            readCall(name);
        } else if (name == "pi") {
            emit("3.141592653589793");
        } else {
            const auto isCalled = [&](const TermName& own) { return own.name == name; };
            if (std::ranges::any_of(channelFunctions(), isCalled) && std::ranges::none_of(variables(), isCalled)) {
                fail(fmt::format("{0} needs a channel, as in {0}(0)", name));
            }
            addTerm({.name = *find("variable", name, variables(), {})});
        }
    }

    void readCall(const std::string& name) {
        if (std::ranges::count(functions_, name) != 0) {
            result_.keepsUnit =
                result_.keepsUnit && (name == "abs" || name == "min" || name == "max" || name == "avg");
            open(name + "(", true);
            return;
        }
        Term term{.name = *find("function", name, channelFunctions(), functions_)};
        skipBlanks();
        term.isQuoted = take("\"") || take("'");
        const std::size_t end = text_.find(term.isQuoted ? text_[at_ - 1] : ')', at_);
        std::string_view channel = text_.substr(at_, end - at_);
        at_ = end == std::string_view::npos ? text_.size() : end + (term.isQuoted ? 1 : 0);
        channel = term.isQuoted ? channel : channel.substr(0, channel.find_last_not_of(kBlanks) + 1);
        if (!skipBlanks() || !take(")") || channel.empty()) {
            fail(fmt::format("{0} takes one channel and a closing bracket, as in {0}(3) or {0}(\"label\")", name));
        }
        term.channel = channel;
        addTerm(std::move(term));
    }

    [[nodiscard]] const TermName* find(std::string_view what, const std::string& name,
                                       std::span<const TermName> known, std::vector<std::string> others) const {
        if (const auto found = std::ranges::find(known, name, &TermName::name); found != known.end()) {
            return &*found;
        }
        for (const TermName& own : known) {
            if (std::ranges::count(others, own.name) == 0) {
                others.emplace_back(own.name);
            }
        }
        fail(describeUnknownName(what, name, others));
    }

    void addTerm(Term term) {
        term.place = start_;
        emit(fmt::format("v{}", result_.terms.size()));
        result_.terms.push_back(std::move(term));
    }

    void open(std::string_view part, bool takesCommas) {
        if (levels_.size() > ExpressionText::kDeepest) {
            fail(fmt::format("brackets may be {} deep at most", ExpressionText::kDeepest));
        }
        levels_.push_back({at_ - 1, takesCommas});
        emit(part);
    }

    /// Adds a sign after which a new comparison may come.
    void separate(std::string_view sign) {
        levels_.back().hasComparison = false;
        result_.keepsUnit = result_.keepsUnit && sign == ",";
        emit(sign);
    }

    bool readComparison() {
        for (const std::string_view sign : {"<=", ">=", "==", "!=", "<", ">"}) {
            if (take(sign)) {
                if (std::exchange(levels_.back().hasComparison, true)) {
                    fail("comparisons cannot be chained: write a < b && b < c");
                }
                result_.keepsUnit = false;
                emit(sign);
                return true;
            }
        }
        return false;
    }

    bool readArithmetic() {
        using Spelling = std::pair<std::string_view, std::string_view>;
        // The last has the typographic minus, which comes with text that was copied from a document.
        for (const auto& [written, sign] :
             {Spelling{"**", "^"}, {"^", "^"}, {"*", "*"}, {"/", "/"}, {"+", "+"}, {"-", "-"}, {"−", "-"}}) {
            if (take(written)) {
                result_.keepsUnit = result_.keepsUnit && (sign == "+" || sign == "-");
                emit(sign);
                return true;
            }
        }
        return false;
    }

    void readSign() {
        if (readComparison() || readArithmetic()) {
            return;
        }
        if (take("&&") || take("||") || take("?") || take(":") || (levels_.back().takesCommas && take(","))) {
            separate(text_.substr(start_, at_ - start_));
        } else if (take("(")) {
            open("(", false);
        } else if (levels_.size() > 1 && take(")")) {
            levels_.pop_back();
            emit(")");
        } else {
            fail(adviceFor(text_[at_]));
        }
    }

    static std::string adviceFor(char sign) {
        constexpr std::array<std::pair<char, const char*>, 7> kAdvice{
            {{'=', "write == to compare"},
             {'&', "write && for 'and'"},
             {'|', "write || for 'or'"},
             {'!', "there is no !: write the opposite comparison, or compare with 0"},
             {',', "a comma has no meaning here: write a number with a decimal point"},
             {')', "this bracket was never opened"},
             {'[', "a channel stands in round brackets, as in height(0)"}}};
        const auto* found = std::ranges::find(kAdvice, sign, &std::pair<char, const char*>::first);
        return found != kAdvice.end() ? found->second : "this character has no meaning in an expression";
    }

    std::string_view text_;
    const std::vector<std::string>& functions_;
    std::size_t at_ = 0;
    std::size_t start_ = 0;  ///< of the word that is being read
    std::vector<Level> levels_{Level()};
    ExpressionText result_;
};

}  // namespace

ExpressionText translateExpression(std::string_view text, const std::vector<std::string>& functions) {
    if (text.size() > ExpressionText::kLongest) {
        throw ExpressionError(ExpressionText::kLongest, fmt::format("an expression may have {} characters at most",
                                                                    ExpressionText::kLongest));
    }
    return Translator(text, functions).translate();
}

}  // namespace beambench::bench
