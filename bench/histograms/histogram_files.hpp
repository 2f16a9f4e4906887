#pragma once

#include <span>

#include "bench/api/histogram.hpp"
#include "db/io/output_file.hpp"
#include "db/report/plot.hpp"

namespace beambench::bench {

struct HistogramFile {
    std::filesystem::path path;  ///< its ending gives its format
    db::Existing existing = db::Existing::Keep;
    bool logarithmic = false;  ///< for the counts in pictures
};

/// Throws InputError if the file could not be written as asked, so that no long reading comes before that.
void requireWritable(const HistogramFile& file);

/// `source` says in words which data the histograms are of. `json` is what a .json file gets.
void writeHistograms(const HistogramFile& file, std::span<const Histogram> histograms, const std::string& source,
                     const std::string& json);

[[nodiscard]] db::Plot plotOf(const Histogram& histogram, bool logarithmic);

}  // namespace beambench::bench
