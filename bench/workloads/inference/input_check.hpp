#pragma once

#include "db/array_file.hpp"
#include "engine/inference/onnx/graph.hpp"

namespace beambench::bench {

/// Throws InputError if a file's numbers lose their meaning as the model's input: integers that FP32 changes,
/// doubles that differ only in the digits which FP32 drops, or numbers that an integer input cannot take.
void requireFaithful(const db::ArrayReader& array, std::size_t rowSize, const inference::GraphInput& input);

}  // namespace beambench::bench
