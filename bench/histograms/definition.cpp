#include "bench/histograms/definition.hpp"

#include <fmt/core.h>

namespace beambench::bench {
namespace {

constexpr double kLargestEdge = 1e100;

fitting::Range rangeOf(double low, double high, const std::string& key) {
    // Bins must stay far wider than the rounding of their edges.
    if (!(high - low > 1e-9 * std::max(std::abs(low), std::abs(high))) || high - low < 1 / kLargestEdge ||
        high - low > kLargestEdge) {
        throw InputError(fmt::format(
            "{}: {} to {} is no usable range: its upper end must be clearly above its lower", key, low, high));
    }
    return {low, high};
}

Binning binningOf(const std::vector<double>& numbers, const std::string& key) {
    if (numbers.empty()) {
        return {};
    }
    if (numbers.size() != 1 && numbers.size() != 3) {
        throw InputError(key +
                         ": give the number of bins, alone or with the two ends of their range, as in 100,0,500");
    }
    if (!(numbers[0] >= 1 && numbers[0] <= kMostBinsOnAxis) || numbers[0] != std::floor(numbers[0])) {
        throw InputError(fmt::format("{}: the number of bins must be a whole number from 1 to {}, not {}", key,
                                     kMostBinsOnAxis, numbers[0]));
    }
    return {static_cast<std::uint32_t>(numbers[0]),
            numbers.size() == 3 ? std::optional(rangeOf(numbers[1], numbers[2], key)) : std::nullopt};
}

std::optional<Expression> expressionOf(const std::string& text, const std::string& key) {
    return text.empty() ? std::nullopt : std::make_optional<Expression>(text, key);
}

const std::string& requiredX(const HistogramSettings& settings, const std::string& key) {
    if (settings.x.empty()) {
        throw InputError(key + " is missing: it is the expression to count, such as height(0)");
    }
    return settings.x;
}

}  // namespace

Definition::Definition(std::string ownName, const HistogramSettings& settings, const NameOfKey& nameOfKey)
    : name(std::move(ownName)),
      title(settings.title),
      x(requiredX(settings, nameOfKey("x")), nameOfKey("x")),
      xBins(binningOf(settings.bins, nameOfKey("bins"))),
      y(expressionOf(settings.y, nameOfKey("y"))),
      yBins(binningOf(settings.yBins, nameOfKey("y_bins"))),
      cut(expressionOf(settings.cut, nameOfKey("cut"))),
      each(settings.each),
      perChannel(settings.perChannel == Switch::On),
      gate(expressionOf(settings.gate, nameOfKey("gate"))),
      written(settings),
      assignments(assignmentsFor(name, settings)) {
    const auto require = [&](bool holds, std::string_view key, std::string_view cause) {
        if (!holds) {
            throw InputError(fmt::format("{}: {}", nameOfKey(key), cause));
        }
    };
    const std::array<const Expression*, 3> all{&x, y ? &*y : &x, cut ? &*cut : &x};
    if (each == Each::Auto) {
        each =
            std::max({perChannel ? Each::Peak : Each::Event, all[0]->needs(), all[1]->needs(), all[2]->needs()});
    }
    std::ranges::for_each(all, [&](const Expression* own) { own->require(each); });
    if (gate) {
        gate->require(each);  // it never changes what an entry is
    }
    require(!perChannel || each == Each::Peak || each == Each::Hit, "per_channel",
            "only peaks and hits can be counted for each channel");
    require(y || settings.yBins.empty(), "y_bins", "there is no second expression");
    require(bins() <= kMostBinsInHistogram, "y_bins",
            fmt::format("a histogram may have {} bins at most, on both axes together", kMostBinsInHistogram));
    if (settings.fit != HistogramSettings::Fit::None) {
        fit = static_cast<fitting::Shape>(static_cast<int>(settings.fit) - 1);
    }
    require(!fit || !y, "fit", "only a histogram in one dimension can be fitted");
    if (const std::vector<double>& ends = settings.fitRange; !ends.empty()) {
        require(fit.has_value(), "fit_range", "no fit is asked for");
        require(ends.size() == 2, "fit_range", "give the lower and the upper end, as in 200,400");
        fitRange = rangeOf(ends[0], ends[1], nameOfKey("fit_range"));
    }
}

Definition::Definition(const std::string& ownName, const HistogramSettings& settings)
    : Definition(ownName, settings,
                 [&](std::string_view key) { return fmt::format("histogram.{}.{}", ownName, key); }) {}

bool Definition::countsLike(const Definition& other) const {
    HistogramSettings own = written;
    own.title = other.written.title;
    own.fit = other.written.fit;
    own.fitRange = other.written.fitRange;
    return own == other.written;
}

std::uint64_t Definition::bins() const {
    constexpr std::uint64_t kUsualInOne = 1024;
    constexpr std::uint64_t kUsualInTwo = 160;
    if (!y) {
        return xBins.bins > 0 ? xBins.bins : kUsualInOne;
    }
    return (xBins.bins > 0 ? xBins.bins : kUsualInTwo) * (yBins.bins > 0 ? yBins.bins : kUsualInTwo);
}

std::vector<Definition> definitionsOf(const HistogramSections& named) {
    const auto isActive = [](const auto& section) { return section.second.active == Switch::On; };
    if (const auto count = static_cast<std::size_t>(std::ranges::count_if(named, isActive));
        count > kMostHistograms) {
        throw InputError(
            fmt::format("the settings define {} histograms, and the limit is {}", count, kMostHistograms));
    }
    std::vector<Definition> all;
    for (const auto& section : named) {
        if (isActive(section)) {
            all.emplace_back(section.first, section.second);
        }
    }
    return all;
}

std::vector<Definition> definitionsOf(const Sections& sections) {
    return definitionsOf(sections.named<HistogramSettings>());
}

std::vector<Definition> usualSpectra(const DataChannels& channels) {
    std::vector<Definition> all;
    const auto add = [&](std::string name, const HistogramSettings& settings) {
        all.emplace_back(std::move(name), settings, [](std::string_view key) { return std::string(key); });
    };
    const auto addForEach = [&](const char* name) { add(name, {.x = name, .perChannel = Switch::On}); };
    const Records first = channels.empty() ? Records::Waveforms : channels.front().records;
    if (first == Records::Waveforms) {
        addForEach("height");
    }
    if (first != Records::StrawHits) {
        addForEach("charge");
    }
    if (std::ranges::any_of(channels, [](const DataChannel& own) { return own.scale.has_value(); })) {
        addForEach("energy_kev");
    }
    for (std::size_t c = 0; c < channels.size(); ++c) {
        const DataChannel& last = channels[c];
        if (last.records == Records::Waveforms ||
            (c + 1 < channels.size() && channels[c + 1].crate == last.crate)) {
            continue;
        }
        const bool isAlone = channels.front().crate == channels.back().crate;
        const std::string suffix = isAlone ? "" : fmt::format("_{}", last.crate);
        const std::string crate = isAlone ? "" : fmt::format("crate {}: ", last.crate);
        HistogramSettings own{.x = "channel",
                              .bins = {last.number + 1.0, -0.5, last.number + 0.5},
                              .cut = isAlone ? "" : fmt::format("crate == {}", last.crate),
                              .each = Each::Hit,
                              .title = crate + "hits in each channel"};
        add("occupancy" + suffix, own);
        if (last.records == Records::StrawHits) {
            add("drift_ns" + suffix,
                {.x = "drift_ns", .cut = own.cut, .title = crate + "drift times of all straws"});
        }
    }
    return all;
}

}  // namespace beambench::bench
