#include "db/waveforms/scope_heading.hpp"

#include <algorithm>
#include <array>

#include "db/io/text_rows.hpp"

namespace beambench::db {
namespace {

/// Splits a heading into words in lower case: "time_ns" and "TimeNs" give time and ns, and CH1V gives ch and v.
std::vector<std::string> wordsOf(std::string_view text) {
    constexpr std::string_view kBetween = " \t()[]_/-.,:#0123456789";
    constexpr std::size_t kLongestHeading = 200;
    text = text.substr(0, kLongestHeading);
    std::vector<std::string> words;
    for (std::size_t at = 0; (at = text.find_first_not_of(kBetween, at)) != std::string_view::npos;) {
        const std::string word = lowerCase(text.substr(at, text.find_first_of(kBetween, at) - at));
        at += word.size();
        constexpr std::array<std::string_view, 9> kStarts{"time",    "event",   "evt", "sample", "segment",
                                                          "trigger", "channel", "row", "record"};
        const auto* const start = std::ranges::find_if(kStarts, [&](std::string_view known) {
            return word.starts_with(known) && word.size() > known.size() + 1;
        });
        if (start != kStarts.end()) {
            words.emplace_back(*start);
        }
        words.push_back(word.substr(start != kStarts.end() ? start->size() : 0));
    }
    return words;
}

}  // namespace

ScopeHeading::ScopeHeading(std::string_view name, std::string_view below) : name_(name) {
    const NameAndUnit parts = splitUnit(name);
    words_ = wordsOf(std::string(name).append(" ").append(below));
    for (const std::string_view written : {below, std::string_view(parts.unit)}) {
        unit_ = unit_ ? unit_ : parseUnit(written);
        strangeUnit_ = written.find_first_not_of("- ()") != std::string_view::npos ? written : strangeUnit_;
    }
    // Outside brackets, a lone A is a channel's letter and not amperes, and "second" in a channel's name is not a
    // unit.
    const std::vector<std::string> words = wordsOf(parts.name);
    for (auto word = words.rbegin(); word != words.rend() && !unit_ && strangeUnit_.empty(); ++word) {
        const std::optional<WrittenUnit> unit = parseUnit(*word);
        const bool isLetter = word->size() == 1 && *word != "v" && (*word != "s" || !namesTime());
        if (unit && unit->base != "m" && !isLetter && (unit->base != "s" || namesTime() || !namesSignal())) {
            const bool hasPrefix = word + 1 != words.rend() && word->size() > 2;
            unit_ = hasPrefix ? parseUnit(*(word + 1) + *word).value_or(*unit) : *unit;
        }
    }
    if (!unit_ && strangeUnit_.empty() && words.size() > 1 && namesTime() && !namesChannel() && !has({"axis"})) {
        const std::string& last = words.back();
        strangeUnit_ = last == "time" || last == "stamp" || last == "rel" || last == "relative" ? "" : last;
    }
    if (unit_) {
        strangeUnit_.clear();
    }
}

bool ScopeHeading::has(std::initializer_list<std::string_view> words) const {
    return std::ranges::find_first_of(words_, words) != words_.end();
}

bool ScopeHeading::isOnly(std::initializer_list<std::string_view> words) const {
    return std::ranges::all_of(words_,
                               [&](const std::string& word) { return std::ranges::count(words, word) > 0; });
}

bool ScopeHeading::namesTime() const {
    return unit_ ? unit_->base == "s" : has({"time", "times", "t", "axis", "zeit", "temps", "tempo", "tiempo"});
}

bool ScopeHeading::namesChannel() const {
    return has({"ch", "chan", "channel", "kanal"});
}

bool ScopeHeading::namesSignal() const {
    if (unit_) {
        return unit_->base != "s";
    }
    return !namesTime() && (namesChannel() || has({"adc", "ampl", "amplitude", "signal", "voltage", "value",
                                                   "counts", "math", "ref"}));
}

bool ScopeHeading::namesRowNumber() const {
    return has({"sequence", "index", "idx", "sample", "samples", "row", "point", "bin", "tick", "ticks",
                "unnamed"}) ||
           isOnly({"i", "n", "no", "nr", "num", "number"});
}

bool ScopeHeading::namesEvent() const {
    return !namesTime() && !namesSignal() &&
           (has({"event", "events", "evt", "ev", "segment", "seg", "frame", "fill", "shot", "acquisition", "acq",
                 "sweep", "capture"}) ||
            (has({"trigger", "trig", "waveform", "wf", "wfm", "trace", "record", "pulse"}) &&
             has({"id", "no", "nr", "n", "num", "number", "index", "idx"})));
}

bool ScopeHeading::mayNameLabel() const {
    return has({"run", "subrun", "spill", "entry", "id", "stamp", "timetag", "date"});
}

bool ScopeHeading::mayNameChannelNumber() const {
    return has({"ch", "chan", "channel", "board"}) && name_.find_first_of("0123456789") == std::string::npos &&
           isOnly({"ch", "chan", "channel", "board", "id", "no", "nr", "num", "number", "name", "index"});
}

}  // namespace beambench::db
