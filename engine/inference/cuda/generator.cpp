#include "engine/inference/cuda/generator.hpp"

#include <algorithm>

namespace beambench::inference::gpu {
namespace {

/// The chain that a pass is, if it runs in tiles and its rows are one after another.
const Chain* plainTilesOf(const Pass& pass) {
    const auto* chain = std::get_if<Chain>(&pass);
    return chain != nullptr && chain->layers.size() == 1 && !chain->scattered ? chain : nullptr;
}

/// Weaves the tensors that only lead from one layer in tiles to others in FP16.
void weaveLinks(const std::vector<Pass>& passes, const std::vector<std::size_t>& uses, Writer& writer) {
    std::multimap<std::size_t, std::size_t> readers;  // for a tensor, the width that each takes it for
    for (const Pass& pass : passes) {
        if (const Chain* chain = plainTilesOf(pass);
            chain != nullptr && chain->layers[0].half && chain->before.empty()) {
            readers.emplace(chain->from, chain->layers[0].inputs);
        }
    }
    for (const Pass& pass : passes) {
        const Chain* chain = plainTilesOf(pass);
        if (chain == nullptr || writer.tensor(chain->to).role != Role::Scratch) {
            continue;
        }
        const std::size_t width = chain->layers[0].outputs;
        const auto [first, end] = readers.equal_range(chain->to);
        const auto fitting = std::count_if(first, end, [&](const auto& reader) { return reader.second == width; });
        if (static_cast<std::size_t>(fitting) + 1 == uses[chain->to]) {
            writer.weave(chain->to, chain->rows, width);
        }
    }
}

void addChain(Chain& chain, Writer& writer) {
    std::vector<std::vector<Kernel>>& passes = writer.code().passes;
    if (chain.layers.size() > 1) {
        passes.push_back({chainKernel(chain, writer)});
        return;
    }
    if (const std::optional<Kernel> weaving = weavingKernel(chain, writer)) {
        passes.push_back({*weaving});
    }
    passes.push_back(tileKernels(chain, writer));
}

/// Only the tensors that kernels take as arguments need scratch memory.
void placeArguments(Code& code) {
    std::vector<std::vector<std::size_t>> uses;
    for (const std::vector<Kernel>& pass : code.passes) {
        uses.emplace_back();
        for (const Argument& argument : pass.front().arguments) {
            if (argument.tensor != Argument::kConstants) {
                uses.back().push_back(argument.tensor);
            }
        }
    }
    code.scratch = placeScratch(code.tensors, uses);
    for (Tensor& tensor : code.tensors) {
        tensor.values = std::vector<double>();
    }
}

}  // namespace

Code generate(const Program& program, const Config& config, const Target& target) {
    constexpr int kFirstWithTensorCores = 80;
    const Abilities abilities{
        [&](const Chain& chain, const Layer& layer) { return fitsWarp(chain, layer, target); }, true};
    Plan plan = makePlan(program, target.capability >= kFirstWithTensorCores ? abilities : Abilities());
    std::vector<std::size_t> uses(plan.tensors.size());
    for (const Pass& pass : plan.passes) {
        for (const std::size_t t : tensorsOf(pass)) {
            ++uses[t];
        }
    }
    Writer writer(std::move(plan.tensors), config, target);
    weaveLinks(plan.passes, uses, writer);

    Code& code = writer.code();
    for (auto pass = plan.passes.begin(); pass != plan.passes.end();) {
        if (auto* chain = std::get_if<Chain>(&*pass)) {
            addChain(*chain, writer);
            ++pass;
        }
        std::vector<const Operation*> operations;
        for (; pass != plan.passes.end() && std::holds_alternative<Operation>(*pass); ++pass) {
            operations.push_back(&std::get<Operation>(*pass));
        }
        for (const Group& group : grouped(operations, writer)) {
            code.passes.push_back({groupKernel(group, uses, writer)});
        }
    }
    placeArguments(code);
    return std::move(code);
}

}  // namespace beambench::inference::gpu
