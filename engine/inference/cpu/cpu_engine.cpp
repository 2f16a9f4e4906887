#include "engine/inference/backends.hpp"
#include "engine/inference/cpu/passes.hpp"
#include "engine/inference/halves.hpp"

namespace beambench::inference {
namespace {

/// The scratch memory holds the room of the passes, and then each tensor's values for all the items of a block.
class CpuEngine final : public BlockEngine {
public:
    CpuEngine(const Program& program, const Config& config) : BlockEngine(program, config) {
        Plan plan = makePlan(program, {[](const Chain&, const Layer&) { return true; }});
        tensors_ = std::move(plan.tensors);
        constants_.resize(tensors_.size());
        std::vector<std::vector<std::size_t>> uses;
        std::size_t weights = 0;
        for (const Pass& pass : plan.passes) {
            add(pass, uses.emplace_back(tensorsOf(pass)));
            weights += rarelyUsedWeightsOf(pass);
        }
        scratch_ = placeScratch(tensors_, uses);
        for (std::size_t t = 0; t < tensors_.size(); ++t) {
            const Tensor& tensor = tensors_[t];
            places_.push_back(tensor.role == Role::Scratch ? tensor.place : kInPlace);
            if (tensor.role != Role::Constant && storageOf(tensor, config) != ownStorage(t)) {
                places_.back() = scratch_;
                scratch_ += tensor.wide ? 2 * tensor.size : roundUp(tensor.size, 2);
                converted_.push_back(t);
            }
        }
        blockItems_ = itemsInBlock(weights);
    }

    [[nodiscard]] Backend backend() const override { return Backend::Cpu; }
    [[nodiscard]] std::string device() const override { return "CPU, " + cpu::instructionSet(); }
    [[nodiscard]] std::size_t passes() const override { return passes_.size(); }

private:
    static constexpr std::size_t kInPlace = SIZE_MAX;
    static constexpr std::size_t kEnoughRows = 48;

    struct ReadyPass {
        std::vector<std::size_t> tensors;
        std::unique_ptr<cpu::Routine> routine;
        Operation wide;  ///< without a routine: an operation in doubles, which the reference's code runs
    };

    void add(const Pass& pass, const std::vector<std::size_t>& used) {
        ReadyPass& ready = passes_.emplace_back(ReadyPass{used});
        const auto* operation = std::get_if<Operation>(&pass);
        if (operation == nullptr) {
            ready.routine = cpu::chainRoutine(std::get<Chain>(pass));
        } else if (isWide(*operation, tensors_)) {
            ready.wide = *operation;
            return;
        } else if (operation->kind == Operation::Kind::Product) {
            ready.routine = cpu::productRoutine(*operation);
        } else {
            ready.routine = cpu::operationRoutine(*operation);
        }
        room_ = std::max(room_, roundUp(ready.routine->room(), cpu::kPanel));
        for (const std::size_t t : used) {
            constants_[t].assign(tensors_[t].values.begin(), tensors_[t].values.end());
        }
    }

    /// The weights of a chain that an item uses only a few times.
    static std::size_t rarelyUsedWeightsOf(const Pass& pass) {
        std::size_t weights = 0;
        if (const auto* chain = std::get_if<Chain>(&pass); chain != nullptr && chain->rows < kEnoughRows) {
            for (const Layer& layer : chain->layers) {
                weights += layer.weights.size() / chain->rows;
            }
        }
        return weights;
    }

    /// A block's tensors should stay in the cache. But if there are many weights, it is better to use them for
    /// more rows at once.
    [[nodiscard]] std::size_t itemsInBlock(std::size_t weights) const {
        constexpr std::size_t kCachedNumbers = 1 << 15;
        constexpr std::size_t kFewRows = 4;
        if (scratch_ == 0) {
            return SIZE_MAX;
        }
        const std::size_t items =
            std::max(kCachedNumbers / scratch_, std::min(roundUp(weights / scratch_, kFewRows), kEnoughRows));
        return items > kEnoughRows ? items / kEnoughRows * kEnoughRows : std::max<std::size_t>(items, 1);
    }

    [[nodiscard]] std::size_t blockItems() const override { return blockItems_; }
    [[nodiscard]] std::size_t bytesFor(std::size_t items) const override {
        return (room_ + (items * scratch_)) * sizeof(float);
    }

    [[nodiscard]] Storage ownStorage(std::size_t t) const {
        return tensors_[t].wide ? Storage::Double : Storage::Float;
    }

    [[nodiscard]] Sink sink(const Block& block, std::size_t t) const {
        if (places_[t] == kInPlace) {
            return outputOf(block, tensors_[t]);
        }
        return {block.call.scratch.data() + ((room_ + (places_[t] * block.items)) * sizeof(float)), ownStorage(t)};
    }

    [[nodiscard]] Source source(const Block& block, std::size_t t) const {
        if (tensors_[t].role == Role::Constant) {
            return sourceOf(tensors_[t].values);
        }
        return places_[t] == kInPlace ? inputOf(block, tensors_[t]) : Source{sink(block, t).first, ownStorage(t)};
    }

    [[nodiscard]] cpu::Rows<const float> rowsOf(const Block& block, std::size_t t) const {
        if (tensors_[t].role == Role::Constant) {
            return {constants_[t].data()};
        }
        return {reinterpret_cast<const float*>(source(block, t).first), tensors_[t].size};
    }

    void runWide(const Block& block, const ReadyPass& pass) const {
        const auto itemOf = [&](std::size_t t, std::size_t item) {
            return source(block, t).from(tensors_[t].role == Role::Constant ? 0 : item * tensors_[t].size);
        };
        const std::size_t result = pass.tensors.front();
        for (std::size_t item = 0; item < block.items; ++item) {
            evaluate(pass.wide, sink(block, result).from(item * tensors_[result].size),
                     itemOf(pass.tensors[1], item), itemOf(pass.tensors.back(), item));
        }
    }

    void runBlock(const Block& block) const override {
        for (const std::size_t t : converted_) {
            if (tensors_[t].role == Role::Input) {
                convert(inputOf(block, tensors_[t]), sink(block, t), block.items * tensors_[t].size);
            }
        }
        for (const ReadyPass& pass : passes_) {
            if (!pass.routine) {
                runWide(block, pass);
                continue;
            }
            const std::size_t result = pass.tensors.front();
            const cpu::Rows<const float> a = rowsOf(block, pass.tensors[1]);
            pass.routine->run({block.items,
                               {reinterpret_cast<float*>(sink(block, result).first), tensors_[result].size},
                               {a, pass.tensors.size() > 2 ? rowsOf(block, pass.tensors[2]) : cpu::Rows{a.first}},
                               reinterpret_cast<float*>(block.call.scratch.data())});
        }
        for (const std::size_t t : converted_) {
            if (tensors_[t].role == Role::Output) {
                convert(source(block, t), outputOf(block, tensors_[t]), block.items * tensors_[t].size);
            }
        }
    }

    std::vector<Tensor> tensors_;
    std::vector<std::vector<float>> constants_;  ///< this and the next member have an entry for each tensor
    std::vector<std::size_t> places_;
    std::vector<std::size_t> converted_;  ///< the inputs and outputs that the caller holds in another type
    std::vector<ReadyPass> passes_;
    std::size_t room_ = 0;  ///< this and the next count floats
    std::size_t scratch_ = 0;
    std::size_t blockItems_ = 1;
};

}  // namespace

std::unique_ptr<Engine> makeCpuEngine(Program program, const Config& config) {
    emulateHalves(program);
    return std::make_unique<CpuEngine>(program, config);
}

}  // namespace beambench::inference
