#pragma once

// The lists of fields for crate_status.proto and live_plots.proto, which front ends and clients both use.

#include "bench/api/status.hpp"
#include "bench/net/fields.hpp"

namespace beambench::bench::net {

void linkFields(Fields& field, db::RunHeader& header);
void linkFields(Fields& field, db::Conditions& conditions);
void linkFields(Fields& field, Histogram& histogram);
void linkFields(Fields& field, Monitoring& monitoring);
void linkFields(Fields& field, std::vector<ChannelStatus>& channels);
void linkFields(Fields& field, SourceStatus& source);
void linkFields(Fields& field, TaggerStatus& tagger);
void linkFields(Fields& field, CrateStatus& crate);
void linkFields(Fields& field, LiveFill& fill);
void linkFields(Fields& field, LiveWiggle& wiggle);

}  // namespace beambench::bench::net
