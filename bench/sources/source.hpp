#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "bench/bench.hpp"
#include "bench/constants.hpp"
#include "db/midas/banks.hpp"
#include "drivers/wire/unpacker.hpp"

namespace beambench::bench {

/// What the reader hands to the engine: a crate's event, or a fill of plain waveforms.
struct RawEvent {
    std::optional<wire::CrateEvent> crate;
    std::span<const std::int16_t> plain;  ///< channel by channel
    db::EventInfo info;                   ///< of its first fill
    /// One for a muon trigger, none for a laser, and one for each waveform of a front-panel readout.
    std::uint32_t fills = 0;
    db::Timeline timeline;
};

struct SourceInfo : Subject {
    std::string kind;  ///< as RunHeader::source
    std::string origin;
    std::uint32_t samples = 0;
    std::size_t largestEventBytes = 0;
    std::optional<utca::Endpoint> ownEmulator;
    std::vector<std::int64_t> offsetSets;  ///< the calibrations that were written to the crate
};

struct SourceCounts {
    std::uint64_t triggered = 0;  ///< fills handed over, and fills lost
    std::uint64_t lost = 0;
    SourceStatus status;
};

/// Where a run's data come from. One thread reads; any may stop it and ask for its counts.
class Source {
public:
    Source() = default;
    Source(const Source&) = delete;
    Source& operator=(const Source&) = delete;
    virtual ~Source() = default;

    [[nodiscard]] virtual const SourceInfo& info() const = 0;
    /// Hands over every event, until the input ends, the run has its fills or seconds, or stop() has taken effect.
    /// The counts are final when it returns or throws.
    virtual void read(const wire::Reserve& reserve, const std::function<void(const RawEvent&)>& deliver) = 0;
    /// What was triggered before this is still delivered.
    virtual void stop() = 0;
    [[nodiscard]] virtual SourceCounts counts() const = 0;
};

/// Finds the crate and sets it up. Its triggers start with read().
[[nodiscard]] std::unique_ptr<Source> openCrate(const Settings& settings, const StartRun& request,
                                                db::Database& database);
[[nodiscard]] std::unique_ptr<Source> openRecording(const Settings& settings, const StartRun& request);

}  // namespace beambench::bench
