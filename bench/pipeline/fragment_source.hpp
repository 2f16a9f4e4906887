#pragma once

#include "bench/api/bench.hpp"
#include "bench/emulation/lab_wire.hpp"
#include "bench/pipeline/fragment.hpp"
#include "db/sqlite/database.hpp"
#include "db/sqlite/models.hpp"
#include "drivers/net/socket.hpp"

namespace beambench::bench {

/// What is stored in the database about one crate of a run.
struct CrateRecord {
    std::uint32_t crate = 0;
    std::vector<db::PedestalMeasurement> pedestals;
    std::vector<db::ModelUse> models;
};

/// The crate and the channels that the live plots show.
struct Shown {
    std::optional<std::uint32_t> crate;  ///< by default the first
    std::uint32_t channel = 0;
    std::vector<std::uint32_t> others;  ///< as PickChannel::others
};

/// Where a run's events come from: one crate, or the event builder of several. The packer's thread takes them, and
/// one other thread may call the rest.
class FragmentSource {
public:
    FragmentSource() = default;
    FragmentSource(const FragmentSource&) = delete;
    FragmentSource& operator=(const FragmentSource&) = delete;
    virtual ~FragmentSource() = default;

    /// The run's header, still without its number and settings.
    [[nodiscard]] virtual db::RunHeader header() const = 0;
    /// The plugs of the emulators that the run has started itself, for the built-in instruments.
    [[nodiscard]] virtual std::vector<LabPlug> labPlugs() const = 0;
    /// After this, the caller must take every event.
    virtual void start() = 0;
    /// Events that were already triggered are still delivered. Any thread may call it.
    virtual void stop() = 0;
    [[nodiscard]] virtual bool inputEnded() const = 0;
    /// Waits for an event, which is valid until the next call. Returns null once, at the end. By then inputEnded()
    /// must be true, and error() must be final.
    [[nodiscard]] virtual const Fragment* next() = 0;

    /// Sets the fills triggered and lost so far, and all else that the packer does not know. Any thread may call
    /// it.
    virtual void describe(RunStatus& status) const = 0;
    virtual void show(const Shown& shown) = 0;
    [[nodiscard]] virtual std::shared_ptr<const LiveFill> latestFill() = 0;
    [[nodiscard]] virtual std::shared_ptr<const LiveWiggle> latestWiggle(bool final) = 0;

    // Call it after the last event.
    [[nodiscard]] virtual std::vector<CrateRecord> records() const = 0;
    [[nodiscard]] virtual std::exception_ptr error() const = 0;
};

}  // namespace beambench::bench
