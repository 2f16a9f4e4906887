#pragma once

#include "bench/api/bench.hpp"
#include "db/waveforms/waveform_file.hpp"

namespace beambench::bench {

/// Steps through a file's fills, and stores nothing. One of the bench's runs shows the results that it holds; any
/// other recording goes through the engine.
class FileBrowser {
public:
    FileBrowser() = default;
    FileBrowser(const FileBrowser&) = delete;
    FileBrowser& operator=(const FileBrowser&) = delete;
    virtual ~FileBrowser() = default;

    /// An index beyond the last fill stands for the last. Throws InputError.
    virtual Browsed show(std::uint64_t index, std::uint32_t channel, std::span<const std::uint32_t> others) = 0;
};

/// Opens the file that the request would replay.
[[nodiscard]] std::unique_ptr<FileBrowser> browse(const RunRequest& request);

/// What `inspect` finds in the file, in one line.
[[nodiscard]] std::string describeFile(const db::WaveformSource& file);

}  // namespace beambench::bench
