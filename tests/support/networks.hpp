#pragma once

// ONNX models built by hand, and run on any backend.

#include <gtest/gtest.h>
#include <onnx/onnx_pb.h>

#include "bench/tagger/runner.hpp"
#include "bench/workloads/inference/network_builder.hpp"
#include "db/array_file.hpp"
#include "support/on_backend.hpp"

namespace beambench::test {

using Numbers = std::vector<float>;
using Axes = std::vector<std::int64_t>;

using Net = bench::NetworkBuilder;
using bench::chainOf;
using bench::noise;

inline Numbers numbersIn(const db::NumberArray& array) {
    std::vector<double> numbers(array.size());
    array.read(0, numbers);
    return {numbers.begin(), numbers.end()};
}

/// All of its outputs, one after the other.
inline Numbers evaluate(const inference::Model& model, const std::vector<Numbers>& inputs, Backend backend,
                        const inference::Config& config = {}) {
    const std::size_t rows = inputs.empty() ? 1 : inputs[0].size() / model.inputs()[0].size();
    bench::Runner runner(model, config, backend, rows);
    for (std::size_t port = 0; port < inputs.size(); ++port) {
        runner.load(port, inputs[port]);
    }
    runner.run(rows);
    Numbers results;
    for (std::size_t port = 0; port < model.outputs().size(); ++port) {
        const std::size_t count = rows * model.outputs()[port].size();
        results.resize(results.size() + count);
        runner.fetch(port, std::span(results).last(count));
    }
    return results;
}

}  // namespace beambench::test
