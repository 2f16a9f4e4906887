#pragma once

#include "bench/analysis/run_histograms.hpp"
#include "bench/api/questions.hpp"

namespace beambench::bench {

/// The histograms of one stored run, which is read again only for those that it has not yet counted.
class FileHistograms {
public:
    /// The peaks are those that the run has stored. Throws InputError.
    [[nodiscard]] Reply count(const CountHistograms& wanted, Settings settings,
                              const std::filesystem::path& database);

private:
    /// All that the counts depend on, apart from their definitions.
    struct Basis {
        std::filesystem::path file;
        std::filesystem::file_time_type changed;
        db::SettingList settings;
        std::vector<Table::Row> energyScales;

        bool operator==(const Basis&) const = default;
    };

    Basis basis_;
    std::vector<Counted> spectra_;
    std::string flaws_;
    HistogramSections runsOwn_;
    HistogramSections defined_;
    std::unique_ptr<Filler> filler_;
};

}  // namespace beambench::bench
