#pragma once

#include <functional>

#include "bench/pipeline/polarity_vote.hpp"
#include "bench/readout/source.hpp"

namespace beambench::bench {

/// The constants and the engine's configuration that suit a source's data.
struct Tuning {
    db::RunConstants constants;
    calo::Config config;
    /// A live source has shown no data yet, so its first fills decide these.
    std::optional<PolarityVote> vote;
    bool checksTemplates = false;
};

/// A recording is looked at first. That gives its polarity, and leaves out the templates that do not fit it.
/// Throws InputError.
[[nodiscard]] Tuning tuneTo(const SourceInfo& source, const Settings& settings, const RunRequest& request,
                            db::Database& database, const std::function<bool()>& isCancelled = {});

}  // namespace beambench::bench
