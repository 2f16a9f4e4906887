#include <utility>

#include "engine/inference/backends.hpp"
#include "engine/inference/cpu/passes.hpp"
#include "engine/inference/half.hpp"

namespace beambench::inference {
namespace {

/// The scratch memory holds a chain's activations, and then each tensor's values for all the items of a block.
class CpuEngine final : public BlockEngine {
public:
    CpuEngine(const Model& model, const Config& config)
        : BlockEngine(model, config),
          plan_(makePlan(program(), config.precision, [](const Chain&, const Layer&) { return true; })) {
        for (Tensor& tensor : plan_.tensors) {
            constants_.emplace_back(tensor.values.begin(), tensor.values.end());
            tensor.values = {};
            places_.push_back(tensor.place);
            if (halfRows() && (tensor.role == Role::Input || tensor.role == Role::Output)) {
                places_.back() = std::exchange(plan_.scratch, plan_.scratch + tensor.size);
            }
        }
        for (Pass& pass : plan_.passes) {
            if (auto* chain = std::get_if<Chain>(&pass)) {
                chainRoom_ = std::max(chainRoom_, chains_.emplace_back(*chain).room());
                chain->layers = {};
            }
        }
    }

    [[nodiscard]] Backend backend() const override { return Backend::Cpu; }
    [[nodiscard]] std::string device() const override { return "CPU, " + cpu::instructionSet(); }
    [[nodiscard]] std::size_t passes() const override { return plan_.passes.size(); }

private:
    [[nodiscard]] std::size_t blockItems() const override {
        constexpr std::size_t kCachedNumbers = 1 << 16;
        constexpr std::size_t kFewItems = 48;
        if (plan_.scratch == 0) {
            return SIZE_MAX;
        }
        // A block of small items is made large enough to use a dense layer's weights many times while they are in
        // the cache.
        return plan_.scratch > kCachedNumbers ? 1 : roundUp(kCachedNumbers / plan_.scratch, kFewItems);
    }
    [[nodiscard]] std::size_t bytesFor(std::size_t items) const override {
        return (chainRoom_ + (items * plan_.scratch)) * sizeof(float);
    }

    [[nodiscard]] static float* scratchOf(const Block& block) {
        return reinterpret_cast<float*>(block.call.scratch.data());
    }

    [[nodiscard]] cpu::Rows<float> target(const Block& block, std::size_t t) const {
        const Tensor& tensor = plan_.tensors[t];
        return {tensor.role == Role::Output && !halfRows()
                    ? static_cast<float*>(outputOf(block, tensor))
                    : scratchOf(block) + chainRoom_ + (places_[t] * block.items),
                tensor.size};
    }

    [[nodiscard]] cpu::Rows<const float> source(const Block& block, std::size_t t) const {
        const Tensor& tensor = plan_.tensors[t];
        if (tensor.role == Role::Constant) {
            return {constants_[t].data()};
        }
        return {tensor.role == Role::Input && !halfRows() ? static_cast<const float*>(inputOf(block, tensor))
                                                          : target(block, t).first,
                tensor.size};
    }

    void convert(const Block& block, Role role) const {
        for (std::size_t t = 0; t < plan_.tensors.size() && halfRows(); ++t) {
            const Tensor& tensor = plan_.tensors[t];
            const std::size_t count = block.items * tensor.size;
            if (tensor.role == role && role == Role::Input) {
                std::ranges::transform(std::span(static_cast<const std::uint16_t*>(inputOf(block, tensor)), count),
                                       target(block, t).first, fromHalf);
            } else if (tensor.role == role) {
                std::ranges::transform(std::span(target(block, t).first, count),
                                       static_cast<std::uint16_t*>(outputOf(block, tensor)), toHalf);
            }
        }
    }

    void runBlock(const Block& block) const override {
        convert(block, Role::Input);
        auto packed = chains_.begin();
        for (const Pass& pass : plan_.passes) {
            if (const auto* chain = std::get_if<Chain>(&pass)) {
                (packed++)->run(block.items * chain->rows, source(block, chain->from).first,
                                target(block, chain->to).first, scratchOf(block));
                continue;
            }
            const auto& operation = std::get<Operation>(pass);
            const auto [result, a, b] = operation.tensors;
            cpu::runOperation(operation, block.items, target(block, result), source(block, a),
                              operation.operands() > 2 ? source(block, b) : cpu::Rows<const float>());
        }
        convert(block, Role::Output);
    }

    Plan plan_;
    std::vector<std::vector<float>> constants_;  ///< this and the next member have an entry for each tensor
    std::vector<std::size_t> places_;
    std::vector<cpu::PackedChain> chains_;
    std::size_t chainRoom_ = 0;
};

}  // namespace

std::unique_ptr<Engine> makeCpuEngine(const Model& model, const Config& config) {
    return std::make_unique<CpuEngine>(model, config);
}

}  // namespace beambench::inference
