#include "bench/run/packer_stage.hpp"

#include <utility>

#include "beambench/calo.hpp"
#include "bench/support/host_clock.hpp"

namespace beambench::bench {

PackerStage::PackerStage(db::RunWriter writer) : writer_(std::move(writer)) {
    publish();
}

void PackerStage::write(const Fragment& fragment) {
    try {
        writer_.write(fragment.eventId, fragment.unixTime, fragment.banks);
    } catch (const std::exception&) {
        discard(fragment);
        throw;
    }
    if (fragment.isFill) {
        ++tally_.fills.written;
        tally_.fills.damaged += fragment.damage != 0 ? 1 : 0;
        tally_.damage |= fragment.damage;
        tally_.counts.add(fragment.counts);
        const db::Timeline& t = fragment.timeline;
        // A recording has no times of reading, and the host's clock may be set back.
        const auto between = [](std::int64_t from, std::int64_t to) {
            return from != 0 && to > from ? static_cast<double>(to - from) / 1e9 : 0;
        };
        tally_.stages.reading += between(t.headerRead, t.dataRead);
        tally_.stages.waiting += between(t.dataRead, t.engineStart);
        tally_.stages.engine += between(t.engineStart, t.processed);
        tally_.stages.writing += between(t.processed, unixNowNs());
    }
    publish();
}

void PackerStage::discard(const Fragment& fragment) {
    tally_.fills.lost += fragment.isFill ? 1 : 0;
    publish();
}

void PackerStage::finish(const db::SubrunEnd& end) {
    writer_.close(end);
    publish();
}

void PackerStage::publish() {
    tally_.bytes = writer_.bytes();
    shared_.update([&](Tally& shared) { shared = tally_; });
    files_.update([&](std::vector<std::filesystem::path>& files) {
        files.insert(files.end(), writer_.files().begin() + std::ssize(files), writer_.files().end());
    });
}

}  // namespace beambench::bench
