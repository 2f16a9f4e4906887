#pragma once

// A model on arrays, whatever holds them.

#include "bench/workloads/inference/input_check.hpp"
#include "db/model_file.hpp"

namespace beambench::bench {

/// It keeps its engine and its scratch memory from call to call. Faults throw InputError.
class ModelOnArrays {
public:
    using Arrays = std::span<const db::NumberArray* const>;

    ModelOnArrays(const std::filesystem::path& file, inference::Precision precision, Backend backend);

    /// The model's inputs, with the sizes that it fixes.
    [[nodiscard]] const std::vector<inference::GraphInput>& inputs() const { return inputs_; }

    /// Checks that there is a fitting array for each input, makes the engine ready, and returns the number of
    /// rows. If the model's rows depend on each other, the whole arrays are one row. In FP16, a new engine tries
    /// the first rows, unless they are on the GPU.
    std::uint64_t prepare(Arrays arrays, bool onDevice = false);

    /// The rest is for after prepare().
    [[nodiscard]] const inference::Model& model() const { return *model_; }
    [[nodiscard]] const inference::Engine& engine() const { return *engine_; }
    /// The shape of the array for an output.
    [[nodiscard]] std::vector<std::uint64_t> shapeOf(const inference::Port& output, std::uint64_t rows) const;
    /// Rows are held as storageOf() says, and all are in the GPU's memory or all in the host's. The CPU backend
    /// shares many rows among all cores.
    void run(std::uint64_t rows, std::span<const void* const> from, std::span<void* const> to, bool onDevice);

private:
    using Shapes = std::vector<std::vector<std::size_t>>;

    /// Where some rows of all the inputs and outputs are.
    struct Rows {
        std::size_t count = 0;
        std::vector<const void*> from;
        std::vector<void*> to;
    };

    /// Loads the model for these arrays, unless it has that already, and returns their rows.
    std::uint64_t load(Arrays arrays);
    void loadWhole(const Shapes& shapes);
    [[nodiscard]] Rows partOf(const Rows& all, std::size_t first, std::size_t most) const;
    /// The rows are where the engine can reach them.
    void runInPlace(const Rows& rows, Buffer& scratch) const;
    void runOnAllCores(const Rows& rows);
    void runThroughGpu(const Rows& rows);

    std::string name_;
    std::string onnx_;
    std::vector<inference::GraphInput> inputs_;
    inference::Precision precision_;
    Backend backend_;
    db::KernelFolder cache_;
    bool isWhole_ = false;
    Shapes shapes_;  ///< what the model was loaded for: of the rows, or of the whole arrays
    std::unique_ptr<inference::Model> model_;
    std::unique_ptr<inference::Engine> engine_;
    std::vector<Buffer> scratch_;  ///< for each thread
};

/// Doubles for a wide port, and FP32 for any other.
[[nodiscard]] inline inference::Storage storageOf(const inference::Port& port) {
    return port.wide ? inference::Storage::Double : inference::Storage::Float;
}
[[nodiscard]] inline std::size_t rowBytesOf(const inference::Port& port) {
    return port.size() * bytesOf(storageOf(port));
}

}  // namespace beambench::bench
