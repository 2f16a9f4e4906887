#pragma once

// What happens to each fill on the engine's thread: first every processor in turn, and then every monitor.

#include "bench/api/status.hpp"
#include "bench/readout/source.hpp"

namespace beambench::bench {

/// One fill on its way through the processors.
struct Event {
    const RawEvent& raw;
    std::uint32_t waveform = 0;  ///< which of the raw event's fills it is
    db::EventInfo info;
    calo::Fill samples;  ///< it has no channels if the source gives only hits
    /// What goes into the run's file. A processor finds the results of those before it here, and adds its own.
    db::EventContent banks;
    std::vector<db::TableRows>& tables;  ///< likewise, for results that have no bank of their own
    EventCounts counts;
};

/// Looks at events, and changes nothing in the run's file.
class Monitor {
public:
    Monitor() = default;
    Monitor(const Monitor&) = delete;
    Monitor& operator=(const Monitor&) = delete;
    virtual ~Monitor() = default;

    /// Called on the engine's thread, so it must be quick.
    virtual void observe(const Event& event) = 0;
    /// Adds its counters and histograms to the status. Called on other threads.
    virtual void describe(RunStatus& /*status*/) const {}
};

/// Turns an event into banks and counts.
class Processor {
public:
    Processor() = default;
    Processor(const Processor&) = delete;
    Processor& operator=(const Processor&) = delete;
    virtual ~Processor() = default;

    /// The tables that it adds to each event.
    [[nodiscard]] virtual std::span<const db::TableLayout> tables() const { return {}; }
    /// What it adds to the event must stay valid until its next call. It should allocate nothing.
    virtual void process(Event& event) = 0;
    /// After the last event: adds what it has summed up and not yet handed on. Returns whether there was anything.
    virtual bool finish(db::EventContent& /*banks*/) { return false; }
    /// Adds its state to the status. Called on other threads.
    virtual void describe(RunStatus& /*status*/) const {}
};

/// Makes a processor for one crate of a run, or gives null if the run needs none. The source's description
/// outlives it.
using ProcessorMaker = std::unique_ptr<Processor> (*)(const Settings&, const SourceInfo&);

/// The processors that every run tries after the calorimeter's engine and the pile-up network.
inline std::vector<ProcessorMaker>& furtherProcessors() {
    static std::vector<ProcessorMaker> makers;
    return makers;
}

inline bool registerProcessor(ProcessorMaker maker) {
    furtherProcessors().push_back(maker);
    return true;
}

}  // namespace beambench::bench
