// Goes through a run's events crate by crate, and reads what all exports need of them.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "db/export/tables.hpp"
#include "db/midas/built_event.hpp"

namespace beambench::db {
namespace {

/// Whether a crate's banks are those of a muon fill. Another program may have stored only its raw data.
bool holdsFill(const midas::Event& event, const BankReader& banks) {
    return banks.hasResults() ||
           std::ranges::count(event.banks, fmt::format("CR{:02}", banks.crate()), &midas::Bank::name) != 0;
}

}  // namespace

std::vector<StoredTable> Place::tables() const {
    std::vector<StoredTable> all = banks.tables();
    if (madeTable != nullptr) {
        std::erase_if(all, [&](const StoredTable& stored) { return stored.name == madeTable->name; });
        all.push_back(*madeTable);
    }
    return all;
}

std::vector<StoredIsland> presentIslands(const BankReader& banks) {
    const std::vector<StoredChannel> channels = banks.channels();
    std::vector<StoredIsland> islands = banks.islands();
    for (StoredIsland& island : islands) {
        std::erase_if(island.traces, [&](const StoredIsland::Trace& trace) {
            return trace.channel < channels.size() && (channels[trace.channel].flags & calo::kAbsent) != 0;
        });
    }
    return islands;
}

double fillsOf(const StoredHistogram& histogram, std::size_t channel) {
    return histogram.channelFills.empty() ? NAN : static_cast<double>(histogram.channelFills[channel]);
}

double scaledBin(const Place& at, const StoredHistogram& histogram, std::size_t index) {
    const double samples = histogram.ranges[index % histogram.ranges.size()].length;
    const std::size_t channel = index / histogram.ranges.size();
    const SampleScale& scale = at.scales.of(channel);
    const double zeros = scale.zero == 0 ? 0 : fillsOf(histogram, channel) * samples * scale.zero;
    return (static_cast<double>(histogram.bins[index]) * scale.step) + zeros;
}

double scaledPedestalSum(const Place& at, const StoredHistogram& histogram, std::size_t channel) {
    const SampleScale& scale = at.scales.of(channel);
    return histogram.pedestalSums.empty()
               ? NAN
               : (histogram.pedestalSums[channel] * scale.step) + (fillsOf(histogram, channel) * scale.zero);
}

bool PlaceReader::visitNext(const std::function<void(const Place&)>& visit) {
    const std::optional<midas::Event> event = run_.next();
    if (!event) {
        return false;
    }
    const std::optional<RunHeader>& header = run_.header();
    run_.bankSets().note(run_.file(), *event);
    bool isFill = false;
    bool isFlush = false;
    std::vector<std::int64_t> missing = buildInfoOf(*event).value_or(BuildInfo{}).missing;
    for (const unsigned number : BankReader::cratesIn(*event)) {
        if (!crates_.contains(number)) {
            crates_.emplace(number,
                            Crate{{header, number}, header ? header->crate(number).map : wire::ChannelMap()});
        }
        const Crate& crate = crates_.at(number);
        const BankReader banks(run_.file(), *event, number, run_.bankSets().chosen());
        visit({banks, banks.info().value_or(EventInfo{.fill = fills_}).fill, number, flushes_, crate.scales,
               crate.map, rework_.reconstruct ? rework_.reconstruct(banks) : banks.reconstruction(),
               std::exchange(missing, {}), rework_.makeTable ? rework_.makeTable(banks) : nullptr});
        isFill = isFill || holdsFill(*event, banks);
        isFlush = isFlush || banks.hasHistogram();
    }
    fills_ += isFill ? 1 : 0;
    flushes_ += isFlush ? 1 : 0;
    return true;
}

void forEachPlace(RunReader& run, const Rework& rework, const std::function<void(const Place&)>& visit) {
    for (PlaceReader places(run, rework); places.visitNext(visit);) {
    }
}

}  // namespace beambench::db
