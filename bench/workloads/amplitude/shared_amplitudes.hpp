#pragma once

// Matrix elements under MPI. Rank 0 reads and writes the files, and shares each batch out among all ranks.

#include "bench/support/cluster.hpp"
#include "bench/workloads/amplitude/setup.hpp"

namespace beambench::bench {

/// For rank 0: an engine that also uses the other ranks. They get the process and the top's mass and width from
/// `config`.
[[nodiscard]] std::unique_ptr<amplitude::Engine> shareOut(std::unique_ptr<amplitude::Engine> own,
                                                          const amplitude::Config& config, Cluster& cluster);
/// For the other ranks: evaluates what rank 0 sends, until dismissHelpers(). Errors are sent to rank 0.
void helpWithAmplitudes(const MatrixElementSettings& me, const AieSettings& aie, Backend backend,
                        Cluster& cluster);
void dismissHelpers(Cluster& cluster);

}  // namespace beambench::bench
