#pragma once

#include <future>
#include <mutex>

#include "bench/histograms/coincidences.hpp"
#include "bench/histograms/event_reader.hpp"
#include "bench/histograms/filler.hpp"
#include "bench/pipeline/fragment.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench {

/// The histograms of a run. They are filled from the bytes of each event that has been written, so they have the
/// counts that `histogram` finds in the file.
class LiveHistograms {
public:
    /// Throws InputError if the run's channels lack what a definition needs.
    LiveHistograms(std::vector<Definition> definitions, const db::RunHeader& header, const Settings& settings);

    // The packer's thread calls these.
    void add(const Fragment& written);
    void finish();

    /// With the spectra of that crate, or of the first. They are renewed about twice a second on a thread of their
    /// own, and are null before the first time. With `final` it waits for all data. Only one thread may call it.
    [[nodiscard]] std::shared_ptr<const RunHistograms> latest(std::optional<std::uint32_t> crate, bool final);

private:
    using Clock = std::chrono::steady_clock;

    [[nodiscard]] std::shared_ptr<const RunHistograms> renew(std::uint32_t crate);

    std::mutex mutex_;  ///< guards the two fillers
    Filler defined_;
    Filler spectra_;

    std::filesystem::path name_{"the run"};  ///< for messages
    db::midas::BankSplitter splitter_;
    EventReader reader_;
    Coincidences coincidences_;
    SeenEvent event_;
    RepeatedWarning warning_;

    std::vector<std::uint32_t> crates_;
    Clock::time_point began_;
    Clock::time_point next_;
    std::shared_ptr<const RunHistograms> shown_;
    std::future<std::shared_ptr<const RunHistograms>> coming_;
};

}  // namespace beambench::bench
