#include "bench/workloads/calo/island_study.hpp"

#include <algorithm>
#include <numeric>

#include "bench/emulation/emulated_fill.hpp"
#include "bench/emulation/emulation.hpp"
#include "bench/settings/derived.hpp"
#include "db/io/csv_writer.hpp"
#include "db/io/progress.hpp"
#include "db/report/page.hpp"

namespace beambench::bench {
namespace {

double total(std::span<const IslandCounts> fills, std::uint64_t IslandCounts::* what) {
    return std::transform_reduce(fills.begin(), fills.end(), 0.0, std::plus(),
                                 [&](const IslandCounts& counts) { return static_cast<double>(counts.*what); });
}

}  // namespace

double ThresholdScan::efficiency() const {
    return total(fills, &IslandCounts::matched) / total(fills, &IslandCounts::truth);
}

double ThresholdScan::fakesPerFill() const {
    return total(fills, &IslandCounts::fakes) / static_cast<double>(fills.size());
}

std::vector<ThresholdScan> scanThresholds(const Settings& settings, Backend backend,
                                          std::span<const double> thresholds, std::uint64_t fills) {
    Settings varied = settings;
    varied.calo.thresholds.clear();
    calo::Config config = engineConfigOf(varied, channelMapOf(settings.crate), settings.crate.samples);
    std::vector<std::unique_ptr<calo::Engine>> engines;
    std::vector<ThresholdScan> scans;
    for (const double threshold : thresholds) {
        config.threshold = threshold;
        engines.push_back(calo::makeEngine(config, backend));
        scans.push_back({threshold});
    }
    EmulatedFill samples(config);
    emulator::Shot shot;
    db::Progress progress("emulating fills");
    for (std::uint64_t fill = 0; fill < fills; ++fill) {
        progress.set(fill, fills);
        varied.beam.positronsPerFill =
            settings.beam.positronsPerFill * static_cast<double>(fill + 1) / static_cast<double>(fills);
        const emulator::CrateDetector detector = makeDetector(varied);
        detector.shoot(emulator::ShotKind::Fill, fill, {settings.crate.samples}, shot);
        const calo::Fill digitized = samples.digitize(detector, shot);
        for (std::size_t i = 0; i < scans.size(); ++i) {
            scans[i].fills.push_back(countIslands(shot, engines[i]->process(digitized).islands, config));
        }
    }
    return scans;
}

void writeThresholdScans(const std::filesystem::path& folder, db::Existing existing,
                         std::span<const ThresholdScan> scans) {
    db::CsvWriter csv(folder / "islands.csv", existing, "threshold,fill,true,found,matched,fakes");
    db::Page page("True against found islands");
    page.addText("Emulated data. Each point is a fill; the line is where found equals true.");
    db::Series efficiency;
    db::Series fakes;
    for (const ThresholdScan& scan : scans) {
        db::Series points;
        double most = 0;
        for (const IslandCounts& fill : scan.fills) {
            csv.row(scan.threshold, points.points.size(), fill.truth, fill.found, fill.matched, fill.fakes);
            points.points.push_back({static_cast<double>(fill.found), static_cast<double>(fill.truth)});
            most = std::max(most, points.points.back().y);
        }
        page.addPlot({fmt::format("Threshold {}: {:.1f} % found, {:.3g} fakes a fill", scan.threshold,
                                  100 * scan.efficiency(), scan.fakesPerFill()),
                      "found islands",
                      "true islands",
                      {points, {"", db::Series::Style::Line, {{0, 0}, {most, most}}}}});
        efficiency.points.push_back({scan.threshold, 100 * scan.efficiency()});
        fakes.points.push_back({scan.threshold, scan.fakesPerFill()});
    }
    page.addPlot({"Efficiency", "threshold (ADC counts)", "true islands found (%)", {efficiency}});
    page.addPlot({"Fakes", "threshold (ADC counts)", "found islands without a positron, a fill", {fakes}});
    csv.commit();
    page.write(folder / "islands.html", existing);
}

}  // namespace beambench::bench
