// The lists of fields for snapshot.proto.

#include "beambench/errors.hpp"
#include "bench/multicrate/status_fields.hpp"
#include "bench/remote/client_fields.hpp"

namespace beambench::bench::net {

static void linkFields(Fields& field, db::FillCounts& fills) {
    field("triggered", fills.triggered);
    field("written", fills.written);
    field("lost", fills.lost);
    field("damaged", fills.damaged);
}

static void linkFields(Fields& field, StageSeconds& stages) {
    field("reading", stages.reading);
    field("waiting", stages.waiting);
    field("engine", stages.engine);
    field("writing", stages.writing);
}

static void linkFields(Fields& field, db::Reading& reading) {
    field("time_utc", reading.time);
    field("name", reading.name);
    field("value", reading.value);
    field("emulated", reading.emulated);
}

static void linkFields(Fields& field, RunStatus& run) {
    field("files", run.files);
    field("seconds", run.seconds);
    field("fills", run.fills);
    field("damage", run.damage);
    field("stored_bytes", run.storedBytes);
    field("raw_ring_level", run.rawRingLevel);
    field("result_ring_level", run.resultRingLevel);
    field("source", run.source);
    field("stages", run.stages);
    field("tagger", run.tagger);
    field("monitoring", run.monitoring);
    field("channels", run.channels);
    field("disk_free_bytes", run.diskBytes);
    field("readings", run.readings);
    field("conditions", run.conditions);
    field("alarms", run.alarms);
    field("changed_settings", run.changedSettings);
    field("disk_stalled", run.diskStalled);
    field("crates", run.crates);
    field("shown_crate", run.shownCrate);
    field("fills_incomplete", run.fillsIncomplete);
}

static void linkFields(Fields& field, RunHistory& history) {
    field("seconds", history.seconds);
    field("series", history.values);
    const auto isWhole = [&](const auto& series) { return series.second.size() == history.seconds.size(); };
    field.require(std::ranges::all_of(history.values, isWhole), "has a series that is not as long as its times");
    field.require(std::ranges::is_sorted(history.seconds), "has times that are not in order");
}

static void linkFields(Fields& field, Alarm& alarm) {
    field("name", alarm.name);
    field("time_utc", alarm.time);
    field("message", alarm.message);
    field("remedy", alarm.remedy);
    field("active", alarm.active);
    field("acknowledged", alarm.acknowledged);
}

static void linkFields(Fields& field, WorkloadInfo& workload) {
    field("name", workload.name);
    field("summary", workload.summary);
    field("item", workload.item);
    field("backends", workload.backends);
    field("inputs", workload.inputs);
    field("endings", workload.endings);
    field("output_ending", workload.outputEnding);
}

static void linkFields(Fields& field, std::vector<TileLoad>& tiles) {
    field.column("column", tiles, &TileLoad::column);
    field.column("row", tiles, &TileLoad::row);
    field.column("busy", tiles, &TileLoad::busy);
    field.column("starved", tiles, &TileLoad::starved);
    field.column("blocked", tiles, &TileLoad::blocked);
}

static void linkFields(Fields& field, std::vector<VertexDisplay::Point>& points) {
    field.column("z_mm", points, &VertexDisplay::Point::z);
    field.column("x_mm", points, &VertexDisplay::Point::x);
}

static void linkFields(Fields& field, std::vector<VertexDisplay::Segment>& segments) {
    field.column("from_z_mm", segments, [](auto& segment) -> double& { return segment.from.z; });
    field.column("from_x_mm", segments, [](auto& segment) -> double& { return segment.from.x; });
    field.column("to_z_mm", segments, [](auto& segment) -> double& { return segment.to.z; });
    field.column("to_x_mm", segments, [](auto& segment) -> double& { return segment.to.x; });
}

static void linkFields(Fields& field, VertexDisplay& display) {
    field("findable", display.findable);
    field("matched", display.matched);
    field("found", display.found);
    field("fakes", display.fakes);
    field("residuals", display.residuals);
    field("lines", display.lines);
    field("vertices", display.vertices);
    field("truth", display.truth);
    field.require(display.residuals.size() == VertexDisplay::kBins, "has a wrong number of bins");
}

static void linkFields(Fields& field, EngineStatus& engine) {
    field("workload", engine.workload);
    field("backend", engine.backend);
    field("running", engine.running);
    field("error", engine.error);
    field("device", engine.device);
    field("task", engine.task);
    field("modelled", engine.modelled);
    field("items", engine.items);
    field("invalid", engine.invalid);
    field("items_per_s", engine.itemsPerS);
    field("joules_per_item", engine.joulesPerItem);
    field("errors", engine.errors);
    field("worst_error", engine.worstError);
    field("tiles", engine.tiles);
    field("vertices", engine.vertices);
    field.require(engine.errors.size() <= EngineStatus::kErrorBins, "has too many bins of errors");
}

static void linkFields(Fields& field, Cell& cell) {
    field.oneOf(cell, {"", "flag", "integer", "real", "text"});
}

static void linkFields(Fields& field, Table::Row& row) {
    field.elements("cells", row);
}

static void linkFields(Fields& field, Table& table) {
    field("columns", table.columns);
    field("rows", table.rows);
    const auto isWhole = [&](const Table::Row& row) { return row.size() == table.columns.size(); };
    field.require(std::ranges::all_of(table.rows, isWhole), "has a row without one cell for each column");
}

static void linkFields(Fields& field, ScanStatus& scan) {
    field("points_taken", scan.pointsTaken);
    field("points", scan.points);
    field("seconds_left", scan.secondsLeft);
    field("paused", scan.paused);
    field("title", scan.title);
    field("x_label", scan.xLabel);
    field("y_label", scan.yLabel);
    field("x", scan.x);
    field("y", scan.y);
    field("errors", scan.errors);
    field("fit_x", scan.fitX);
    field("fit_y", scan.fitY);
    field("results", scan.results);
    field.require(scan.y.size() == scan.x.size() && scan.errors.size() == scan.x.size() &&
                      scan.fitY.size() == scan.fitX.size(),
                  "has lists of coordinates that differ in length");
}

static void linkFields(Fields& field, ProcedureStatus& procedure) {
    field("name", procedure.name);
    field("running", procedure.running);
    field("run", procedure.run);
    field("step", procedure.step);
    field("results", procedure.results);
    field("results_in_all", procedure.resultsInAll);
    field("prompt", procedure.prompt);
    field("channels", procedure.channels);
    field("verdict", procedure.verdict);
    field("error", procedure.error);
    field("warnings", procedure.warnings);
    field("report_file", procedure.report);
    field("scan", procedure.scan);
    field("bad_input", procedure.badInput);
    field("summary", procedure.summary);
}

void requireChannelsFitHeader(const RunStatus& run) {
    if (run.channels.size() > run.header.map.size()) {
        throw InputError("a message is damaged: its RunStatus has more channels than its RunHeader");
    }
}

static void linkFields(Fields& field, Browsed& browsed) {
    field("index", browsed.index);
    field("header", browsed.run.header);
    field("run", browsed.run);
    field("live", browsed.live);
    if (field.isReading()) {
        field.require(browsed.live != nullptr, "has no fill");
        requireChannelsFitHeader(browsed.run);
    }
}

static void linkFields(Fields& field, RunHistograms& histograms) {
    field("defined", histograms.defined);
    field("spectra", histograms.spectra);
}

static void linkFields(Fields& field, Reply& reply) {
    field("number", reply.number);
    field("error", reply.error);
    field("note", reply.note);
    field("table", reply.table);
    field("browsed", reply.browsed);
    field("histograms", reply.histograms);
    field("content", reply.content);
    field("bad_input", reply.badInput);
}

static void linkFields(Fields& field, Work& work) {
    field("topic", work.topic);
    field("task", work.task);
    field("share", work.share);
}

void linkFields(Fields& field, Snapshot& snapshot) {
    field("state", snapshot.state);
    field("error", snapshot.error);
    field("bad_input", snapshot.badInput);
    field("run", snapshot.run);
    field("live", snapshot.live);
    field("wiggle", snapshot.wiggle);
    field("history", snapshot.history);
    field("alarms", snapshot.alarms);
    field("workloads", snapshot.workloads);
    field("engines", snapshot.engines);
    field("procedure", snapshot.procedure);
    field("replies", snapshot.replies);
    field("watch_only", snapshot.watchOnly);
    field("histograms", snapshot.histograms);
    field("works", snapshot.works);
    field("controller", snapshot.controller);
}

}  // namespace beambench::bench::net
