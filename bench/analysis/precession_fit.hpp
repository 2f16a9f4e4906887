#pragma once

#include "bench/report/report.hpp"
#include "bench/settings/settings.hpp"
#include "db/io/output_file.hpp"

namespace beambench::bench {

struct FitRequest {
    std::vector<std::string> inputs;  ///< runs, by number or by first file; or one CSV histogram
    std::optional<std::string> blindingPhrase;
    std::string out;  ///< a folder for plots and tables; may be empty
    db::Existing existing = db::Existing::Keep;
};

/// Fits the precession frequency by the T-method and the Q-method. If one method fails, the report has the other's
/// result and is marked as failed. If both do, it throws precession::FitError.
[[nodiscard]] Report fitPrecession(const FitRequest& request, const Settings& settings,
                                   const std::filesystem::path& database);

}  // namespace beambench::bench
