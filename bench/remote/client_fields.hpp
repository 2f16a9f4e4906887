#pragma once

// The lists of fields for commands.proto and snapshot.proto.

#include "bench/api/bench.hpp"
#include "bench/net/fields.hpp"

namespace beambench::bench::net {

void linkFields(Fields& field, Command& command);
/// Leaves out the run's header, and the members that a client sets for itself.
void linkFields(Fields& field, Snapshot& snapshot);

/// Throws InputError if a received run has the state of a channel that its header does not place.
void requireChannelsFitHeader(const RunStatus& run);

}  // namespace beambench::bench::net
