// A whole workload in one file: it sums a geometric series term by term, and checks the sum against the formula.

#include <cmath>

#include "bench/support/timing.hpp"
#include "bench/workloads/registry/workload.hpp"

namespace beambench::bench {
namespace {

struct SeriesSettings {
    static constexpr std::string_view kName = "series";

    std::uint32_t terms = 1000;
    double ratio = 0.5;

    std::vector<Field> fields() {
        return {{"terms", &terms, "The number of terms of the series", 1, 1e8},
                {"ratio", &ratio, "Each term of the series is the one before it times this", 0, 0.999}};
    }
};

constexpr const char* kSeriesDevice = "one core";

double sumOfSeries(const SeriesSettings& series) {
    double sum = 0;
    double term = 1;
    for (std::uint32_t i = 0; i < series.terms; ++i) {
        sum += term;
        term *= series.ratio;
    }
    return sum;
}

/// The relative difference from the sum of the endless series, which too few terms do not reach.
double errorOfSum(const SeriesSettings& series, double sum) {
    return std::abs((sum * (1 - series.ratio)) - 1);
}

Report measureSeries(const SpeedRequest& request) {
    const auto series = request.settings.sections.get<SeriesSettings>();
    const std::uint64_t repeats = request.count("--repeats", 1000).value_or(1);
    std::vector<double> sums(repeats);
    const double seconds =
        medianSeconds(request.seconds, [&] { std::ranges::generate(sums, [&] { return sumOfSeries(series); }); });
    const bool matches = errorOfSum(series, sums.front()) < 1e-12;
    Report report;
    report.add("backend", backendName(request.backend)).add("device", kSeriesDevice).add("repeats", repeats);
    report.add("results_match", matches).add("items_per_s", static_cast<double>(repeats * series.terms) / seconds);
    if (!matches) {
        report.fail("the sum differs from the formula's: raise series.terms");
    }
    return report;
}

Turn beginSeries(const Settings& settings, Backend /*backend*/, EngineStatus& status) {
    status.device = kSeriesDevice;
    status.task = "a geometric series";
    return [series = settings.sections.get<SeriesSettings>()](EngineStatus& now) {
        double sum = 0;
        repeatAndCount(now, nullptr, 0.05, series.terms, [&] { sum = sumOfSeries(series); });
        now.addError(errorOfSum(series, sum));
    };
}

JobResult runSeries(const Job& job) {
    return {kSeriesDevice, {{"sum", sumOfSeries(job.settings.sections.get<SeriesSettings>())}}};
}

Finding checkSeries(const Settings& settings) {
    return {.found = std::to_string(settings.sections.get<SeriesSettings>().terms) + " terms"};
}

Workload toyWorkload() {
    const std::vector<SpeedOption> options{
        {"--repeats", SpeedOption::Kind::Count, "How many sums to time together, up to 1000"},
        {"--terms", SpeedOption::Kind::Setting, "series.terms", "INT"},
    };
    return {
        .name = "toy",
        .summary = "Summing a geometric series",
        .item = "term",
        .backends = {Backend::Cpu},
        .speed = {measureSeries, options},
        .beginLive = beginSeries,
        .jobs = {{.name = "toy", .run = runSeries}},
        .checks = {{"series", checkSeries}},
    };
}

const bool seriesSettingsAreRegistered = registerSection<SeriesSettings>();
const bool toyWorkloadIsRegistered = registerWorkload(toyWorkload());

}  // namespace
}  // namespace beambench::bench
