#pragma once

#include "beambench/inference.hpp"
#include "db/array_file.hpp"
#include "engine/inference/onnx/graph.hpp"

namespace beambench::bench {

/// The shape of one row, for a model that leaves it open.
[[nodiscard]] std::vector<std::size_t> rowShapeOf(const db::NumberArray& array);

/// The number of rows in the arrays, of which there is one for each of the model's inputs. Throws InputError if
/// they do not fit the model.
[[nodiscard]] std::uint64_t rowsIn(std::span<const db::NumberArray* const> arrays, const inference::Model& model);

/// How many of the rows to compute at a time, so that the memory is bounded.
[[nodiscard]] std::size_t rowsInBlock(const inference::Model& model, std::uint64_t rows);

/// Throws InputError if an array's numbers lose their meaning as the model's input: integers that FP32 changes,
/// doubles that differ only in the digits which FP32 drops, or numbers that an integer input cannot take.
void requireFaithful(const db::NumberArray& array, std::size_t rowSize, const inference::GraphInput& input);

}  // namespace beambench::bench
