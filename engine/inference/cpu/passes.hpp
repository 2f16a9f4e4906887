#pragma once

// A plan's passes on the CPU, over a block of items.

#include "engine/inference/cpu/kernels.hpp"
#include "engine/inference/plan.hpp"

namespace beambench::inference::cpu {

/// Each row is one item of the batch. A constant has a step of 0.
void runOperation(const Operation& operation, std::size_t items, Rows<float> result, Rows<const float> a,
                  Rows<const float> b);

/// A chain of dense layers. It takes a few rows at a time through all the layers, so that their activations stay
/// in the cache.
class PackedChain {
public:
    explicit PackedChain(const Chain& chain);

    /// How many floats of scratch memory run() needs.
    [[nodiscard]] std::size_t room() const { return 2 * kRows * step_; }
    void run(std::size_t rows, const float* in, float* out, float* room) const;

private:
    static constexpr std::size_t kRows = 48;

    struct PackedLayer {
        std::size_t inputs;
        std::size_t outputs;
        Buffer weights;  ///< the weights, followed by the bias
        std::vector<Step> before;
    };

    std::vector<PackedLayer> layers_;
    std::vector<Step> last_;
    std::size_t step_ = 0;
};

}  // namespace beambench::inference::cpu
