#include "bench/histograms/filler.hpp"

#include <fmt/core.h>

#include <bit>

namespace beambench::bench {
namespace {

/// Larger values would overflow when they are squared for the rms.
constexpr double kLargestValue = 1e100;

std::string axisOf(const Expression& expression, const std::string& unit) {
    return unit.empty() ? expression.text() : fmt::format("{} ({})", expression.text(), unit);
}

std::string titleOf(const Definition& definition) {
    if (!definition.title.empty()) {
        return definition.title;
    }
    return (definition.y ? definition.y->text() + " against " : "") + definition.x.text() +
           (definition.cut ? ", where " + definition.cut->text() : "") + (definition.gate ? ", gated" : "");
}

}  // namespace

fitting::Spectrum spectrumOf(const Histogram& histogram) {
    return {histogram.low,
            (histogram.high - histogram.low) / static_cast<double>(histogram.bins()),
            {histogram.counts.begin(), histogram.counts.end()}};
}

Histogram fitted(Counted counted) {
    Histogram& histogram = counted.histogram;
    if (!counted.shape) {
        return std::move(histogram);
    }
    HistogramFit fit{.shape = std::string(fitting::kShapeNames.at(static_cast<std::size_t>(*counted.shape)))};
    try {
        const fitting::SpectrumFit found =
            fitting::fitSpectrum(spectrumOf(histogram), *counted.shape, counted.range);
        for (const fitting::FittedValue& own : found.values) {
            fit.values.push_back(
                {std::string(own.name), own.measured.value, own.measured.error, own.hasUnit ? counted.unit : ""});
        }
        fit.chi2 = found.goodness.chi2;
        fit.ndf = found.goodness.ndf;
        fit.pValue = found.goodness.pValue;
        fit.firstBin = static_cast<std::uint32_t>(found.firstBin);
        fit.expected = found.expected;
    } catch (const fitting::FitError& error) {
        fit.failure = error.what();
    }
    histogram.fit = std::move(fit);
    return std::move(histogram);
}

Filler::Filler(std::vector<Definition> definitions, DataChannels channels, Limits limits)
    : entry_(std::move(channels)) {
    if (entry_.channels().empty()) {
        throw InputError("the data have no channels");
    }
    const auto countOf = [&](const Definition& own) { return own.perChannel ? entry_.channels().size() : 1; };
    std::uint64_t bins = 0;
    for (const Definition& definition : definitions) {
        bins += definition.bins() * countOf(definition);
    }
    if (limits == Limits::Apply && bins > kMostBinsInAll) {
        throw InputError(
            fmt::format("the histograms would have {} bins in all, and the limit is {}", bins, kMostBinsInAll));
    }
    for (Definition& definition : definitions) {
        Booked& own = booked_.emplace_back(Booked{std::move(definition)});
        bind(own.definition);
        for (std::size_t index = 0; index < countOf(own.definition); ++index) {
            own.filled.push_back(begin(own.definition, index));
        }
    }
}

void Filler::bind(Definition& definition) const {
    const auto hasHits = [](const DataChannel& own) { return own.records != Records::Waveforms; };
    if (definition.each == Each::Hit && std::ranges::none_of(channels(), hasHits)) {
        throw InputError(
            fmt::format("{} counts hits, but these data have waveforms: count their peaks", definition.name));
    }
    definition.x.bind(channels());
    for (std::optional<Expression>* more : {&definition.y, &definition.cut, &definition.gate}) {
        if (*more) {
            (*more)->bind(channels());
        }
    }
}

std::span<const DataChannel> Filler::channelsOf(const Definition& definition, std::size_t index) const {
    return definition.perChannel ? std::span(channels()).subspan(index, 1) : channels();
}

Filler::Filled Filler::begin(const Definition& definition, std::size_t index) const {
    constexpr std::size_t kFineBinsOfAllChannels = std::size_t{1} << 18;
    const std::span<const DataChannel> own = channelsOf(definition, index);
    const std::size_t fineBins = std::clamp<std::size_t>(
        std::bit_floor(kFineBinsOfAllChannels / (definition.perChannel ? channels().size() : 1)), 1024, 32768);
    Binning x = definition.xBins;
    x.step = definition.x.stepIn(channels(), own);
    std::optional<Binning> y;
    if (definition.y) {
        y = Binning{definition.yBins.bins, definition.yBins.range, definition.y->stepIn(channels(), own)};
    }
    return {Tally(x, y, static_cast<std::uint32_t>(fineBins)), definition.x.unitIn(channels(), own),
            definition.y ? definition.y->unitIn(channels(), own) : ""};
}

void Filler::rebind(DataChannels channels) {
    const DataChannels before = entry_.channels();
    const auto isSame = [](const DataChannel& a, const DataChannel& b) {
        return a.crate == b.crate && a.number == b.number;
    };
    for (const DataChannel& own : channels) {
        const auto old =
            std::ranges::find_if(before, [&](const DataChannel& other) { return isSame(own, other); });
        if (old != before.end() && old->records != own.records) {
            throw InputError("it has another kind of data than the run before it, so the two cannot be added up");
        }
        if (old != before.end() && (old->unit != own.unit || old->hasPeriod != own.hasPeriod)) {
            throw InputError(fmt::format(
                "its charges are in {}, and those of the run before it in {}, so the two cannot be added up",
                own.chargeUnit(), old->chargeUnit()));
        }
    }
    entry_ = Entry(std::move(channels));
    for (Booked& own : booked_) {
        if (own.definition.perChannel && !std::ranges::equal(before, entry_.channels(), isSame)) {
            throw InputError("it has other channels than the run before it, so their spectra cannot be added up");
        }
        bind(own.definition);
    }
}

bool Filler::needsClusters() const {
    return std::ranges::any_of(booked_, [](const Booked& own) { return own.definition.each == Each::Cluster; });
}

void Filler::fill(const SeenEvent& event) {
    entry_.moveTo(event);
    for (auto& [definition, filled, note] : booked_) {
        if (definition.each == Each::Peak || definition.each == Each::Hit) {
            for (const SeenEvent::Peak& peak : event.peaks) {
                if (entry_.gives(peak.index, definition.each)) {
                    entry_.choose(&peak, nullptr);
                    fillEntry(definition, filled[definition.perChannel ? peak.index : 0]);
                }
            }
        } else if (definition.each == Each::Cluster) {
            for (const SeenEvent::Cluster& cluster : event.clusters) {
                entry_.choose(nullptr, &cluster);
                fillEntry(definition, filled.front());
            }
        } else {
            entry_.choose(nullptr, nullptr);
            fillEntry(definition, filled.front());
        }
    }
}

void Filler::fillEntry(Definition& definition, Filled& filled) {
    const auto passes = [&](std::optional<Expression>& condition) {
        return !condition || std::abs(condition->valueFor(entry_).value_or(0)) > 0;
    };
    if (!passes(definition.cut) || !passes(definition.gate)) {
        return;
    }
    const std::optional<double> x = definition.x.valueFor(entry_);
    const std::optional<double> y = definition.y ? definition.y->valueFor(entry_) : 0.0;
    if (!x || !y) {
        return;
    }
    if (std::abs(*x) < kLargestValue && std::abs(*y) < kLargestValue) {
        filled.tally.fill(*x, *y);
    } else {
        ++filled.undefined;
    }
}

std::string Filler::channelTextOf(std::size_t index, char separator) const {
    const DataChannel& own = channels()[index];
    const bool isAlone = channels().front().crate == channels().back().crate;
    return isAlone ? std::to_string(own.number) : fmt::format("{}{}{}", own.crate, separator, own.number);
}

Counted Filler::describe(const Booked& booked, std::size_t index) const {
    const Definition& definition = booked.definition;
    const Filled& filled = booked.filled[index];
    Histogram histogram = filled.tally.histogram();
    histogram.name = definition.name;
    histogram.definition = definition.assignments;
    histogram.note = booked.note;
    histogram.title = titleOf(definition);
    histogram.axis = axisOf(definition.x, filled.xUnit);
    histogram.undefined = filled.undefined;
    if (histogram.y && definition.y) {
        histogram.y->axis = axisOf(*definition.y, filled.yUnit);
    }
    if (definition.perChannel) {
        histogram.name += '_' + channelTextOf(index, '_');
        histogram.channel = channelTextOf(index, ':');
        histogram.title = fmt::format("{}: {}", nameOf(channels(), index), histogram.title);
    }
    return {std::move(histogram), filled.xUnit, definition.fit, definition.fitRange, index};
}

std::vector<Counted> Filler::counted(std::optional<std::uint32_t> crate) const {
    std::vector<Counted> all;
    for (const Booked& booked : booked_) {
        const Definition& definition = booked.definition;
        for (std::size_t index = 0; index < booked.filled.size(); ++index) {
            const DataChannel& own = channels()[index];
            const bool lacksScale = definition.x.text().starts_with("energy_") && !own.scale;
            if (!definition.perChannel ||
                (own.crate == crate.value_or(own.crate) && !lacksScale && entry_.gives(index, definition.each))) {
                all.push_back(describe(booked, index));
            }
        }
    }
    return all;
}

std::optional<Counted> Filler::countedAs(std::string_view name) const {
    for (const Booked& booked : booked_) {
        const Definition& definition = booked.definition;
        for (std::size_t index = 0; name.starts_with(definition.name) && index < booked.filled.size(); ++index) {
            if (name.substr(definition.name.size()) ==
                (definition.perChannel ? '_' + channelTextOf(index, '_') : "")) {
                return describe(booked, index);
            }
        }
    }
    return std::nullopt;
}

void Filler::redefine(const HistogramSections& sections, const std::function<void(Filler&)>& fillNew,
                      const std::string& note) {
    HistogramSections all = sections;
    for (const Booked& own : booked_) {
        all.emplace(own.definition.name, own.definition.written);
    }
    Filler wanted(definitionsOf(all), channels());
    const auto oldOneOf = [&](const Booked& own) {
        return std::ranges::find_if(booked_, [&](const Booked& old) {
            return old.definition.name == own.definition.name && old.definition.countsLike(own.definition);
        });
    };
    std::vector<Booked> kept;
    std::vector<Booked> added;
    for (Booked& own : wanted.booked_) {
        own.note = note;
        (oldOneOf(own) != booked_.end() ? kept : added).push_back(std::move(own));
    }
    wanted.booked_ = std::move(added);
    if (!wanted.booked_.empty()) {
        fillNew(wanted);
    }
    for (Booked& own : kept) {
        Booked& old = *oldOneOf(own);
        wanted.booked_.push_back({std::move(own.definition), std::move(old.filled), old.note});
    }
    booked_ = std::move(wanted.booked_);
    std::ranges::sort(booked_, {}, [](const Booked& own) -> const std::string& { return own.definition.name; });
}

void Filler::clear(const std::string& note) {
    for (Booked& own : booked_) {
        own.note = note;
        for (std::size_t index = 0; index < own.filled.size(); ++index) {
            own.filled[index] = begin(own.definition, index);
        }
    }
}

}  // namespace beambench::bench
