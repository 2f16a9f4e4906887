#include "bench/analysis/run_histograms.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/report/histogram_report.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench {
namespace {

std::string optionFor(std::string_view key) {
    std::string option = fmt::format("--{}", key);
    std::ranges::replace(option, '_', '-');
    return option;
}

}  // namespace

void judgeFits(std::span<const Histogram> histograms, Report& report) {
    constexpr double kPoorPValue = 1e-4;
    for (const Histogram& own : histograms) {
        const std::string which = histograms.size() > 1 ? own.name + ": " : "";
        if (own.fit && !own.fit->failure.empty()) {
            report.fail(which + own.fit->failure);
        } else if (own.fit && own.fit->pValue < kPoorPValue) {
            logWarning(
                fmt::format("{}chi2 is {:.0f} for {} degrees of freedom, so the shape {} does not describe these "
                            "data, and the fit's errors are too small",
                            which, own.fit->chi2, own.fit->ndf, own.fit->shape));
        }
    }
}

FilledHistograms fillHistograms(const HistogramRequest& request, const Settings& settings,
                                const std::filesystem::path& database) {
    std::vector<Definition> definitions;
    if (request.definition.x.empty()) {
        definitions = definitionsOf(settings.sections);
    } else {
        definitions.emplace_back("histogram", request.definition, optionFor);
    }
    if (!request.out.path.empty()) {
        requireWritable(request.out);
    }
    const auto makeFiller = [&](const Settings& ofRun, DataChannels channels) {
        if (definitions.empty()) {
            definitions = definitionsOf(ofRun.sections);
        }
        return definitions.empty() ? Filler(usualSpectra(channels), channels, Filler::Limits::None)
                                   : Filler(std::move(definitions), std::move(channels));
    };
    FilledHistograms filled{countRuns(request.choice, makeFiller, settings, database)};
    std::ranges::transform(filled.counted.histograms, std::back_inserter(filled.histograms), fitted);
    return filled;
}

Report reportHistograms(const HistogramRequest& request, const Settings& settings,
                        const std::filesystem::path& database) {
    const auto [counted, histograms] = fillHistograms(request, settings, database);
    Report report;
    counted.describe(report);
    if (!request.definition.x.empty() && request.definition.perChannel == Switch::Off) {
        describeHistogram(histograms.front(), report);
    } else {
        describeHistograms(histograms, report);
    }
    judgeFits(histograms, report);
    if (report.failed()) {
        report.add("error", fmt::to_string(fmt::join(report.reasons(), "; ")));
    }
    std::string text = histograms.size() == 1 ? pictureOf(histograms.front()) : listOf(histograms);
    if (!request.out.path.empty()) {
        writeHistograms(request.out, histograms, counted.source(), report.toJson());
        report.add("file", request.out.path.string());
        text += fmt::format("written to {}\n", printable(request.out.path.string()));
    }
    report.setText(fmt::format("{}{}{}", counted.source(), histograms.size() == 1 ? ": " : "\n", text));
    return report;
}

}  // namespace beambench::bench
