#pragma once

#include "beambench/inference.hpp"

namespace beambench::bench {

/// A model's engine with the memory for a batch, on the engine's device. Its inputs and outputs are never doubles.
class Runner {
public:
    /// The capacity is rounded up to a multiple of the model's own batch size.
    Runner(const inference::Model& model, const inference::Config& config, Backend backend, std::size_t capacity);

    [[nodiscard]] const inference::Engine& engine() const { return *engine_; }
    [[nodiscard]] std::size_t capacity() const { return capacity_; }
    [[nodiscard]] std::span<const Buffer> inputs() const { return inputs_; }

    void load(std::size_t port, std::span<const float> rows);
    /// On a GPU this only queues the work, and does not wait for it. wait() and fetch() wait for the default
    /// stream.
    void run(std::size_t rows, void* stream = nullptr) const;
    void wait() const;
    void fetch(std::size_t port, std::span<float> rows);

    /// Runs the model on any number of rows. It must have one input and one output.
    void apply(std::span<const float> rows, std::vector<float>& results);

private:
    inference::Model model_;
    std::unique_ptr<inference::Engine> engine_;
    bool onGpu_;
    bool halves_;
    std::size_t capacity_;
    std::vector<Buffer> inputs_;
    std::vector<Buffer> outputs_;
    Buffer scratch_;
    std::vector<const void*> from_;
    std::vector<void*> to_;
    std::vector<std::uint16_t> staged_;
};

/// The largest difference, divided by the largest expected magnitude. Infinite if only one of a pair is finite.
[[nodiscard]] double errorOfScale(std::span<const float> found, std::span<const float> expected);

/// The largest errorOfScale() that is allowed against the FP32 reference.
[[nodiscard]] constexpr double toleranceOf(inference::Precision precision) {
    return precision == inference::Precision::F32 ? 2e-5 : 5e-3;
}

/// Throws InputError unless the model turns each row of `in` numbers into a row of `out` numbers.
void requirePorts(const inference::Model& model, const std::string& name, std::size_t in, std::size_t out);

}  // namespace beambench::bench
