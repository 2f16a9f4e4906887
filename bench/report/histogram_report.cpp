#include "bench/report/histogram_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/support/log.hpp"

namespace beambench::bench {
namespace {

void describeFit(const Histogram& histogram, const HistogramFit& fit, Report& report) {
    report.add("fit/shape", fit.shape).add("fit/converged", fit.failure.empty());
    if (!fit.failure.empty()) {
        report.add("fit/error", fit.failure);
        return;
    }
    for (const HistogramFit::Value& own : fit.values) {
        report.add("fit/" + own.name, own.value).add("fit/" + own.name + "_err", own.error);
    }
    report.add("fit/chi2", fit.chi2).add("fit/ndf", fit.ndf).add("fit/p_value", fit.pValue);
    report.add("fit/low", histogram.edge(fit.firstBin));
    report.add("fit/high", histogram.edge(fit.firstBin + fit.expected.size()));
}

/// Bars of characters. Neighbouring bins are added up until they fit into a line.
std::string barsOf(const Histogram& histogram) {
    constexpr std::size_t kColumns = 72;
    constexpr std::uint64_t kRows = 10;
    const std::size_t group = (histogram.counts.size() + kColumns - 1) / kColumns;
    std::vector<std::uint64_t> bars((histogram.counts.size() + group - 1) / group);
    for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin) {
        bars[bin / group] += histogram.counts[bin];
    }
    const std::size_t thickness = kColumns / bars.size();
    const std::uint64_t highest = std::ranges::max(bars);
    std::string text;
    for (std::uint64_t row = kRows; row-- > 0;) {
        std::string line = "|";
        for (const std::uint64_t bar : bars) {
            const char partly = bar * kRows > row * highest ? '.' : ' ';
            line.append(thickness, 2 * bar * kRows > ((2 * row) + 1) * highest ? '#' : partly);
        }
        text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    }
    const std::size_t width = bars.size() * thickness;
    return text + fmt::format("+{}\n {:<12.6g}{:>{}.6g}\n", std::string(width, '-'), histogram.low,
                              histogram.edge(bars.size() * group), width - 12);
}

}  // namespace

void describeHistogram(const Histogram& histogram, Report& report) {
    report.add("name", histogram.name).add("title", histogram.title).add("axis", histogram.axis);
    report.add("entries", histogram.entries()).add("mean", histogram.mean).add("rms", histogram.rms);
    report.add("bins", histogram.bins()).add("low", histogram.low).add("high", histogram.high);
    report.add("underflow", histogram.underflow).add("overflow", histogram.overflow);
    report.add("undefined", histogram.undefined);
    if (const std::optional<SecondAxis>& y = histogram.y) {
        report.add("y_axis", y->axis).add("y_mean", y->mean).add("y_rms", y->rms);
        report.add("y_bins", y->bins).add("y_low", y->low).add("y_high", y->high);
        std::vector<std::vector<std::int64_t>> columns;
        for (auto first = histogram.counts.begin(); first != histogram.counts.end(); first += y->bins) {
            columns.emplace_back(first, first + y->bins);
        }
        report.add("counts", columns);
    } else {
        report.add("counts", std::vector<std::int64_t>(histogram.counts.begin(), histogram.counts.end()));
    }
    if (histogram.fit) {
        describeFit(histogram, *histogram.fit, report);
    }
}

void describeHistograms(std::span<const Histogram> histograms, Report& report) {
    Report::Rows rows;
    for (const Histogram& own : histograms) {
        describeHistogram(own, rows.emplace_back());
    }
    report.addRows("histograms", rows);
}

std::vector<Histogram> histogramsToReport(const Snapshot& now) {
    std::vector<Histogram> all = now.run ? now.run->monitoring.histograms : std::vector<Histogram>();
    if (const auto& own = now.histograms) {
        std::ranges::copy(own->defined.empty() ? own->spectra : own->defined, std::back_inserter(all));
    }
    return all;
}

std::map<std::string, double> quantitiesOf(const Histogram& histogram) {
    std::map<std::string, double> all{
        {"entries", static_cast<double>(histogram.entries())}, {"mean", histogram.mean}, {"rms", histogram.rms}};
    if (const std::optional<SecondAxis>& y = histogram.y) {
        all.insert({{"y_mean", y->mean}, {"y_rms", y->rms}});
    }
    if (const std::optional<HistogramFit>& fit = histogram.fit; fit && fit->failure.empty()) {
        all["fit_chi2_per_ndf"] = fit->chi2 / static_cast<double>(fit->ndf);
        for (const HistogramFit::Value& own : fit->values) {
            all.insert({{"fit_" + own.name, own.value}, {"fit_" + own.name + "_error", own.error}});
        }
    }
    return all;
}

std::string pictureOf(const Histogram& histogram) {
    std::string text = printable(histogram.title) + '\n';
    if (!histogram.y && histogram.entries() > histogram.underflow + histogram.overflow) {
        text += barsOf(histogram) + fmt::format(" {}\n", printable(histogram.axis));
    }
    for (const std::string& line : histogram.summary()) {
        text += printable(line) + '\n';
    }
    return text;
}

std::string listOf(std::span<const Histogram> histograms) {
    Report::Rows rows;
    const bool hasFits = std::ranges::any_of(histograms, [](const Histogram& own) { return own.fit.has_value(); });
    for (const Histogram& own : histograms) {
        Report& row = rows.emplace_back().add("histogram", own.name).add("entries", own.entries());
        row.add("mean", own.mean).add("rms", own.rms).add("axis", own.axis);
        std::vector<std::string> fitted;
        for (const HistogramFit::Value& value : own.fit.value_or(HistogramFit{}).values) {
            fitted.push_back(fmt::format("{} {:.5g}", value.name, value.value));
        }
        if (hasFits) {
            fitted.resize(std::min<std::size_t>(fitted.size(), 3));
            row.add("fit", own.fit && fitted.empty() ? "failed" : fmt::to_string(fmt::join(fitted, ", ")));
        }
    }
    return Report().addRows("histograms", rows).toText();
}

}  // namespace beambench::bench
