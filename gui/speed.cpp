#include "gui/speed.hpp"

#include <unistd.h>

#include <fstream>
#include <iostream>

#include "gui/histograms/histogram_feed.hpp"
#include "gui/plot.hpp"
#include "gui/screenshots.hpp"
#include "gui/stall_watch.hpp"

namespace beambench::gui {
namespace {

constexpr double kWarmUpSeconds = 4;
constexpr int kBlockedSeconds = 8;
constexpr int kRounds = 8;

double residentMb() {
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return std::round(pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6);
}

double fillsPerSecond(const bench::RunStatus& before, const bench::RunStatus& after) {
    return static_cast<double>(after.fills.written - before.fills.written) / (after.seconds - before.seconds);
}

/// The rate of the same run on a bench without live plots, as `beambench run` has it.
double rateWithoutWindow(const bench::RunRequest& request, double seconds) {
    const auto headless = bench::makeLocalBench(bench::LiveFills::Off);
    headless->send(request);
    letRun(*headless, kWarmUpSeconds);
    const bench::RunStatus before = headless->snapshot().run.value_or(bench::RunStatus());
    letRun(*headless, seconds);
    return fillsPerSecond(before, headless->snapshot().run.value_or(bench::RunStatus()));
}

}  // namespace

std::vector<std::string> histogramsToTime() {
    using Fit = bench::HistogramSettings::Fit;
    return assignmentsOfSections(
        {{"a", {.x = "height", .fit = Fit{3}}},
         {"b", {.x = "charge", .cut = "saturated == 0"}},
         {"c", {.x = "time_ns", .bins = {2000, 0, 700000}}},
         {"d", {.x = "width_ns", .fit = Fit{1}}},
         {"e", {.x = "total_charge", .fit = Fit{1}}},
         {"f", {.x = "height(0) + height(1)"}},
         {"g", {.x = "peaks"}},
         {"h", {.x = "charge", .y = "tail_fraction"}},
         {"i", {.x = "channel", .y = "height"}},
         {"j", {.x = "charge / height", .gate = "inside(charge, height, 0, 0, 9e3, 0, 9e3, 900)"}}});
}

int reportSpeed(MainWindow& window, bench::Bench& bench, const bench::RunRequest& request, double seconds) {
    const auto status = [&] { return bench.snapshot().run.value_or(bench::RunStatus()); };
    window.resize(1920, 1080);
    const double headlessRate = rateWithoutWindow(request, seconds / 20);
    bench.send(request);
    letRun(bench, kWarmUpSeconds);

    const bench::RunStatus warm = status();
    QObject counting;
    std::map<QString, int> drawn;
    for (QCustomPlot* plot : window.findChildren<QCustomPlot*>()) {
        QObject::connect(plot, &QCustomPlot::afterReplot, &counting, [&, plot] { ++drawn[plot->objectName()]; });
    }
    StallWatch stalls;
    const QStringList titles = window.viewTitles();
    const double each = seconds / static_cast<double>(titles.size());
    QJsonArray memory;
    for (int round = 0; round < kRounds; ++round) {
        for (const QString& title : titles) {
            stalls.setShown(title);
            window.showView(title);
            letRun(bench, each / kRounds);
        }
        memory.append(residentMb());
    }
    QJsonObject rates;
    for (const auto& [name, count] : drawn) {
        rates[name] = std::round(10 * count / each) / 10;
    }

    const bench::RunStatus before = status();
    QThread::sleep(kBlockedSeconds);
    const bench::RunStatus after = status();
    QJsonObject report{{"seconds", after.seconds},
                       {"fills_per_s", fillsPerSecond(warm, before)},
                       {"fills_per_s_without_window", headlessRate},
                       {"fills_lost", static_cast<double>(after.fills.lost)},
                       {"triggers_throttled", static_cast<double>(after.source.throttled.value_or(0))},
                       {"fills_per_s_while_blocked", fillsPerSecond(before, after)},
                       {"resident_mb", memory},
                       {"refreshes_per_s", rates}};
    stalls.report(report);
    std::cout << QJsonDocument(report).toJson(QJsonDocument::Compact).toStdString() << '\n';
    return after.lostData() ? 1 : 0;
}

}  // namespace beambench::gui
