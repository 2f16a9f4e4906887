#include "bench/pipeline/peak_processor.hpp"

namespace beambench::bench {
namespace {

const EventCounter peakCount("peaks", "Pulses that were measured without a template");
const EventCounter tooManyPeaksCount("fills_with_too_many_peaks",
                                     "Fills with more peaks than can be stored, which keep none of them",
                                     EventCounter::Of::Events);

}  // namespace

void PeakProcessor::process(Event& event) {
    PeakTable* table =
        measurer_.measure(*event.banks.result, {event.samples.channels, event.raw.widthsNs, event.raw.isClipped});
    if (table == nullptr) {
        event.counts[tooManyPeaksCount] = 1;
        return;
    }
    event.counts[peakCount] = table->size();
    event.tables.push_back(table->forWriting());
}

}  // namespace beambench::bench
