#pragma once

// Answers a client's questions.

#include <functional>
#include <mutex>

#include "bench/api/bench.hpp"
#include "bench/control/file_browser.hpp"
#include "bench/control/file_histograms.hpp"
#include "bench/control/trend.hpp"
#include "bench/readout/digitizer.hpp"
#include "bench/run/live_histograms.hpp"

namespace beambench::bench {

/// What the bench is doing when a question is asked.
struct Activity {
    bool busy = false;                           ///< a procedure is using the crate, or a run is setting it up
    std::optional<db::RunHeader> run;            ///< of a live run that is going on
    std::optional<std::uint32_t> crate;          ///< the one that is shown, of several
    std::shared_ptr<LiveHistograms> histograms;  ///< of the present or the last run; may be null
    std::shared_ptr<const Trend> trend;
};

/// The crate between runs. Our own emulator stays up until the settings change, so that it keeps what was written
/// to it.
class IdleCrate {
public:
    std::shared_ptr<const DigitizerInspector> get(const Settings& settings);

private:
    std::mutex mutex_;
    db::SettingList settings_;
    std::shared_ptr<const DigitizerInspector> crate_;
};

/// A browser, which stays open from one step to the next.
struct OpenFile {
    std::filesystem::path path;
    std::filesystem::file_time_type changed;
    db::SettingList settings;
    std::unique_ptr<FileBrowser> browser;
};

/// What the questions of one topic share.
struct Conversation {
    IdleCrate& idle;
    std::function<bool()> isCancelled;  ///< the client has said so, or the bench is closing
    std::function<bool()> isOvertaken;  ///< the same, or a newer question waits
    OpenFile file;
    FileHistograms histograms;
};

/// It may take long, and throws whatever goes wrong.
[[nodiscard]] Reply answerQuestion(const Ask& ask, const Activity& activity, Conversation& conversation);

}  // namespace beambench::bench
