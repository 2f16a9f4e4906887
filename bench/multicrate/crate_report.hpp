#pragma once

#include "bench/pipeline/fragment_source.hpp"

namespace beambench::bench {

/// All that the event builder knows of a crate, whether this process or a front end reads it.
struct CrateReport {
    CrateStatus status;
    std::uint64_t epoch = 0;                      ///< changes each time that the crate is set up
    std::shared_ptr<const db::RunHeader> header;  ///< null until the crate has been set up
    bool badInput = false;                        ///< the crate's problem lies in the settings
    bool ended = false;                           ///< every fragment has been handed on
    std::optional<std::uint64_t> triggered;       ///< fills; known at the end, if there was only one epoch
    CrateRecord record;                           ///< complete at the end of the run
};

}  // namespace beambench::bench
