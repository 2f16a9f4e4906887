#pragma once

// Histograms of stored runs.

#include "bench/histograms/filler.hpp"
#include "bench/histograms/histogram_files.hpp"
#include "bench/report/report.hpp"

namespace beambench::bench {

struct RunChoice {
    std::vector<std::string> runs;  ///< each by its number in the database, or its first file
    /// The runs are the channels of one recording, which are joined by their time stamps. Otherwise they are added
    /// up.
    bool together = false;
};

/// What was counted in some runs.
struct CountedRuns {
    std::vector<Counted> histograms;
    std::optional<Filler> filler;  ///< what they were counted with
    DataChannels channels;         ///< of the last run, or of all that were joined
    std::vector<std::filesystem::path> files;
    std::vector<std::int64_t> numbers;
    db::RunHeader first;
    std::uint64_t fills = 0;
    std::uint64_t leftOut = 0;       ///< as EventReader::leftOut()
    std::vector<std::string> flaws;  ///< why the counts are not those of all the data, as for a damaged file
    bool isTruncated = false;

    /// Such as "run 3".
    [[nodiscard]] std::string source() const;
    /// Adds which data were read, and marks the report as failed if there are flaws.
    void describe(Report& report) const;
};

/// Gives the histograms to fill, from the first run's settings and channels.
using MakeFiller = std::function<Filler(const Settings& ofRun, DataChannels channels)>;

/// Throws InputError.
[[nodiscard]] CountedRuns countRuns(const RunChoice& choice, const MakeFiller& makeFiller,
                                    const Settings& settings, const std::filesystem::path& database);

struct HistogramRequest {
    RunChoice choice;
    /// Without an x, the histograms are those of the settings, or else of the run's settings, or else each
    /// channel's spectra.
    HistogramSettings definition;
    HistogramFile out;  ///< its path may be empty
};

struct FilledHistograms {
    CountedRuns counted;
    std::vector<Histogram> histograms;  ///< with their fits
};

/// Writes no file. Throws InputError.
[[nodiscard]] FilledHistograms fillHistograms(const HistogramRequest& request, const Settings& settings,
                                              const std::filesystem::path& database);

/// Fails the report for a fit that gave no result, and warns of one that does not describe the data.
void judgeFits(std::span<const Histogram> histograms, Report& report);

/// The report fails if a fit does, or if a run is not whole.
[[nodiscard]] Report reportHistograms(const HistogramRequest& request, const Settings& settings,
                                      const std::filesystem::path& database);

}  // namespace beambench::bench
