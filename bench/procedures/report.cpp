#include "bench/procedures/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "beambench/version.hpp"
#include "bench/procedures/judge.hpp"
#include "bench/procedures/scan_report.hpp"
#include "db/io/file.hpp"
#include "db/report/junit.hpp"
#include "db/report/page.hpp"
#include "db/sqlite/catalogue.hpp"
#include "db/utc.hpp"

namespace beambench::bench {
namespace {

using db::Verdict;
using Style = db::Series::Style;
using Lines = std::vector<std::vector<std::string>>;

constexpr std::string_view kUnsigned = "Nobody has signed this off.";

/// The first cells of a table's row.
std::vector<std::string> cellsOf(const db::Places& places, std::uint32_t place) {
    const std::string channel = fmt::to_string(places.channelAt(place));
    return places.crates > 1 ? std::vector{fmt::to_string(places.crateAt(place)), channel} : std::vector{channel};
}

Lines headedBy(const db::Places& places, std::vector<std::string> columns) {
    columns.insert(columns.begin(), "channel");
    if (places.crates > 1) {
        columns.insert(columns.begin(), "crate");
    }
    return {columns};
}

/// The quantities that the step limits or stores.
std::vector<std::string> quantitiesOf(const Step& step) {
    std::vector<std::string> all;
    const auto add = [&](const std::string& quantity) {
        if (std::ranges::count(all, quantity) == 0) {
            all.push_back(quantity);
        }
    };
    std::ranges::for_each(step.limits, add, &Limit::quantity);
    std::ranges::for_each(step.stores, add, [](const auto& store) { return store.second; });
    if (step.scan != nullptr) {
        std::ranges::for_each(step.scan->quantities, add,
                              [](const StepQuantity& q) { return std::string(q.name); });
        std::erase_if(all, [&](const std::string& own) {
            return std::ranges::count(step.scan->results, own, &StepQuantity::name) != 0;
        });
    }
    if (all.empty()) {
        std::ranges::for_each(step.quantities, add, [](const StepQuantity& q) { return std::string(q.name); });
    }
    return all;
}

db::Plot plotQuantity(const Step& step, const std::string& quantity, const db::Places& places,
                      const db::ChannelResults& results) {
    db::Plot plot{quantity,
                  places.crates > 1 ? "channel, crate after crate" : "channel",
                  step.labelOf(quantity),
                  {{"pass"}, {"fail"}}};
    for (const auto& [c, result] : results) {
        for (const db::ChannelResult::Row& row : result.rows) {
            if (const auto value = row.values.find(quantity); value != row.values.end()) {
                plot.series[result.verdict == Verdict::Fail ? 1 : 0].points.push_back(
                    {static_cast<double>(c), value->second});
            }
        }
    }
    db::Series lines{"limits", Style::Dashes};
    for (const Limit& limit : step.limits) {
        for (const std::optional<double>& level : {limit.least, limit.most}) {
            if (limit.quantity == quantity && level) {
                lines.points.insert(
                    lines.points.end(),
                    {{results.begin()->first - 0.5, *level}, {results.rbegin()->first + 0.5, *level}, {NAN, NAN}});
            }
        }
    }
    if (!lines.points.empty()) {
        plot.series.push_back(lines);
    }
    return plot;
}

db::Plot plotCurves(const Step& step, const db::ChannelResults& results) {
    db::Plot plot = step.scan != nullptr ? step.scan->curves : step.measure->curves;
    if (step.fit) {
        plot = {"The sweep", step.labelOf(step.fit->x), step.labelOf(step.fit->y)};
    }
    plot.series = {{"pass", Style::Line}, {"fail", Style::Line}};
    for (const auto& [c, result] : results) {
        std::vector<db::Point>& points = plot.series[result.verdict == Verdict::Fail ? 1 : 0].points;
        points.insert(points.end(), result.curve.begin(), result.curve.end());
        points.push_back({NAN, NAN});
    }
    return plot;
}

void addChannels(const Step& step, const db::ProcedureRecord& record, db::Page& page,
                 std::vector<db::TestCase>& cases) {
    const std::vector<std::string> quantities = quantitiesOf(step);
    db::ChannelResults results;
    Lines table = headedBy(record.places, {"verdict"});
    std::ranges::transform(quantities, std::back_inserter(table[0]),
                           [&](const std::string& q) { return step.labelOf(q); });
    table[0].emplace_back("remark");
    for (const std::uint32_t c : record.channels) {
        const db::ChannelResult& result = results[c] = resultOf(record, step, c);
        const std::string remark =
            result.detail.empty() ? result.cause : fmt::format("{}: {}", result.cause, result.detail);
        auto& row = table.emplace_back(cellsOf(record.places, c));
        row.emplace_back(db::verdictName(result.verdict));
        for (const std::string& quantity : quantities) {
            const double value = lastValue(result, quantity);
            row.push_back(std::isnan(value) ? "" : fmt::format("{:.6g}", value));
        }
        row.push_back(remark);
        using enum db::TestCase::Outcome;
        cases.push_back({step.name, record.places.nameOf(c),
                         std::array{Passed, Failed, Skipped}.at(static_cast<std::size_t>(result.verdict)),
                         remark});
    }
    if (std::ranges::any_of(results, [](const auto& entry) { return !entry.second.rows.empty(); })) {
        for (const std::string& quantity : quantities) {
            page.addPlot(plotQuantity(step, quantity, record.places, results));
        }
    }
    if (std::ranges::any_of(results, [](const auto& entry) { return !entry.second.curve.empty(); })) {
        page.addPlot(plotCurves(step, results));
    }
    page.addTable(table, "Each channel");
}

void addStep(const Step& step, const ProcedureOutcome& outcome, db::Page& page, std::vector<db::TestCase>& cases) {
    page.addHeading(step.name);
    const auto sets = outcome.record.stored.find(step.name);
    page.addText(step.description +
                 (sets == outcome.record.stored.end() || sets->second.empty()
                      ? ""
                      : fmt::format(" Stored as calibration set {}.", fmt::join(sets->second, ", "))));
    if (step.scan != nullptr) {
        cases.push_back(addScan(step, outcome, page));
    }
    if (step.judgesChannels) {
        addChannels(step, outcome.record, page, cases);
    }
}

/// A resumed run replaces its own report. A report that an older database left under the same name must stay.
std::filesystem::path reportFileOf(const Procedure& procedure, const std::filesystem::path& folder,
                                   const ProcedureOutcome& outcome) {
    std::string name = (folder / fmt::format("run{:05}_{}", outcome.record.run, procedure.name)).string();
    while (!outcome.resumed && std::filesystem::exists(name + ".html")) {
        name += '_';
    }
    return name + ".html";
}

}  // namespace

void writeProcedureReport(const Procedure& procedure, const std::filesystem::path& folder,
                          ProcedureOutcome& outcome) {
    const db::ProcedureRecord& record = outcome.record;
    const bool isGoing = outcome.verdict.empty();
    db::Page page(fmt::format("Procedure {}, run {}", procedure.name, record.run));
    page.addText(procedure.description);
    page.addTable(
        {{"verdict", "crate", "devices", isGoing ? "written (UTC)" : "ended (UTC)", "beambench", "identity"},
         {isGoing ? "still going" : outcome.verdict, outcome.crate, outcome.emulated ? "emulated" : "real",
          db::utcNow(), kVersion, record.identity}});
    page.addText(kUnsigned);
    std::vector<db::TestCase> cases;
    if (!outcome.error.empty()) {
        page.addText("The procedure did not end cleanly: " + outcome.error);
        cases.push_back({procedure.name, "end", db::TestCase::Outcome::Failed, outcome.error});
    }
    for (const std::string& warning : outcome.warnings) {
        page.addText("Warning: " + warning);
    }
    Lines table = headedBy(record.places, {"sensor", "input", "verdict", "cause", "detail"});
    for (const bool passed : {false, true}) {
        for (const auto& [c, own] : outcome.channels) {
            if ((own.verdict == Verdict::Pass) == passed) {
                std::vector<std::string>& row = table.emplace_back(cellsOf(record.places, c));
                row.insert(row.end(), {own.sensor, own.input, std::string(db::verdictName(own.verdict)),
                                       fmt::to_string(fmt::join(own.causes, ", ")),
                                       fmt::to_string(fmt::join(own.details, "; "))});
            }
        }
    }
    if (!outcome.channels.empty() && !isGoing) {
        page.addTable(table);
    }
    for (const Step& step : procedure.steps) {
        if (step.judgesChannels || step.scan != nullptr) {
            addStep(step, outcome, page, cases);
        }
    }
    const std::filesystem::path file =
        outcome.report.empty() ? reportFileOf(procedure, folder, outcome) : outcome.report;
    const std::filesystem::path junit = std::filesystem::path(file).replace_extension(".xml");
    if (!isGoing) {
        db::writeJunit(junit, procedure.name, cases);
    }
    try {
        page.write(file, db::Existing::Replace);
    } catch (const std::exception&) {
        // The JUnit file must not say that all went well.
        std::error_code leftBehind;
        std::filesystem::remove(junit, leftBehind);
        throw;
    }
    outcome.report = file;
    outcome.junit = isGoing ? std::filesystem::path() : junit;
}

void signOffProcedure(db::Database& database, std::uint32_t run, const std::string& name) {
    constexpr std::size_t kLargestReport = std::size_t{1} << 30;
    const std::filesystem::path report = db::Catalogue(database).reportOf(run);
    database.connection().transact([&] {
        db::ProcedureLog(database).signOff(run, name);
        std::string html = report.empty() ? "" : db::readText(report, kLargestReport);
        const std::string blank = fmt::format("</table>\n<p>{}</p>", kUnsigned);
        if (const std::size_t at = html.find(blank); at != std::string::npos) {
            html.replace(
                at, blank.size(),
                fmt::format("</table>\n<p>Signed off by {} at {}.</p>", db::escapeMarkup(name), db::utcNow()));
            db::writeText(report, db::Existing::Update, html);
        }
    });
}

}  // namespace beambench::bench
