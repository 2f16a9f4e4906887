#include "bench/histograms/event_reader.hpp"

#include "db/export/sample_times.hpp"

namespace beambench::bench {

EventReader::EventReader(const db::RunHeader& header, Options options) : options_(std::move(options)) {
    std::uint32_t index = options_.firstIndex;
    for (const db::CrateEntry& crate : db::cratesOf(header)) {
        crates_.push_back({crate.number,
                           index,
                           crate.map.size(),
                           {header, crate.number},
                           recordsOf(crate.map, crate.hasOnlyHits)});
        index += static_cast<std::uint32_t>(crate.map.size());
    }
}

bool EventReader::read(const std::filesystem::path& file, const db::midas::Event& stored, SeenEvent& event) {
    event.clear();
    bool any = false;
    for (const Crate& crate : crates_) {
        const bool isUsable = readCrate(crate, db::BankReader(file, stored, crate.number), event);
        event.lacking[crate.number % event.lacking.size()] = !isUsable;
        any = any || isUsable;
    }
    fills_ += any ? 1 : 0;
    return any;
}

bool EventReader::readCrate(const Crate& crate, const db::BankReader& banks, SeenEvent& event) {
    const std::optional<db::EventInfo> info = banks.info();
    if (!info || info->fill < 0) {
        return false;
    }
    const auto& makeTable = options_.rework.makeTable;
    const db::StoredTable* table = nullptr;
    if (info->damage == 0 && crate.records != Records::Waveforms) {
        table = banks.table(hitFollower_);
    } else if (info->damage == 0) {
        table = makeTable ? makeTable(banks) : banks.table(follower_);
    }
    if (table == nullptr) {
        ++leftOut_;
        return false;
    }
    event.fill = info->fill;
    if (crate.records != Records::Waveforms) {
        readHits(crate, banks, *table, event);
        return true;
    }
    if (!holdsPeaks(*table)) {
        banks.fail("its table of peaks has other columns than this program writes");
    }
    for (std::size_t r = 0; r < table->rows; ++r) {
        const PeakRow row = readPeak(*table, r);
        if (row.channel >= crate.channels) {
            banks.fail("a peak has a channel that the run does not have");
        }
        event.peaks.push_back({row, crate.firstIndex + row.channel, info->fill});
    }
    if (options_.readsClusters) {
        readClusters(crate, banks, event);
    }
    if (options_.stampsAll || crate.channels > 1) {
        const std::optional<double> stampNs = banks.stampNs();
        if (options_.stampsAll && !std::isfinite(stampNs.value_or(NAN))) {
            banks.fail("it has no time stamp, so it cannot be joined with the events of other runs");
        }
        const std::optional<std::uint32_t> only = stampNs ? banks.onlyChannel() : std::nullopt;
        if (stampNs && std::isfinite(*stampNs) && (only || options_.stampsAll) &&
            only.value_or(0) < crate.channels) {
            event.stampNs = *stampNs;
            event.stampedChannel = crate.firstIndex + only.value_or(0);
        }
    }
    return true;
}

void EventReader::readHits(const Crate& crate, const db::BankReader& banks, const db::StoredTable& table,
                           SeenEvent& event) const {
    if (!holdsHits(table, crate.records)) {
        banks.fail("its table of hits has other columns than this program writes");
    }
    const bool isListed = crate.records == Records::ListedHits;
    if (options_.stampsAll && !isListed) {
        banks.fail("it has no time stamp, so it cannot be joined with the events of other runs");
    }
    for (std::size_t r = 0; r < table.rows; ++r) {
        const HitRow hit = readHit(table, crate.records, r);
        if (hit.channel >= crate.channels) {
            banks.fail("a hit has a channel that the run does not have");
        }
        // A list does not say whether its firmware has measured a height or a charge.
        const PeakRow row{hit.channel, hit.timeNs,   hit.charge, hit.charge, 1 - (hit.shortCharge / hit.charge),
                          hit.widthNs, hit.saturated};
        event.peaks.push_back({row, crate.firstIndex + hit.channel, event.fill, 0, hit.driftNs});
        if (isListed && std::isfinite(hit.timeNs) && (options_.stampsAll || crate.channels > 1)) {
            event.stampNs = hit.timeNs;
            event.stampedChannel = crate.firstIndex + hit.channel;
        }
    }
}

void EventReader::readClusters(const Crate& crate, const db::BankReader& banks, SeenEvent& event) {
    const auto& reconstruct = options_.rework.reconstruct;
    const std::optional<db::Reconstruction> found = reconstruct ? reconstruct(banks) : banks.reconstruction();
    if (!found) {
        return;
    }
    sawClusters_ = true;
    const db::SampleTimes times(crate.scales, banks);
    for (const calo::Positron& own : found->positrons) {
        event.clusters.push_back({crate.number, own.mev, own.x, own.y, times.nsOf(own, found->pulses)});
    }
}

}  // namespace beambench::bench
