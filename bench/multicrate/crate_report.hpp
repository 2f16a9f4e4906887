#pragma once

#include "bench/pipeline/fragment_source.hpp"

namespace beambench::bench {

/// All that the builder knows of a crate, wherever it is read.
struct CrateReport {
    CrateStatus status;
    std::uint64_t epoch = 0;                      ///< another each time that the crate is set up
    std::shared_ptr<const db::RunHeader> header;  ///< once it has been
    bool badInput = false;                        ///< its problem lies in the settings
    bool ended = false;                           ///< every fragment has been handed on
    std::optional<std::uint64_t> triggered;       ///< fills, at the end, if it had only one epoch
    CrateRecord record;                           ///< at the end
};

}  // namespace beambench::bench
