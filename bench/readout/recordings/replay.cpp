#include "bench/readout/recordings/replay.hpp"

#include <fmt/core.h>

namespace beambench::bench {

void Replay::describeOriginal(const db::RunHeader& header, unsigned crate) {
    db::CrateEntry entry = header.crate(crate);
    info_.emulated = header.emulated;
    info_.detector.clear();
    info_.unixNs = header.takenUnixNs;
    info_.conditions = header.conditions;
    info_.panel = header.panel;
    info_.recorded = std::move(entry.constants);
    if (info_.map == entry.map) {
        info_.channels = std::move(entry.channels);
    }
}

std::uint64_t fillsThatNeedRawData(const Settings::Record& record, const RunRequest& request) {
    return record.replay == Settings::Record::Replay::Whole ? request.fills.value_or(UINT64_MAX) : 0;
}

void refuseFillWithoutRawData(const db::RunReader& run, const db::midas::Event& event) {
    run.file().fail(
        fmt::format("the fill at byte {} kept no raw data, so the run cannot be processed again. "
                    "`export` and `fit` work from its islands, and fit them again with --set "
                    "calib.use=latest. To process only the fills that kept theirs, give --set "
                    "record.replay=raw_fills. A run keeps all with --set record.raw_prescale=1",
                    event.offset));
}

}  // namespace beambench::bench
