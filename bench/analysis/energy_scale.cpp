#include "bench/analysis/energy_scale.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/support/plural.hpp"
#include "db/io/text_rows.hpp"
#include "drivers/wire/number.hpp"
#include "engine/fitting/line_match.hpp"

namespace beambench::bench {
namespace {

using Lines = std::vector<fitting::SpectrumFit>;

/// A line that the user has named.
struct NamedLine {
    double kev = 0;
    std::optional<double> near;
    std::size_t line = 0;
};

double kevOf(const std::string& typed) {
    std::string text = db::lowerCase(typed);
    std::erase(text, ' ');
    const double factor = text.ends_with("mev") ? 1000 : 1;
    text.resize(text.size() - (text.ends_with("mev") || text.ends_with("kev") ? 3 : 0));
    const double kev = factor * wire::parseNumber<double>(text).value_or(0);
    if (!(kev > 0 && kev < 1e12)) {
        throw InputError(fmt::format("--energies: '{}' is no energy: write 661.7 or 661.7keV, or 1.46MeV", typed));
    }
    return kev;
}

/// In the order of their energies.
std::vector<NamedLine> namedLinesOf(const EnergyScaleRequest& request) {
    if (!request.near.empty() && request.near.size() != request.energies.size()) {
        throw InputError("--near needs one place for each of --energies");
    }
    std::vector<NamedLine> named;
    for (std::size_t i = 0; i < request.energies.size(); ++i) {
        named.push_back(
            {kevOf(request.energies[i]), request.near.empty() ? std::nullopt : std::optional(request.near[i])});
    }
    std::ranges::sort(named, {}, &NamedLine::kev);
    if (std::ranges::adjacent_find(named, {}, &NamedLine::kev) != named.end()) {
        throw InputError("--energies names one energy twice");
    }
    return named;
}

std::size_t lineNear(const Lines& lines, double place) {
    const auto miss = [&](const fitting::SpectrumFit& line) { return std::abs(line["mean"].value - place); };
    const auto nearest = std::ranges::min_element(lines, {}, miss);
    if (!(miss(*nearest) <= std::max((*nearest)["fwhm"].value, 0.03 * std::abs(place)))) {
        throw fitting::FitError(fmt::format("the spectrum has no line near {}", place));
    }
    return static_cast<std::size_t>(nearest - lines.begin());
}

/// Gives each named line its place in `lines`, and returns the scale through them. Throws FitError.
fitting::StraightScale scaleThrough(const Lines& lines, std::vector<NamedLine>& named) {
    if (lines.size() < named.size()) {
        throw fitting::FitError(
            fmt::format("the spectrum shows {}, fewer than --energies names: take more data, or give other --bins",
                        counted(lines.size(), "clear line", "clear lines")));
    }
    std::vector<double> energies;
    std::ranges::transform(named, std::back_inserter(energies), &NamedLine::kev);
    std::vector<std::size_t> chosen;
    for (const NamedLine& own : named) {
        if (own.near) {
            chosen.push_back(lineNear(lines, *own.near));
        }
    }
    try {
        chosen = chosen.empty() ? fitting::matchLines(lines, energies) : chosen;
    } catch (const fitting::FitError& error) {
        throw fitting::FitError(fmt::format("{}: say with --near where each energy's line is", error.what()));
    }
    std::vector<fitting::Measured> places;
    for (std::size_t i = 0; i < named.size(); ++i) {
        named[i].line = chosen[i];
        places.push_back(lines[chosen[i]]["mean"]);
    }
    const fitting::StraightScale scale = fitting::fitScale(places, energies);
    if (std::ranges::adjacent_find(chosen, std::greater_equal()) != chosen.end() || !(scale.slope.value > 0)) {
        throw fitting::FitError("a higher energy must have its line further to the right");
    }
    return scale;
}

Report::Rows describeLines(const Lines& lines, std::span<const NamedLine> named,
                           const std::optional<fitting::StraightScale>& scale) {
    Report::Rows rows;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        const fitting::SpectrumFit& line = lines[i];
        Report& row =
            rows.emplace_back().add("position", line["mean"].value).add("position_err", line["mean"].error);
        row.add("fwhm", line["fwhm"].value).add("area", std::round(line["area"].value));
        if (scale) {
            const auto own = std::ranges::find(named, i, &NamedLine::line);
            row.add("named_kev", own != named.end() ? std::optional(own->kev) : std::nullopt);
            row.add("energy_kev", scale->offset.value + (scale->slope.value * line["mean"].value));
            row.add("fwhm_kev", scale->slope.value * line["fwhm"].value);
        }
    }
    return rows;
}

std::vector<std::int64_t> storeScale(const fitting::StraightScale& scale, const DataChannel& channel,
                                     const EnergyScaleRequest& request, const CountedRuns& counted,
                                     const Settings::Calib& calib, db::Database database) {
    std::vector<std::int64_t> ids;
    database.connection().transact([&] {
        for (const auto& [kind, value] :
             {std::pair{"energy_scale", scale.slope}, {"energy_offset", scale.offset}}) {
            db::CalibrationSet set =
                beginSet(kind, calib, request.provenance, counted.first.emulated, counted.first.takenUnixNs);
            set.run = counted.first.run;
            set.conditions = counted.first.conditions;
            set.method = request.of == "charge" ? channel.chargeMethod : channel.heightMethod;
            set.constants = {{channel.sensor, value.value, value.error}};
            ids.push_back(db::Calibrations(database).add(set));
        }
    });
    return ids;
}

/// The spectrum with all its lines, as one fit that has gaps.
Histogram withLines(Histogram histogram, const Lines& lines, const std::string& unit) {
    HistogramFit fit{.shape = "its lines", .expected = std::vector<double>(histogram.bins(), NAN)};
    for (const fitting::SpectrumFit& line : lines) {
        constexpr std::size_t kMostListed = 8;
        std::ranges::copy(line.expected, &fit.expected[line.firstBin]);
        fit.chi2 += line.goodness.chi2;
        fit.ndf += line.goodness.ndf;
        if (fit.values.size() < kMostListed) {
            fit.values.push_back(
                {fmt::format("line_{}", fit.values.size() + 1), line["mean"].value, line["mean"].error, unit});
        }
    }
    fit.pValue = NAN;
    histogram.fit = std::move(fit);
    return histogram;
}

}  // namespace

