#include "bench/multicrate/status_fields.hpp"

#include "beambench/errors.hpp"

namespace beambench::bench::net {

void linkFields(Fields& field, db::RunHeader& header) {
    std::string json = field.isReading() ? "" : db::toJson(header, header.subrun, std::nullopt);
    field("json", json);
    if (field.isReading()) {
        std::optional<db::StoredHeader> stored = db::parseRunHeader(json, "a message is damaged");
        if (!stored) {
            throw InputError("a message is damaged: its RunHeader is not the header of a run");
        }
        header = std::move(stored->header);
    }
    // A run file does not hold this, but the alarm for drifting gains needs it.
    field("gains_follow_conditions", header.constants.gainsFollowConditions);
}

void linkFields(Fields& field, db::Conditions& conditions) {
    field("bias_volts", conditions.biasVolts);
    field("celsius", conditions.celsius);
}

static void linkFields(Fields& field, Counter& counter) {
    field("name", counter.name);
    field("help", counter.help);
    field("kind", counter.kind);
    field("value", counter.value);
    const double value = counter.value.value_or(0);
    field.require(counter.kind != Counter::Kind::Count || (value >= 0 && value < 0x1p63),
                  "has a count that is out of range");
}

static void linkFields(Fields& field, HistogramFit::Value& fitted) {
    field("name", fitted.name);
    field("value", fitted.value);
    field("error", fitted.error);
    field("unit", fitted.unit);
}

static void linkFields(Fields& field, HistogramFit& fit) {
    field("shape", fit.shape);
    field("failure", fit.failure);
    field("values", fit.values);
    field("chi2", fit.chi2);
    field("ndf", fit.ndf);
    field("p_value", fit.pValue);
    field("first_bin", fit.firstBin);
    field("expected", fit.expected);
}

static void linkFields(Fields& field, SecondAxis& y) {
    field("axis", y.axis);
    field("low", y.low);
    field("high", y.high);
    field("bins", y.bins);
    field("mean", y.mean);
    field("rms", y.rms);
}

void linkFields(Fields& field, Histogram& histogram) {
    field("name", histogram.name);
    field("title", histogram.title);
    field("axis", histogram.axis);
    field("low", histogram.low);
    field("high", histogram.high);
    field("counts", histogram.counts);
    field("y", histogram.y);
    field("underflow", histogram.underflow);
    field("overflow", histogram.overflow);
    field("undefined", histogram.undefined);
    field("mean", histogram.mean);
    field("rms", histogram.rms);
    field("fit", histogram.fit);
    field("definition", histogram.definition);
    field("channel", histogram.channel);
    field("note", histogram.note);
    field.require(!histogram.y || (histogram.y->bins > 0 && histogram.counts.size() % histogram.y->bins == 0),
                  "has counts that do not fill its two axes");
}

void linkFields(Fields& field, Monitoring& monitoring) {
    field("counters", monitoring.counters);
    field("histograms", monitoring.histograms);
}

void linkFields(Fields& field, std::vector<ChannelStatus>& channels) {
    field.column("health", channels, &ChannelStatus::health);
    field.column("hits_per_fill", channels, &ChannelStatus::hitsPerFill);
    field.column("mean_height", channels, &ChannelStatus::meanHeight);
    field.column("pedestal", channels, &ChannelStatus::pedestal);
    field.column("noise", channels, &ChannelStatus::noise);
    field.column("negative", channels, &ChannelStatus::negative);
    field.column("template_misfits", channels, &ChannelStatus::templateMisfits);
}

void linkFields(Fields& field, SourceStatus& source) {
    field("laser_events", source.laserEvents);
    field("pedestal_events", source.pedestalEvents);
    field("other_events_damaged", source.otherEventsDamaged);
    field("raw_bytes", source.rawBytes);
    field("skipped_bytes", source.skippedBytes);
    field("throttled_triggers", source.throttled);
    field("dead_fraction", source.deadFraction);
    field("overflowed_triggers", source.overflowed);
    field("triggers_after_end", source.triggersAfterEnd);
    field("stalls", source.stalls);
    field("stalled", source.stalled);
    field("link_drops", source.linkDrops);
    field("ipbus_retries", source.ipbusRetries);
    field("cut", source.cut);
    field("unfinished", source.unfinished);
    field("armed", source.armed);
    field("trouble", source.trouble);
    field("lacks_dead_time", source.lacksDeadTime);
    field("read_share", source.readShare);
}

void linkFields(Fields& field, TaggerStatus& tagger) {
    field("model", tagger.model);
    field("models", tagger.models);
    field("backend", tagger.backend);
    field("problem", tagger.problem);
    field("threshold", tagger.threshold);
}

static void linkFields(Fields& field, BuiltCounts& built) {
    field("joined", built.joined);
    field("missing", built.missing);
    field("late", built.late);
    field("clock_mismatches", built.clockMismatches);
    field("rejoins", built.rejoins);
    field("silent", built.silent);
}

void linkFields(Fields& field, CrateStatus& crate) {
    field("number", crate.number);
    field("front_end", crate.frontEnd);
    field("problem", crate.problem);
    field("unheard", crate.unheard);
    field("messages", crate.messages);
    field("messages_lost", crate.messagesLost);
    field("built", crate.built);
    field("source", crate.source);
    field("raw_ring_level", crate.rawRingLevel);
    field("result_ring_level", crate.resultRingLevel);
    field("tagger", crate.tagger);
    field("monitoring", crate.monitoring);
    field("channels", crate.channels);
}

}  // namespace beambench::bench::net
