#include "gui/speed.hpp"

#include <unistd.h>

#include <fstream>
#include <iostream>

#include "gui/plot.hpp"
#include "gui/screenshots.hpp"

namespace beambench::gui {
namespace {

constexpr double kWarmUpSeconds = 4;
constexpr int kBlockedSeconds = 8;
constexpr int kRounds = 4;

double residentMb() {
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return std::round(pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6);
}

}  // namespace

int reportSpeed(MainWindow& window, bench::Bench& bench, const bench::RunRequest& request, double seconds) {
    const auto status = [&] { return bench.snapshot().run.value_or(bench::RunStatus()); };
    window.resize(1920, 1080);
    bench.send(request);
    letRun(bench, kWarmUpSeconds);

    QTimer pulse;
    QElapsedTimer sincePulse;
    qint64 longestMs = 0;
    QObject::connect(&pulse, &QTimer::timeout, [&] { longestMs = std::max(longestMs, sincePulse.restart()); });
    std::map<QString, int> drawn;
    for (QCustomPlot* plot : window.findChildren<QCustomPlot*>()) {
        QObject::connect(plot, &QCustomPlot::afterReplot, &pulse, [&, plot] { ++drawn[plot->objectName()]; });
    }
    sincePulse.start();
    pulse.start(5);
    const QStringList titles = window.viewTitles();
    const double each = seconds / static_cast<double>(titles.size());
    QJsonArray memory;
    for (int round = 0; round < kRounds; ++round) {
        for (const QString& title : titles) {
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
    const QJsonObject report{
        {"seconds", after.seconds},
        {"fills_per_s", static_cast<double>(after.fills.written) / after.seconds},
        {"fills_lost", static_cast<double>(after.fills.lost)},
        {"triggers_throttled", static_cast<double>(after.source.throttled.value_or(0))},
        {"fills_per_s_while_blocked",
         static_cast<double>(after.fills.written - before.fills.written) / (after.seconds - before.seconds)},
        {"longest_stall_ms", longestMs},
        {"resident_mb", memory},
        {"refreshes_per_s", rates}};
    std::cout << QJsonDocument(report).toJson(QJsonDocument::Compact).toStdString() << '\n';
    return after.lostData() ? 1 : 0;
}

}  // namespace beambench::gui
