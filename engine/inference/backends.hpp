#pragma once

#include <algorithm>

#include "engine/inference/program.hpp"

namespace beambench::inference {

/// Checks a call, and runs its items in blocks, which limits the scratch memory that it needs.
class BlockEngine : public Engine {
public:
    BlockEngine(const Model& model, const Config& config) : program_(model.program()), rows_(config.rows) {}

    [[nodiscard]] std::size_t scratchBytes(std::size_t rows) const final {
        return bytesFor(std::min(groupsOf(rows, program_->rowsInItem), blockItems()));
    }
    void run(const Call& call) const final;

protected:
    struct Block {
        const Call& call;
        std::size_t first;
        std::size_t items;
    };

    [[nodiscard]] const Program& program() const { return *program_; }
    [[nodiscard]] bool halfRows() const { return rows_ == Precision::F16; }

    /// Where the block's part of an input or an output begins.
    [[nodiscard]] const void* inputOf(const Block& block, const Tensor& tensor) const {
        return static_cast<const std::byte*>(block.call.inputs[tensor.place]) + offsetOf(block, tensor);
    }
    [[nodiscard]] void* outputOf(const Block& block, const Tensor& tensor) const {
        return static_cast<std::byte*>(block.call.outputs[tensor.place]) + offsetOf(block, tensor);
    }

    [[nodiscard]] virtual std::size_t blockItems() const = 0;
    [[nodiscard]] virtual std::size_t bytesFor(std::size_t items) const = 0;
    virtual void runBlock(const Block& block) const = 0;

private:
    [[nodiscard]] std::size_t numberBytes() const { return halfRows() ? sizeof(std::uint16_t) : sizeof(float); }
    [[nodiscard]] std::size_t offsetOf(const Block& block, const Tensor& tensor) const {
        return block.first * tensor.size * numberBytes();
    }

    std::shared_ptr<const Program> program_;
    Precision rows_;
};

[[nodiscard]] std::unique_ptr<Engine> makeReferenceEngine(const Model& model, const Config& config);
[[nodiscard]] std::unique_ptr<Engine> makeCpuEngine(const Model& model, const Config& config);
[[nodiscard]] std::unique_ptr<Engine> makeCudaEngine(const Model& model, const Config& config);

/// Why no code can be compiled here for a GPU of this compute capability; empty if it can. It needs no GPU.
[[nodiscard]] std::string whyNoCompiler(int capability);

}  // namespace beambench::inference
