#pragma once

// What the bench knows of any digitizer. Each kind has a folder in bench/digitizers, and registers itself.

#include <functional>
#include <memory>

#include "bench/readout/source.hpp"
#include "bench/readout/timing_system.hpp"
#include "bench/report/finding.hpp"
#include "bench/support/claim.hpp"

namespace beambench::bench {

/// What a measurement needs is not on this bench. A procedure then marks its channels as not tested.
class NotAvailable : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The events that a run or a procedure asks a digitizer for.
struct Acquisition {
    enum class Trigger : std::uint8_t {
        AsSet,     ///< whatever trigger the settings choose, as in a run
        Software,  ///< the digitizer triggers itself, as fast as its events are read
        Laser,     ///< the laser's shots, each one fill. Without a laser, the source throws NotAvailable
    };

    Trigger trigger = Trigger::AsSet;
    std::optional<std::uint64_t> triggers;  ///< the source ends after this many; with AsSet, after this many fills
    std::optional<double> seconds;
    /// Only events from now on will do, as for a point of a scan. That matters for a digitizer that keeps old
    /// ones.
    bool onlyNew = false;
};

/// The codes of the DACs that shift the baselines, by channel.
using OffsetCodes = std::map<std::uint32_t, std::uint16_t>;

/// One device, or one crate of them. One thread uses it at a time, and failures throw DeviceError.
class Digitizer {
public:
    enum class Use : std::uint8_t {
        Run,   ///< every channel must work
        Test,  ///< channels that do not work are left out, and problemOf() says why
    };

    Digitizer() = default;
    Digitizer(const Digitizer&) = delete;
    Digitizer& operator=(const Digitizer&) = delete;
    virtual ~Digitizer() = default;

    /// Its channels, their sample period, range and unit, and whether it is emulated.
    [[nodiscard]] virtual const Detector& detector() const = 0;
    [[nodiscard]] virtual std::string address() const = 0;
    /// The ways in which the bench's instruments act on an emulated detector. Real hardware has none.
    [[nodiscard]] virtual std::vector<LabPlug> labPlugs() const { return {}; }

    /// Writes the stored constants that are in force, such as its offsets, to the device.
    virtual void configure(db::Database& /*database*/) {}
    /// Sets it up for these events, which start with the source's read(). It must outlive the source, and has one
    /// source at a time.
    [[nodiscard]] virtual std::unique_ptr<Source> open(const Settings& settings,
                                                       const Acquisition& acquisition) = 0;

    // The rest are optional: a digitizer overrides those that its hardware supports.

    /// Closes the connections that would keep a run from the device. configure() comes before it is used again.
    virtual void release() {}
    /// Why a channel cannot be used. Empty if it can.
    [[nodiscard]] virtual std::string problemOf(std::uint32_t /*channel*/) const { return ""; }
    /// What the database calls the input that a channel is cabled to. Empty if it has no name of its own.
    [[nodiscard]] virtual std::string inputOf(std::uint32_t /*channel*/) const { return ""; }
    /// Writes test patterns to a channel's registers, and returns how many were read back wrong.
    virtual unsigned countRegisterErrors(std::uint32_t /*channel*/) { return 0; }
    /// The present code of each channel that has an offset DAC.
    [[nodiscard]] virtual OffsetCodes offsets() const { return {}; }
    /// Channels without a code stay as they are.
    virtual void setOffsets(const OffsetCodes& /*codes*/) {}
};

/// Direct access to a digitizer, which never disturbs a run that is using it. A function that the digitizer does
/// not support throws InputError.
class DigitizerInspector {
public:
    DigitizerInspector() = default;
    DigitizerInspector(const DigitizerInspector&) = delete;
    DigitizerInspector& operator=(const DigitizerInspector&) = delete;
    virtual ~DigitizerInspector() = default;

    [[nodiscard]] virtual bool isEmulated() const = 0;
    [[nodiscard]] virtual Table boards() const;
    /// Writes the register that `access` names, if any, and then reads all of that chip.
    [[nodiscard]] virtual Table registers(const AccessRegisters& access) const;
    /// Passes a user's line to the emulator, as `beambench emulate tell` does.
    virtual void tell(const std::string& line) const;
};

/// The crates of a run that share one timing system.
class DigitizerGroup {
public:
    DigitizerGroup() = default;
    DigitizerGroup(const DigitizerGroup&) = delete;
    DigitizerGroup& operator=(const DigitizerGroup&) = delete;
    virtual ~DigitizerGroup() = default;

