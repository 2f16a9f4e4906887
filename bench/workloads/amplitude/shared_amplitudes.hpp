#pragma once

// Matrix elements on a cluster. The leader reads and writes the files, and deals each batch out.

#include "bench/support/cluster.hpp"
#include "bench/workloads/amplitude/setup.hpp"

namespace beambench::bench {

/// The leader's engine, with the other ranks behind it. They take its process and the top's mass and width from
/// `config`.
[[nodiscard]] std::unique_ptr<amplitude::Engine> shareOut(std::unique_ptr<amplitude::Engine> own,
                                                          const amplitude::Config& config, Cluster& cluster);
/// For the other ranks, until they are dismissed. Their errors go to the leader.
void helpWithAmplitudes(const MatrixElementSettings& me, const AieSettings& aie, Backend backend,
                        Cluster& cluster);
void dismissHelpers(Cluster& cluster);

}  // namespace beambench::bench
