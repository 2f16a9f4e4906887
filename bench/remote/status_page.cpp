#include <fmt/core.h>

#include "bench/api/run_counters.hpp"
#include "bench/histograms/histogram_files.hpp"
#include "bench/remote/pages.hpp"
#include "db/report/page.hpp"

namespace beambench::bench {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string textOfCell(const Cell& cell) {
    if (const auto* whole = std::get_if<std::int64_t>(&cell)) {
        return std::to_string(*whole);
    }
    if (const auto* real = std::get_if<double>(&cell)) {
        return fmt::format("{:.3f}", *real);
    }
    if (const auto* flag = std::get_if<bool>(&cell)) {
        return *flag ? "yes" : "no";
    }
    const auto* text = std::get_if<std::string>(&cell);
    return text != nullptr ? *text : "";
}

Rows rowsOf(const Table& table) {
    Rows rows{table.columns};
    for (const Table::Row& row : table.rows) {
        std::ranges::transform(row, std::back_inserter(rows.emplace_back()), textOfCell);
    }
    return rows;
}

void addRun(const RunStatus& run, db::Page& page) {
    page.addText(fmt::format("Run {}, from {} {}{}, on {}", run.header.run, run.header.source, run.header.origin,
                             run.header.emulated ? " (EMULATED)" : "", run.header.device));
    const db::FillCounts& fills = run.fills;
    page.addTable(
        {{"seconds", "triggered", "written", "lost", "damaged", "fills a second", "dead time", "stored",
          "disk left"},
         {fmt::format("{:.0f}", run.seconds), std::to_string(fills.triggered), std::to_string(fills.written),
          std::to_string(fills.lost), std::to_string(fills.damaged),
          fmt::format("{:.1f}", run.seconds > 0 ? static_cast<double>(fills.written) / run.seconds : 0),
          run.source.deadTimeText(), fmt::format("{:.2f} GB", static_cast<double>(run.storedBytes) / 1e9),
          run.diskBytes ? fmt::format("{:.1f} GB", static_cast<double>(*run.diskBytes) / 1e9) : "unknown"}});
    if (!run.crates.empty()) {
        page.addTable(rowsOf(crateTable(run)),
                      fmt::format("{} crates; the plots are of crate {}", run.crates.size(), run.shownCrate));
    }
}

void addFill(const LiveFill& fill, double sampleUs, const db::SampleScale& scale, db::Page& page) {
    // Each point is the highest bin of its stretch, so that thinning out hides no pulse.
    constexpr std::size_t kPoints = 1000;
    const std::size_t stretch = (fill.qSum.size() / kPoints) + 1;
    db::Series sum{.style = db::Series::Style::Line};
    for (std::size_t first = 0; first < fill.qSum.size(); first += stretch) {
        const auto part = std::span(fill.qSum).subspan(first, std::min(stretch, fill.qSum.size() - first));
        sum.points.push_back({static_cast<double>(first) * fill.sumDecimation * sampleUs,
                              scale.step * static_cast<double>(std::ranges::max(part))});
    }
    db::Series islands;
    for (std::size_t i = 0; i < fill.islands.size(); i += (fill.islands.size() / kPoints) + 1) {
        islands.points.push_back({fill.islands[i].firstSample * sampleUs, scale.step * fill.islands[i].height});
    }
    page.addPlot({fmt::format("Q-sum of fill {}", fill.fill), "time (µs)", scale.unitName(), {sum}});
    page.addPlot({fmt::format("Islands of fill {}", fill.fill),
                  "time (µs)",
                  fmt::format("height ({})", scale.unitName()),
                  {islands}});
}

void addWiggle(const LiveWiggle& wiggle, db::Page& page) {
    db::Series times;
    for (const precession::Bin& bin : wiggle.bins) {
        times.points.push_back({bin.us, bin.counts});
    }
    db::Series energies{.style = db::Series::Style::Line};
    for (const precession::EnergyBin& bin : wiggle.energies) {
        energies.points.push_back({bin.mev, bin.seen});
    }
    if (wiggle.lacksSagCorrection) {
        page.addText(
            "The energies below are not corrected for the sag of the gains. `beambench fit` corrects them.");
    }
    // Only muon fills have time bins.
    const bool hasPrecession = !wiggle.bins.empty();
    if (hasPrecession) {
        page.addPlot({"The run's positrons above the cut", "time (µs)", "positrons", {times}, true});
    }
    page.addPlot(
        {"The run's energies", "energy (MeV)", hasPrecession ? "positrons" : "clusters", {energies}, true});
}

}  // namespace

std::string statusPage(const Snapshot& now) {
    db::Page page(fmt::format("beambench: {}", stateName(now.state)));
    if (!now.error.empty()) {
        page.addText(now.error);
    }
    Rows alarms{{"alarm", "since (UTC)", "cause", "message", "what to do"}};
    for (const Alarm& alarm : now.alarms) {
        alarms.push_back({alarm.name, alarm.time, alarm.active ? "active" : "over", alarm.message, alarm.remedy});
    }
    if (now.alarms.empty()) {
        page.addText("No alarms.");
    } else {
        page.addTable(alarms);
    }
    if (now.run) {
        addRun(*now.run, page);
        if (now.live) {
            addFill(*now.live, now.live->sampleNs / 1000, now.run->header.scale, page);
        }
    }
    if (now.wiggle) {
        addWiggle(*now.wiggle, page);
    }
    if (now.histograms) {
        constexpr std::size_t kMostBins = 30000;  // the page is sent afresh every few seconds
        for (std::size_t bins = 0; const Histogram& own : now.histograms->defined) {
            if (bins += own.counts.size(); bins <= kMostBins) {
                page.addPlot(plotOf(own, false));
            }
        }
    }
    return page.html();
}

}  // namespace beambench::bench
