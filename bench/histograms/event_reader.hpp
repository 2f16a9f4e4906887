#pragma once

#include "bench/histograms/event.hpp"
#include "bench/hits/hit_table.hpp"
#include "db/export/tables.hpp"

namespace beambench::bench {

/// Takes the peaks, hits and clusters out of a run's events. A live run and a stored one both go through it, so
/// they give the same counts.
class EventReader {
public:
    struct Options {
        bool readsClusters = false;
        /// Every event is to be grouped by its time stamp, and not only the hits of single channels.
        bool stampsAll = false;
        std::uint32_t firstIndex = 0;  ///< the place of the run's first channel among the DataChannels
        db::Rework rework;
    };

    EventReader(const db::RunHeader& header, Options options);

    /// Returns false for an event without a fill that can be used. Throws InputError for damaged banks.
    bool read(const std::filesystem::path& file, const db::midas::Event& stored, SeenEvent& event);

    [[nodiscard]] std::uint64_t fills() const { return fills_; }
    /// The fills that were left out, since they are damaged or have no peaks stored. Each crate counts by itself.
    [[nodiscard]] std::uint64_t leftOut() const { return leftOut_; }
    [[nodiscard]] bool sawClusters() const { return sawClusters_; }

private:
    struct Crate {
        std::uint32_t number = 0;
        std::uint32_t firstIndex = 0;
        std::size_t channels = 0;
        db::ChannelScales scales;
        Records records = Records::Waveforms;
    };

    bool readCrate(const Crate& crate, const db::BankReader& banks, SeenEvent& event);
    void readHits(const Crate& crate, const db::BankReader& banks, const db::StoredTable& table,
                  SeenEvent& event) const;
    void readClusters(const Crate& crate, const db::BankReader& banks, SeenEvent& event);

    Options options_;
    std::vector<Crate> crates_;
    db::TableFollower follower_{kPeakTable};
    db::TableFollower hitFollower_{kHitTable};
    std::uint64_t fills_ = 0;
    std::uint64_t leftOut_ = 0;
    bool sawClusters_ = false;
};

}  // namespace beambench::bench
