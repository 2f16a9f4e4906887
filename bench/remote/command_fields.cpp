// The lists of fields for commands.proto.

#include <cmath>

#include "bench/remote/client_fields.hpp"

namespace beambench::bench::net {

static void linkFields(Fields& field, Setup& setup) {
    field("settings_file", setup.settingsFile);
    field("assignments", setup.assignments);
    field("backend", setup.backend);
    field("out_folder", setup.out);
    field("database", setup.database);
}

static void linkFields(Fields& field, RunRequest& run) {
    field("setup", run.setup);
    field("replay_file", run.replay);
    field("fills", run.fills);
    field("seconds", run.seconds);
    field("number", run.number);
    field.require(run.seconds.value_or(0) >= 0, "has a time that is negative or not a number");
}

static void linkFields(Fields& field, PickChannel& pick) {
    field("channel", pick.channel);
    field("others", pick.others);
}

static void linkFields(Fields& field, PickHistogram& pick) {
    field("name", pick.name);
}

static void linkFields(Fields& field, Cancel& cancel) {
    field("topic", cancel.topic);
}

static void linkFields(Fields& field, PickCrate& pick) {
    field("crate", pick.crate);
}

static void linkFields(Fields& field, Acknowledge& acknowledge) {
    field("alarm", acknowledge.alarm);
}

static void linkFields(Fields& field, StartEngine& engine) {
    field("workload", engine.workload);
    field("backend", engine.backend);
    field("settings_file", engine.settingsFile);
    field("assignments", engine.assignments);
}

static void linkFields(Fields& field, StopEngine& engine) {
    field("workload", engine.workload);
    field("backend", engine.backend);
}

static void linkFields(Fields& field, StartProcedure& procedure) {
    field("setup", procedure.setup);
    field("name", procedure.name);
    field("channels", procedure.channels);
    field("resume", procedure.resume);
    field("ask_on_emulator", procedure.askOnEmulator);
    field("sweeps", procedure.sweeps);
}

static void linkFields(Fields& field, AnswerProcedure& answer) {
    field("answer", answer.answer);
}

static void linkFields(Fields& field, AccessRegisters& access) {
    field("slot", access.chip.slot);
    field("channel", access.chip.channel);
    field("name", access.name);
    field("value", access.value);
}

static void linkFields(Fields& field, TellEmulator& tell) {
    field("line", tell.line);
}

static void linkFields(Fields& field, SetBias& bias) {
    field("volts", bias.volts);
    field("supply", bias.supply);
    field("alone", bias.alone);
    field.require(std::isfinite(bias.volts.value_or(0)), "has a voltage that is not finite");
}

static void linkHours(Fields& field, double& hours) {
    constexpr double kMostHours = 1e6;
    field("hours", hours);
    field.require(hours >= 0 && hours <= kMostHours, "asks for hours that are not from 0 to 1,000,000");
}

static void linkFields(Fields& field, ReadInstruments& read) {
    linkHours(field, read.hours);
}

static void linkFields(Fields& field, ListAlarms& list) {
    linkHours(field, list.hours);
}

static void linkFields(Fields& field, ListRuns& list) {
    field("wanted", list.wanted);
    field("run", list.run);
    field("comment", list.comment);
}

static void linkFields(Fields& field, CompareCalibrations& compare) {
    field("first_set", compare.a);
    field("second_set", compare.b);
}

static void linkFields(Fields& field, TraceCalibration& trace) {
    field("kind", trace.kind);
    field("part", trace.part);
}

static void linkFields(Fields& field, InspectFile& inspect) {
    field("file", inspect.file);
}

static void linkFields(Fields& field, BrowseFile& browse) {
    field("file", browse.file);
    field("index", browse.index);
    field("channel", browse.channel);
    field("others", browse.others);
}

static void linkFields(Fields& field, SignProcedure& sign) {
    field("run", sign.run);
    field("name", sign.name);
}

static void linkFields(Fields& field, ChangeMask& change) {
    field("sensor", change.sensor);
    field("emulated", change.emulated);
    field("masked", change.masked);
}

static void linkFields(Fields& field, DefineHistograms& define) {
    field("definitions", define.definitions);
}

static void linkFields(Fields& field, CountHistograms& count) {
    field("file", count.file);
    field("definitions", count.definitions);
    field("with_runs_own", count.withRunsOwn);
}

static void linkFields(Fields& field, CalibrateEnergy& lines) {
    field("file", lines.file);
    field("channel", lines.channel);
    field("of", lines.of);
    field("bins", lines.bins);
    field("energies", lines.energies);
    field("near", lines.near);
}

static void linkFields(Fields& field, TuneToSignal& tune) {
    field("file", tune.file);
}

static void linkFields(Fields& field, DriveStage& drive) {
    field("action", drive.action);
    field("axis", drive.axis);
    field("mm", drive.mm);
}

static void linkFields(Fields& field, ListLog& list) {
    field("words", list.words);
}

static void linkFields(Fields& field, ReadLogPicture& read) {
    field("entry", read.entry);
    field("index", read.index);
}

static void linkFields(Fields& field, AddLogEntry& entry) {
    field("text", entry.text);
    field("author", entry.author);
    field("run", entry.run);
    field("picture_name", entry.pictureName);
    field("picture", entry.picture);
}

static void linkFields(Fields& field, ReadReport& read) {
    field("run", read.run);
}

static void linkFields(Fields& field, ReadTrend& read) {
    field("hours", read.hours);
}

static void linkFields(Fields& field, ComputeFiles& compute) {
    field("workload", compute.workload);
    field("inputs", compute.inputs);
    field("out", compute.out);
    field("replaces", compute.replaces);
}

static void linkFields(Fields& field, Question& question) {
    field.oneOf(
        question,
        {"list_boards",       "access_registers", "tell_emulator",     "set_bias",          "read_instruments",
         "list_alarms",       "list_procedures",  "list_runs",         "list_calibrations", "compare_calibrations",
         "trace_calibration", "inspect_file",     "browse_file",       "sign_procedure",    "change_mask",
         "list_sources",      "read_settings",    "define_histograms", "clear_histograms",  "count_histograms",
         "calibrate_energy",  "tune_to_signal",   "drive_stage",       "list_log",          "read_log_picture",
         "add_log_entry",     "read_report",      "read_trend",        "compute_files"});
}

static void linkFields(Fields& field, Ask& ask) {
    field("topic", ask.topic);
    field("question", ask.question);
    field("setup", ask.setup);
}

void linkFields(Fields& field, Command& command) {
    field.oneOf(command, {"start_run", "stop_run", "pick_channel", "acknowledge", "start_engine", "stop_engine",
                          "start_procedure", "answer_procedure", "ask", "pick_crate", "pick_histogram", "cancel"});
}

}  // namespace beambench::bench::net