    /// The run's settings, with the addresses of any emulators that were started for it.
    [[nodiscard]] virtual const Settings& settings() const = 0;
    [[nodiscard]] virtual TimingSystem& timing() const = 0;
    [[nodiscard]] virtual std::vector<LabPlug> labPlugs() const = 0;
    /// As openLiveSource(), for one of its crates. Any thread may call it.
    [[nodiscard]] virtual std::unique_ptr<Source> open(const Settings& crate, const Acquisition& acquisition,
                                                       db::Database& database) const = 0;
};

/// The channels and the length of a record, as the settings ask for them.
struct RecordShape {
    wire::ChannelMap map;
    std::uint32_t samples = 0;  ///< 0 if it gives hits, and no waveforms
    double sampleNs = 0;
    std::string detector;    ///< as Detector::detector
    bool isGuessed = false;  ///< only the device knows which of its inputs are in use
    std::string_view unit;   ///< of the samples; empty for ADC counts

    [[nodiscard]] double lengthNs() const { return samples * sampleNs; }
};

/// A device that one process at a time may own.
struct DeviceName {
    std::string key;   ///< the same for all ways to write its address
    std::string text;  ///< for messages, such as "the crate at 10.0.0.1"
};

struct PluggedDigitizer {
    std::string address;  ///< for digitizer.address
    std::string problem;  ///< why it cannot be used now; empty if it can
};

/// A kind of digitizer, chosen by digitizer.kind. Its functions get the settings of one crate, as eachCrate()
/// gives them, except `openGroup` and `examine`, which get those of all crates.
struct DigitizerKind {
    std::string_view name;
    /// It touches no device, and throws InputError for settings that the kind cannot record.
    std::function<RecordShape(const Settings&)> shapeOf;
    /// Opens the device or, if the settings name none, starts an emulator. It calls `whileWaiting` often, which
    /// may throw to give up.
    std::function<std::unique_ptr<Digitizer>(const Settings&, Digitizer::Use, std::function<void()> whileWaiting)>
        open;

    // The rest may be left out.

    /// Nothing if the settings name no device.
    std::function<std::optional<DeviceName>(const Settings&)> deviceOf;
    /// `address` is the device's address if a run is using it, and otherwise empty.
    std::function<std::unique_ptr<DigitizerInspector>(const Settings&, const std::string& address)> inspect;
    std::function<std::unique_ptr<DigitizerGroup>(const Settings&)> openGroup;
    /// What `beambench doctor` finds at the address in the settings.
    std::function<std::vector<Finding>(const Settings&)> examine;
    /// The devices of this kind that are plugged into this computer.
    std::function<std::vector<PluggedDigitizer>()> findPlugged;
    /// Serves its emulator on a TCP port, by default its usual one, until `meanwhile` returns.
    std::function<void(const Settings&, std::optional<std::uint16_t> port,
                       const std::function<void(const std::string& address)>& meanwhile)>
        serve;
    std::string_view summary;  ///< what it is, such as "an oscilloscope of Acme's"
    /// The assignments with which `beambench speed digitizers` times it. If there are none, it is not timed.
    std::vector<std::string> speedSettings;
    unsigned clockBits = 63;  ///< the width of its time stamps, which wrap around to 0
    bool hasEmulator = true;
};

/// Returns false if there is a kind of that name already. Call it before any run or procedure starts.
bool registerDigitizer(const DigitizerKind& kind);
/// In the order of their names.
[[nodiscard]] std::vector<const DigitizerKind*> allDigitizerKinds();
/// Throws InputError, which lists the kinds, for an unknown digitizer.kind.
[[nodiscard]] const DigitizerKind& digitizerKindOf(const Settings::DigitizerChoice& choice);

enum class CrateRight : std::uint8_t {
    Control,  ///< the right to control the device; a run has it even for the crates that its front ends read
    Readout,  ///< the right to set it up and read its data
    Chips,    ///< the right to talk to its channel chips, which answer one request at a time
};
/// Claims the crates, whose settings come from eachCrate(). An emulator that a program starts for itself needs no
/// claim. Throws DeviceBusy.
[[nodiscard]] std::vector<Claim> claimCrates(std::span<const Settings> crates,
                                             std::initializer_list<CrateRight> rights);

/// Opens and configures the digitizer of the settings, and sets it up for a run. The source owns it.
[[nodiscard]] std::unique_ptr<Source> openLiveSource(const Settings& crate, const Acquisition& acquisition,
                                                     db::Database& database,
                                                     const std::function<bool()>& isCancelled = {});
/// Throws InputError if the kind offers no direct access to its boards.
[[nodiscard]] std::unique_ptr<DigitizerInspector> inspectDigitizer(const Settings& crate,
                                                                   const std::string& address = "");

}  // namespace beambench::bench
