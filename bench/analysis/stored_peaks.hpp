#pragma once

#include "bench/analysis/stored_run.hpp"

namespace beambench::bench {

/// A stored run's peaks. They are measured from its islands if it has none, or if the user asks with --set for
/// another way of measuring than the run's own.
struct StoredPeaks {
    /// Throws InputError if the islands cannot give what is asked for.
    StoredPeaks(const StoredRun& run, const Settings& user);

    /// Whether export may take the run's own table without a look at its settings.
    [[nodiscard]] static bool areAsStored(const db::RunHeader& header, const Settings& user);

    Settings settings;     ///< the run's, with the user's changes
    db::RunHeader header;  ///< the run's, with the user's labels and sample period
    /// As db::Rework::makeTable. It is empty if the run's own table serves.
    std::function<const db::StoredTable*(const db::BankReader&)> makeTable;
};

}  // namespace beambench::bench
