#pragma once

// The operations behind the commands `infer`, `study pileup` and `study tpc`.

#include "bench/report/report.hpp"
#include "bench/settings/settings.hpp"
#include "bench/workloads/inference/infer_file.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::bench {

/// As inferFile(). The report fails if a row gives a result that is not finite.
[[nodiscard]] Report reportInference(const InferRequest& request);

struct NetworkStudyRequest {
    std::string model;  ///< an ONNX file; empty for the built-in network
    Backend backend = Backend::Auto;
    std::filesystem::path out;  ///< a folder for features.npy and truth.npy, to train on; may be empty
    db::Existing existing = db::Existing::Keep;
};

/// The settings must have their seed.
[[nodiscard]] Report reportPileupStudy(const NetworkStudyRequest& request, const Settings& settings,
                                       std::uint64_t fills, db::Database& database);
[[nodiscard]] Report reportTpcStudy(const NetworkStudyRequest& request, inference::Precision precision,
                                    std::int64_t seed, std::uint64_t clusters);

}  // namespace beambench::bench
