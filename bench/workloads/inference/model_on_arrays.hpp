#pragma once

// A model on arrays in memory.

#include "bench/workloads/inference/input_check.hpp"
#include "db/model_file.hpp"

namespace beambench::bench {

/// It keeps its engine and its scratch memory from call to call. Faults throw InputError.
class ModelOnArrays {
public:
    ModelOnArrays(const std::filesystem::path& file, inference::Precision precision, Backend backend);

    /// The model's inputs, with the sizes that it fixes.
    [[nodiscard]] const std::vector<inference::GraphInput>& inputs() const { return inputs_; }

    /// Checks that there is a fitting array for each input, makes the engine ready, and returns the number of
    /// rows.
    std::uint64_t prepare(std::span<const db::NumberArray* const> arrays);
    /// These two are for after prepare().
    [[nodiscard]] const std::vector<inference::Port>& outputs() const { return model_->outputs(); }
    /// All rows are float32, and all are in the GPU's memory or all in the host's.
    void run(std::uint64_t rows, std::span<const void* const> from, std::span<void* const> to, bool onDevice);

private:
    /// Runs at most one block of rows, which are where the engine can reach them.
    void runBlock(std::size_t rows, std::span<const void* const> from, std::span<void* const> to);
    void runBlockThroughGpu(std::size_t rows, std::span<const void* const> from, std::span<void* const> to);

    std::string name_;
    std::string onnx_;
    std::vector<inference::GraphInput> inputs_;
    inference::Precision precision_;
    Backend backend_;
    db::KernelFolder cache_;
    std::vector<std::size_t> rowShape_;
    std::unique_ptr<inference::Model> model_;
    std::unique_ptr<inference::Engine> engine_;
    Buffer scratch_;
};

}  // namespace beambench::bench