Report makeEnergyScale(const EnergyScaleRequest& request, const Settings& settings,
                       const std::filesystem::path& database) {
    std::vector<NamedLine> named = namedLinesOf(request);
    if (!request.out.path.empty()) {
        requireWritable(request.out);
    }
    DataChannel channel;
    const auto makeFiller = [&](const Settings& /*ofRun*/, DataChannels channels) {
        if (request.channel.empty() && channels.size() > 1) {
            throw InputError(fmt::format("the data have {} channels: choose one with --channel", channels.size()));
        }
        const std::size_t index = request.channel.empty() ? 0 : findChannel(channels, request.channel);
        channel = channels[index];
        std::vector<Definition> one;
        one.emplace_back("spectrum",
                         HistogramSettings{.x = request.of,
                                           .bins = request.bins,
                                           .cut = fmt::format("crate == {} && channel == {} && saturated == 0",
                                                              channel.crate, channel.number),
                                           .title = nameOf(channels, index)},
                         [](std::string_view key) { return fmt::format("--{}", key); });
        return Filler(std::move(one), std::move(channels));
    };
    const CountedRuns counted = countRuns({request.runs}, makeFiller, settings, database);
    const Counted& spectrum = counted.histograms.front();
    const Lines lines = fitting::findLines(spectrumOf(spectrum.histogram));

    Report report;
    counted.describe(report);
    report.add("sensor", channel.sensor).add("of", request.of).add("unit", spectrum.unit);
    std::optional<fitting::StraightScale> scale;
    try {
        scale = named.empty() ? std::nullopt : std::optional(scaleThrough(lines, named));
    } catch (const fitting::FitError& error) {
        report.fail(error.what());
    }
    if (scale) {
        report.add("kev_per_unit", scale->slope.value).add("kev_per_unit_err", scale->slope.error);
        report.add("offset_kev", scale->offset.value).add("offset_kev_err", scale->offset.error);
    }
    if (report.failed()) {
        report.add("error", fmt::format("no scale is stored: {}", fmt::join(report.reasons(), "; ")));
    } else if (scale) {
        report.add("sets", storeScale(*scale, channel, request, counted, settings.calib, db::Database(database)));
    }
    report.addRows("lines", describeLines(lines, named, scale));
    if (!request.out.path.empty()) {
        const Histogram picture = withLines(spectrum.histogram, lines, spectrum.unit);
        writeHistograms(request.out, {&picture, 1}, counted.source(), report.toJson());
        report.add("file", request.out.path.string());
    }
    return report;
}

}  // namespace beambench::bench
