#pragma once

#include <algorithm>
#include <climits>

#include "engine/inference/program.hpp"

namespace beambench::inference {

/// Checks a call, and runs its items in blocks, which limits the scratch memory that it needs.
class BlockEngine : public Engine {
public:
    BlockEngine(const Program& program, const Config& config);

    [[nodiscard]] std::size_t scratchBytes(std::size_t rows) const final {
        return bytesFor(std::min(groupsOf(rows, rowsInItem_), blockItems()));
    }
    void run(const Call& call) const final;

protected:
    struct Block {
        const Call& call;
        std::size_t first;
        std::size_t items;
    };

    /// Where the block's part of an input or an output begins.
    [[nodiscard]] Source inputOf(const Block& block, const Tensor& tensor) const {
        return Source{static_cast<const std::byte*>(block.call.inputs[tensor.place]), inputs_[tensor.place]}.from(
            block.first * tensor.size);
    }
    [[nodiscard]] Sink outputOf(const Block& block, const Tensor& tensor) const {
        return Sink{static_cast<std::byte*>(block.call.outputs[tensor.place]), outputs_[tensor.place]}.from(
            block.first * tensor.size);
    }

    [[nodiscard]] virtual std::size_t blockItems() const = 0;
    [[nodiscard]] virtual std::size_t bytesFor(std::size_t items) const = 0;
    virtual void runBlock(const Block& block) const = 0;

private:
    std::vector<Storage> inputs_;
    std::vector<Storage> outputs_;
    std::size_t rowsInItem_;
    std::string mixer_;
};

[[nodiscard]] std::unique_ptr<Engine> makeReferenceEngine(const Model& model, const Config& config);
/// These two multiply in FP16 where the program says so.
[[nodiscard]] std::unique_ptr<Engine> makeCpuEngine(Program program, const Config& config);
/// The code is made for the GPU's own compute capability, or for `capability` if that is lower.
[[nodiscard]] std::unique_ptr<Engine> makeCudaEngine(const Program& program, const Config& config,
                                                     int capability = INT_MAX);

/// Why no code can be compiled here for a GPU of this compute capability; empty if it can. It needs no GPU.
[[nodiscard]] std::string whyNoCompiler(int capability);

}  // namespace beambench::inference
