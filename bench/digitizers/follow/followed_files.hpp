#pragma once

#include "bench/digitizers/follow/growing_file.hpp"
#include "bench/readout/source.hpp"

namespace beambench::bench {

/// The files that a digitizer's own program is writing, as one stream of events. If there are several, each is one
/// channel. Their records are joined in turn, unless they are hits that have a time of their own and no event
/// number. A file of such hits may stay empty, as that of a silent channel does.
class FollowedFiles {
public:
    /// `pattern` is a path that may have the wildcards * and ?. It waits for the first records, and calls
    /// `whileWaiting` often. Throws InputError.
    FollowedFiles(const std::string& pattern, const Settings& settings, const std::function<void()>& whileWaiting);

    [[nodiscard]] const SourceInfo& info() const { return info_; }

    /// The next event, if there is one yet. It is valid until the next call. Throws InputError.
    std::optional<RawEvent> next();
    /// How many records were left out since the last call, because they do not fit the run or lack their partners.
    std::uint64_t takeLosses();

private:
    struct Part {
        GrowingFile file;
        std::optional<db::FillReader::Record> waiting;  ///< a record that is read, and not yet in an event
        std::uint64_t countedMisfits = 0;
        bool isOpen = false;
    };

    void awaitFiles(const std::string& pattern, const Settings& settings,
                    const std::function<void()>& whileWaiting);
    void describe(const Settings& settings);
    [[nodiscard]] bool hasHits() const;
    void requireAlike(Part& part) const;
    void openLateFiles();
    [[nodiscard]] std::span<std::int16_t> samplesOf(std::size_t part);
    [[nodiscard]] std::optional<db::FillReader::Record> nextHit();
    [[nodiscard]] std::optional<db::FillReader::Record> nextJoined();

    std::vector<Part> parts_;
    SourceInfo info_;
    std::vector<std::int16_t> samples_;
    std::vector<float> widthsNs_;
    std::uint64_t unjoined_ = 0;
    std::chrono::steady_clock::time_point nextLookAtLateFiles_;
};

}  // namespace beambench::bench
