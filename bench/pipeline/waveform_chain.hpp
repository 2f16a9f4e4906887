#pragma once

#include "bench/pipeline/calo_processor.hpp"
#include "bench/pipeline/channel_watch.hpp"
#include "bench/pipeline/live_spectra.hpp"
#include "bench/pipeline/live_view.hpp"
#include "bench/pipeline/peak_processor.hpp"
#include "bench/pipeline/pedestal_monitor.hpp"
#include "bench/tagger/tagger.hpp"

namespace beambench::bench {

/// The processors and monitors that every source of waveforms has.
struct WaveformChain {
    /// The source's description must outlive it.
    WaveformChain(const Settings& settings, const SourceInfo& source, const Tuning& tuning, Backend backend,
                  LiveFills liveFills, const std::filesystem::path& database);

    LaserTracker laser;
    CaloProcessor calo;
    Tagger tagger;
    PedestalMonitor pedestals;
    ChannelWatch watch;
    LiveView live;
    std::optional<PeakProcessor> peaks;
    std::optional<LiveSpectra> spectra;  ///< only for a viewer, and if pulses are fitted

    // These are in the order in which they take an event.
    std::vector<Processor*> processors;
    std::vector<Monitor*> monitors;
};

}  // namespace beambench::bench
