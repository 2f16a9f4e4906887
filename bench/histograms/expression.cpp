#include "bench/histograms/expression.hpp"

#include <fmt/core.h>
#include <muParser.h>

#include <algorithm>
#include <mutex>

#include "beambench/names.hpp"
#include "drivers/wire/fc7.hpp"

namespace beambench::bench {
namespace {

/// Making and compiling a parser changes variables that all of muparser shares.
std::mutex& parserMutex() {
    static std::mutex mutex;
    return mutex;
}

/// inside(x, y, x1, y1, x2, y2, x3, y3, ...) is 1 if the point lies within the polygon with those corners. It
/// counts the sides that a ray from the point to the right crosses.
double liesInside(const double* arguments, int count) {
    const std::span all(arguments, static_cast<std::size_t>(count));
    if (all.size() < 8 || all.size() % 2 != 0) {
        throw mu::ParserError(mu::ecTOO_FEW_PARAMS, 0, "inside");
    }
    bool isInside = false;
    for (std::size_t to = 2, from = all.size() - 2; to < all.size(); from = to, to += 2) {
        if ((all[from + 1] > all[1]) != (all[to + 1] > all[1])) {
            const double along = (all[1] - all[from + 1]) / (all[to + 1] - all[from + 1]);
            isInside = isInside != (all[0] < all[from] + (along * (all[to] - all[from])));
        }
    }
    return isInside ? 1 : 0;
}

const char* entriesOf(Each each) {
    return std::array{"event", "peak", "hit", "cluster", "event"}.at(static_cast<std::size_t>(each));
}

/// A hit has the variables of a peak too.
bool belongsTo(const TermName& name, Each each) {
    return name.needs == each || (name.needs == Each::Peak && each == Each::Hit);
}

std::string causeOf(const mu::ParserError& error) {
    switch (error.GetCode()) {
        case mu::ecUNEXPECTED_EOF:
        case mu::ecEMPTY_EXPRESSION:
            return "the expression ends too early";
        case mu::ecUNEXPECTED_VAL:
        case mu::ecUNEXPECTED_VAR:
        case mu::ecUNEXPECTED_FUN:
            return "an operator such as * or && is missing before this";
        case mu::ecTOO_MANY_PARAMS:
        case mu::ecTOO_FEW_PARAMS:
            return fmt::format("the function {} has a wrong number of arguments", error.GetToken());
        case mu::ecMISSING_ELSE_CLAUSE:
        case mu::ecMISPLACED_COLON:
            return "a choice is written condition ? value : other";
        default:
            return "this cannot stand here";
    }
}

}  // namespace

Expression::Expression(std::string text, std::string origin) : text_(std::move(text)), origin_(std::move(origin)) {
    try {
        compile();
    } catch (const ExpressionError& error) {
        fail(error.place, error.what());
    } catch (const mu::ParserError& error) {
        // muparser may point at the blank before a word.
        const std::size_t at = parts_.formula.find_first_not_of(' ', static_cast<std::size_t>(error.GetPos()));
        fail(at < parts_.places.size() ? parts_.places[at] : text_.size(), causeOf(error));
    }
}

Expression::Expression(Expression&& other) noexcept = default;
Expression& Expression::operator=(Expression&& other) noexcept = default;
Expression::~Expression() = default;

void Expression::compile() {
    const std::scoped_lock lock(parserMutex());
    auto parser = std::make_unique<mu::Parser>();
    parser->DefineFun("floor", +[](double x) { return std::floor(x); });
    parser->DefineFun("mod", +[](double x, double y) { return std::fmod(x, y); });
    parser->DefineFun("inside", liesInside);
    std::vector<std::string> functions;
    for (const auto& [name, function] : parser->GetFunDef()) {
        if (name != "rnd") {  // with it, a live run and the stored one would differ
            functions.push_back(name);
        }
    }
    parts_ = translateExpression(text_, functions);
    if (parts_.formula == "v0 ") {
        return;
    }
    values_.resize(parts_.terms.size());
    for (std::size_t i = 0; i < values_.size(); ++i) {
        parser->DefineVar(fmt::format("v{}", i), &values_[i]);
    }
    // Its optimizer regroups sums and products, which would move a value that lies on a cut to its other side.
    parser->EnableOptimizer(false);
    parser->SetExpr(parts_.formula);
    parser->Eval();
    parser_ = std::move(parser);
}

void Expression::fail(std::size_t place, std::string_view cause) const {
    constexpr std::size_t kLongestQuote = 100;
    const auto startsCharacter = [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80; };
    std::string message =
        fmt::format("{}: '{}', at character {}: {}", origin_,
                    text_.size() <= kLongestQuote ? text_ : text_.substr(0, kLongestQuote) + "...",
                    std::ranges::count_if(std::string_view(text_).substr(0, place), startsCharacter) + 1, cause);
    std::ranges::replace(message, '\0', '?');
    throw InputError(message);
}

Each Expression::needs() const {
    Each each = Each::Event;
    for (const Term& term : parts_.terms) {
        each = std::max(each, term.name.needs);
    }
    return each;
}

void Expression::require(Each each) const {
    for (const Term& term : parts_.terms) {
        const auto suits = [&](const TermName& own) { return own.name == term.name.name && belongsTo(own, each); };
        if (term.name.needs == Each::Event || std::ranges::any_of(variables(), suits)) {
            continue;
        }
        std::vector<std::string> usable;
        for (const TermName& own : variables()) {
            if (belongsTo(own, each) || own.needs == Each::Event) {
                usable.emplace_back(own.name);
            }
        }
        for (const TermName& own : channelFunctions()) {
            usable.push_back(fmt::format("{}(0)", own.name));
        }
        const auto distance = [&](const std::string& name) {
            return name.starts_with(term.name.name) ? 0 : editDistance(term.name.name, name);
        };
        fail(term.place, fmt::format("{} belongs to a {}, but there is an entry for each {}; the nearest is {}",
                                     term.name.name, entriesOf(term.name.needs), entriesOf(each),
                                     std::ranges::min(usable, {}, distance)));
    }
}

void Expression::bind(const DataChannels& channels) {
    for (Term& term : parts_.terms) {
        try {
            term.bind(channels);
        } catch (const InputError& error) {
            fail(term.place, error.what());
        }
    }
}

std::string Expression::unitIn(const DataChannels& channels, std::span<const DataChannel> own) const {
    const std::string unit =
        parts_.keepsUnit && !parts_.terms.empty() ? parts_.terms.front().unitIn(channels, own) : "";
    const auto hasIt = [&](const Term& term) { return term.unitIn(channels, own) == unit; };
    return std::ranges::all_of(parts_.terms, hasIt) ? unit : "";
}

double Expression::stepIn(const DataChannels& channels, std::span<const DataChannel> own) const {
    using enum Quantity;
    if (parser_) {
        return 0;
    }
    const Term& term = parts_.terms.front();
    const Quantity quantity = term.name.quantity;
    own = term.channel ? std::span(channels).subspan(term.index, 1) : own;
    if (quantity == Drift || (quantity == Width && own.front().records == Records::StrawHits)) {
        return wire::fc7::kStepNs;
    }
    if (quantity != Height) {
        return 0;
    }
    const auto isAlike = [&](const DataChannel& other) {
        return other.step == own.front().step && !other.isFiltered;
    };
    return std::ranges::all_of(own, isAlike) ? own.front().step : 0;
}

std::optional<double> Expression::valueFor(Entry& entry) {
    if (!parser_) {
        const double value = entry.valueOf(parts_.terms.front());
        return std::isnan(value) ? std::nullopt : std::optional(value);
    }
    for (std::size_t i = 0; i < values_.size(); ++i) {
        values_[i] = entry.valueOf(parts_.terms[i]);
        if (std::isnan(values_[i])) {
            return std::nullopt;
        }
    }
    try {
        return parser_->Eval();
    } catch (const mu::ParserError&) {
        return NAN;  // inside() has too few corners, in a branch that compile() did not take
    }
}

}  // namespace beambench::bench
