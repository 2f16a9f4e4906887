#include "bench/multicrate/messages.hpp"

#include "bench/multicrate/status_fields.hpp"
#include "bench/net/protocol.hpp"

namespace beambench::bench::net {

static void linkFields(Fields& field, db::PedestalMeasurement& measured) {
    field("channel", measured.channel);
    field("board_serial", measured.boardSerial);
    field("fills", measured.fills);
    field("pedestal", measured.pedestal);
    field("noise", measured.noise);
}

static void linkFields(Fields& field, db::ModelUse& use) {
    field("first_fill", use.firstFill);
    field("model", use.model);
}

static void linkFields(Fields& field, CrateRecord& record) {
    field("crate", record.crate);
    field("pedestals", record.pedestals);
    field("models", record.models);
}

static void linkFields(Fields& field, Heartbeat::Crate& crate) {
    field("status", crate.report.status);
    field("epoch", crate.report.epoch);
    field("header", crate.report.header);
    field("bad_input", crate.report.badInput);
    field("ended", crate.report.ended);
    field("fills_triggered", crate.report.triggered);
    field("record", crate.report.record);
    field("messages_sent", crate.sent);
}

static void linkFields(Fields& field, Heartbeat& heartbeat) {
    field("front_end", heartbeat.frontEnd);
    field("process_token", heartbeat.process);
    field("run_token", heartbeat.run);
    field("leaving", heartbeat.leaving);
    field("crates", heartbeat.crates);
    field("live", heartbeat.live);
    field("wiggle", heartbeat.wiggle);
}

static void linkFields(Fields& field, db::Timeline& timeline) {
    field("header_read_ns", timeline.headerRead);
    field("data_read_ns", timeline.dataRead);
    field("engine_start_ns", timeline.engineStart);
    field("processed_ns", timeline.processed);
    field("events_read", timeline.eventsRead);
}

/// Counts travel by name, since two programs may have declared their counters in different orders.
static void linkCounts(Fields& field, EventCounts& counts) {
    const std::span<const EventCounter* const> known = EventCounter::all();
    std::vector<std::pair<std::string, std::uint64_t>> named;
    for (const EventCounter* counter : known) {
        if (counts[*counter] > 0) {
            named.emplace_back(counter->name(), counts[*counter]);
        }
    }
    field("counts", named);
    if (!field.isReading()) {
        return;
    }
    for (const auto& [name, count] : named) {
        if (const auto counter = std::ranges::find(known, name, &EventCounter::name); counter != known.end()) {
            counts[**counter] = count;
        }
    }
}

static void linkFields(Fields& field, FragmentMessage& message) {
    field("process_token", message.process);
    field("run_token", message.run);
    field("crate", message.crate);
    field("number", message.number);
    field("epoch", message.epoch);
    field.bare("banks", message.fragment.banks);
    field("event_id", message.fragment.eventId);
    field("unix_seconds", message.fragment.unixTime);
    field("is_fill", message.fragment.isFill);
    field("damage", message.fragment.damage);
    field("timeline", message.fragment.timeline);
    linkCounts(field, message.fragment.counts);
}

static void linkFields(Fields& field, FromFrontEnd& message) {
    field.oneOf(message, {"heartbeat", "fragment"});
}

static void linkFields(Fields& field, db::Mask& mask) {
    field("sensor", mask.sensor);
    field("emulated", mask.emulated);
    field("since_utc", mask.since);
    field("author", mask.author);
}

static void linkFields(Fields& field, RunOrder& order) {
    field("run_token", order.run);
    field("refusal", order.refusal);
    field("settings", order.settings);
    field("fills", order.fills);
    field("live_fills", order.liveFills);
    field("conditions", order.conditions);
    field("masks", order.masks);
    field("headers_wanted", order.headersWanted);
    field("stop", order.stop);
    field("done", order.done);
    field("shown_crate", order.shown.crate);
    field("shown_channel", order.shown.channel);
    field("taken", order.taken);
    field("other_shown_channels", order.shown.others);
}

Packet encode(const FromFrontEnd& message) {
    return encodeAs("FromFrontEnd", message);
}

Packet encode(const RunOrder& order) {
    return encodeAs("RunOrder", order);
}

FromFrontEnd decodeFromFrontEnd(const Packet& packet) {
    return decodeAs<FromFrontEnd>("FromFrontEnd", packet);
}

RunOrder decodeRunOrder(const Packet& packet) {
    return decodeAs<RunOrder>("RunOrder", packet);
}

}  // namespace beambench::bench::net
