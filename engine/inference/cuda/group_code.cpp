// The kernels for everything but dense layers, which device/sweeps.hpp supports.
//
// No operation mixes items. So a block can take a few items through many operations, with barriers between them,
// and with their tensors in shared memory. An operation with much work for one item has the whole grid instead.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <ranges>

#include "engine/inference/cuda/code.hpp"

namespace beambench::inference::gpu {
namespace {

using Kind = Operation::Kind;

/// How the threads share an operation's results.
struct Share {
    Share(const Operation& operation, const Writer& writer) : loops(operation.loops) {
        constexpr std::size_t kFewResults = 64;
        constexpr std::size_t kLongestTile = 4096;
        if (operation.kind == Kind::Map || operation.kind == Kind::Gather) {
            return;
        }
        terms = countOf(operation.inner);
        if (operation.kind == Kind::Product && countOf(loops) > kFewResults && terms <= kLongestTile &&
            !isWide(operation, writer.tensors())) {
            tile = {cut(2), cut(1)};
            isTiled = true;
        } else if (terms >= 16 && (operation.inner.back().steps[1] == 1 || countOf(loops) <= kFewResults)) {
            team = std::min(std::bit_floor(terms / 4), kLanes);
        }
    }

    [[nodiscard]] std::size_t turns() const { return countOf(loops); }
    /// Whether one block would take too long for one item.
    [[nodiscard]] bool needsGrid() const {
        return turns() * std::max<std::size_t>(terms, 1) > (isTiled ? 1U << 15 : 1U << 14);
    }

    std::vector<Loop> loops;
    std::size_t terms = 1;
    std::size_t team = 1;
    bool isTiled = false;
    std::array<Loop, 2> tile;  ///< of a product: the rows and the columns that one thread computes

private:
    /// Takes up to four turns out of a loop along which that source stays the same. They lie far apart, so that
    /// neighbouring threads still have neighbouring results.
    Loop cut(std::size_t still) {
        for (const std::size_t count : {4U, 3U, 2U}) {
            for (Loop& loop : std::views::reverse(loops)) {
                if (loop.steps.at(still) == 0 && loop.count % count == 0) {
                    const std::size_t apart = loop.count /= count;
                    return {count, {loop.steps[0] * apart, loop.steps[1] * apart, loop.steps[2] * apart}};
                }
            }
        }
        return {};
    }
};

bool coversAll(const Operation& operation, std::size_t operand, const Writer& writer) {
    return coversInOrder(operation.loops, operand, writer.tensor(operation.tensors.at(operand)).size);
}

/// Whether an operation can run in the same turns as a sweep. It may read what the sweep writes only if each
/// thread reads its own result.
bool joins(const Sweep& sweep, const Operation& operation, const Writer& writer) {
    const Share first(*sweep.front(), writer);
    const Share own(operation, writer);
    if (first.isTiled || own.isTiled || first.turns() != own.turns() ||
        (own.team != first.team && own.terms > 1)) {
        return false;
    }
    return std::ranges::none_of(sweep, [&](const Operation* earlier) {
        const bool isWhole = coversAll(*earlier, 0, writer);
        for (std::size_t i = 1; i < operation.operands(); ++i) {
            const bool readsOne = operation.kind == Kind::Map || (operation.kind == Kind::Gather && i == 2);
            if (operation.tensors.at(i) == earlier->tensors[0] &&
                !(isWhole && readsOne && coversAll(operation, i, writer))) {
                return true;
            }
        }
        // Parts of a tensor never overlap, but they may replace what filled the whole of it.
        return isWhole && operation.tensors[0] == earlier->tensors[0];
    });
}

class GroupWriter {
public:
    GroupWriter(const Group& group, const std::vector<std::size_t>& uses, Writer& writer)
        : group_(group), uses_(uses), writer_(writer), onGrid_(group.size() == 1) {
        for (const Sweep& sweep : group) {
            const Share share(*sweep.front(), writer);
            writer.allowFor(share.turns() * share.team);
            mostThreads_ = std::max(mostThreads_, share.turns() * share.team);
        }
        if (!onGrid_) {
            placeInSharedMemory();
        }
    }

    Kernel write() {
        std::string body;
        for (const Sweep& sweep : group_) {
            body += textOf(sweep) + (onGrid_ ? "" : "    __syncthreads();\n");
        }
        if (onGrid_) {
            kernel_.unitsInItem = mostThreads_;
            kernel_.unitsInBlock = kernel_.threads;
            body = fmt::format(
                "    const unsigned first = 0, items = units / {}U;\n"
                "    const unsigned thread = blockIdx.x * {threads}U + threadIdx.x, threads = gridDim.x * "
                "{threads}U;\n{}",
                mostThreads_, body, fmt::arg("threads", kernel_.threads));
        } else {
            // A small batch is spread over the blocks first.
            body = fmt::format(
                "    float* const shared = reinterpret_cast<float*>(sharedMemory());\n"
                "    const unsigned all = units, together = min({}U, (all + gridDim.x - 1) / gridDim.x);\n"
                "    const unsigned thread = threadIdx.x, threads = {}U;\n"
                "    for (unsigned first = blockIdx.x * together; first < all; first += gridDim.x * together) {{\n"
                "    const unsigned items = min(together, all - first);\n{}    }}\n",
                items_, kernel_.threads, body);
        }
        writer_.define(kernel_, "sweeps.hpp", "", fmt::to_string(fmt::join(parameters_, ", ")),
                       "    followEarlierKernel();\n" + body);
        return kernel_;
    }

private:
    /// How often some sweeps write or read each tensor.
    static std::map<std::size_t, std::size_t> usesIn(std::span<const Sweep> sweeps) {
        std::map<std::size_t, std::size_t> uses;
        for (const Operation* operation : std::views::join(sweeps)) {
            for (const std::size_t t : std::span(operation->tensors).first(operation->operands())) {
                ++uses[t];
            }
        }
        return uses;
    }

    /// The tensors that only those sweeps use.
    [[nodiscard]] std::vector<std::size_t> ownOf(std::span<const Sweep> sweeps) const {
        std::vector<std::size_t> own;
        for (const auto& [t, count] : usesIn(sweeps)) {
            if (count == uses_[t] && writer_.tensor(t).role == Role::Scratch) {
                own.push_back(t);
            }
        }
        return own;
    }

    /// Gives those tensors their places, and returns the floats for one item.
    std::size_t place(const std::vector<std::size_t>& tensors) {
        std::vector<Tensor> rooms;
        for (const std::size_t t : tensors) {
            rooms.push_back({Role::Scratch, writer_.tensor(t).size});
        }
        std::vector<std::vector<std::size_t>> uses;
        for (const Sweep& sweep : group_) {
            const auto used = usesIn({&sweep, 1});
            std::ranges::copy_if(std::views::iota(std::size_t{0}, tensors.size()),
                                 std::back_inserter(uses.emplace_back()),
                                 [&](std::size_t i) { return used.contains(tensors[i]); });
        }
        const std::size_t floats = placeScratch(rooms, uses);
        shared_.clear();
        for (std::size_t i = 0; i < tensors.size(); ++i) {
            shared_[tensors[i]] = rooms[i].place;
        }
        return floats;
    }

    /// If the group's own tensors do not fit, the largest stay in global memory.
    void placeInSharedMemory() {
        constexpr std::size_t kFewFloats = 6 << 10;
        constexpr std::size_t kEnoughThreads = 2048;
        const std::size_t mostFloats = std::min<std::size_t>(writer_.target().sharedBytes, 100 << 10) / 33 * 8;
        std::vector<std::size_t> tensors = ownOf(group_);
        std::erase_if(tensors, [&](std::size_t t) { return writer_.tensor(t).wide; });
        for (const Sweep& sweep : group_) {
            for (const std::size_t t : ownOf({&sweep, 1})) {
                std::erase(tensors, t);
            }
        }
        std::ranges::stable_sort(tensors, {}, [&](std::size_t t) { return writer_.tensor(t).size; });
        std::size_t floats = place(tensors);
        for (; floats > mostFloats; floats = place(tensors)) {
            tensors.pop_back();
        }
        items_ = std::max<std::size_t>(
            std::min(kFewFloats / std::max<std::size_t>(floats, 1), kEnoughThreads / mostThreads_), 1);
        kernel_.sharedBytes = groupsOf(items_ * floats, kLanes) * (kLanes + 1) * sizeof(float);
        kernel_.threads *= mostThreads_ >= kEnoughThreads / 2 ? 2 : 1;
    }

    /// The name of the parameter with that address.
    std::string pointerTo(const Argument& argument, Storage storage) {
        const auto found = std::ranges::find(kernel_.arguments, argument);
        std::string name = fmt::format("p{}", found - kernel_.arguments.begin());
        if (found == kernel_.arguments.end()) {
            kernel_.arguments.push_back(argument);
            parameters_.push_back(fmt::format("{}* {}", typeOf(storage), name));
        }
        return name;
    }

    /// An operand's number in memory at turn `i` of the loops, and `more` further on. The operation's own offset
    /// is in the address, so that the steps of a recurrent layer have the same text.
    std::string cell(const Operation& operation, std::size_t operand, std::span<const Loop> loops,
                     const std::string& more = "0U") {
        const std::size_t t = operation.tensors.at(operand);
        const std::size_t offset = operation.offsets.at(operand);
        const Tensor& tensor = writer_.tensor(t);
        const std::string inItem = offsetOf(loops, operand, "i") + " + " + more;
        if (shared_.contains(t)) {
            return fmt::format("shared[skewed({}U + item * {}U + {})]", (shared_.at(t) * items_) + offset,
                               tensor.size, inItem);
        }
        if (tensor.role == Role::Constant) {
            const bool wide = isWide(operation, writer_.tensors());
            const Storage storage = wide ? Storage::Double : Storage::Float;
            const Argument begin = writer_.constant(t, wide);
            return fmt::format("{}[{}]",
                               pointerTo({.offset = begin.offset + (offset * bytesOf(storage))}, storage), inItem);
        }
        const Storage storage = writer_.storage(t);
        return fmt::format("{}[(first + item) * {}U + {}]", pointerTo({t, offset * bytesOf(storage)}, storage),
                           tensor.size, inItem);
    }

    /// The expression for one result. `values` names the results that the thread already has.
    std::string resultOf(const Operation& operation, std::size_t team,
                         const std::map<std::size_t, std::string>& values) {
        constexpr std::size_t kLongSum = 1024;
        const bool wide = isWide(operation, writer_.tensors());
        const auto source = [&](std::size_t i, bool inner) {
            const std::size_t t = operation.tensors.at(i);
            return fmt::format("{}(widen({}))", wide ? "double" : "float",
                               values.contains(t) ? values.at(t)
                                                  : cell(operation, i, operation.loops,
                                                         inner ? offsetOf(operation.inner, i, "k") : "0U"));
        };
        const std::size_t terms = countOf(operation.inner);
        if (operation.kind == Kind::Map) {
            const std::string a = source(1, false);
            return fmt::format("apply<{}>({}, {})", nameOf(operation.function, operation.alpha), a,
                               operation.operands() > 2 ? source(2, false) : a);
        }
        std::string term = source(1, true);
        if (operation.kind == Kind::Gather) {
            return fmt::format("pick<{}>({}, [&](unsigned k) {{ return {}; }})", terms, source(2, false), term);
        }
        const bool isProduct = operation.kind == Kind::Product;
        term += isProduct ? " * " + source(2, true) : "";
        return fmt::format("combine<{}, {}, {}, {}>([&](unsigned k) {{ return {}; }})",
                           isProduct ? nameOf(Function::Add, 0) : nameOf(operation.function, operation.alpha),
                           team, terms, wide || terms / team > kLongSum ? "double" : "float", term);
    }

    struct Halves {
        std::string compute;
        std::string store;
    };

    Halves tileOf(const Operation& product, const Share& share) {
        const auto factor = [&](std::size_t i) {
            const std::string more =
                fmt::format("n * {}U + {}", share.tile.at(i - 1).steps.at(i), offsetOf(product.inner, i, "k"));
            return fmt::format("[&](unsigned n, unsigned k) {{ return widen({}); }}",
                               cell(product, i, share.loops, more));
        };
        const std::string a = factor(1);
        const std::string b = factor(2);
        return {fmt::format("        return multiplyTile<{}, {}, {}>({}, {});\n", share.tile[0].count,
                            share.tile[1].count, share.terms, a, b),
                fmt::format("#pragma unroll\n        for (unsigned n = 0; n < {}; ++n) put({}, results[n]);\n",
                            countOf(share.tile), cell(product, 0, share.loops, offsetOf(share.tile, 0, "n")))};
    }

    Halves plainOf(const Sweep& sweep, const Share& share) {
        const std::vector<std::size_t> own = ownOf({&sweep, 1});
        std::map<std::size_t, std::string> values;
        std::vector<std::string> stored;
        Halves text;
        bool wide = false;
        for (const Operation* const& operation : sweep) {
            const std::size_t t = operation->tensors[0];
            const std::string name = fmt::format("v{}", &operation - sweep.data());
            text.compute += fmt::format("        const {} {} = {};\n", writer_.tensor(t).wide ? "double" : "float",
                                        name, resultOf(*operation, share.team, values));
            values[t] = name;
            if (std::ranges::count(own, t) == 0) {
                text.store += fmt::format("        put({}, results[{}]);\n", cell(*operation, 0, operation->loops),
                                          stored.size());
                stored.push_back(name);
                wide = wide || writer_.tensor(t).wide;
            }
        }
        text.compute += fmt::format("        return Array<{}, {}>{{{}}};\n", wide ? "double" : "float",
                                    std::max<std::size_t>(stored.size(), 1), fmt::join(stored, ", "));
        return text;
    }

    std::string textOf(const Sweep& sweep) {
        constexpr std::size_t kShortSweep = 48;
        const Share share(*sweep.front(), writer_);
        std::size_t length = 0;
        for (const Operation* operation : sweep) {
            length +=
                (isLong(operation->function) ? 8 : 2) * groupsOf(Share(*operation, writer_).terms, share.team);
        }
        const std::size_t rounds = onGrid_ ? 4 : items_ * share.turns() * share.team / kernel_.threads;
        const std::size_t atOnce =
            share.isTiled ? 1 : std::clamp<std::size_t>(std::min(rounds, kShortSweep / (length + 1)), 1, 4);
        const Halves text = share.isTiled ? tileOf(*sweep.front(), share) : plainOf(sweep, share);
        return fmt::format(
            "    sweep<{0}, {1}>(items * {2}U, thread, threads, [&](unsigned turn) {{\n"
            "        const unsigned item = turn / {2}U, i = turn % {2}U;\n{3}"
            "    }}, [&](unsigned turn, const auto& results) {{\n"
            "        const unsigned item = turn / {2}U, i = turn % {2}U;\n{4}    }});\n",
            share.team, atOnce, share.turns(), text.compute, text.store);
    }

    const Group& group_;
    const std::vector<std::size_t>& uses_;
    Writer& writer_;
    bool onGrid_;
    std::size_t mostThreads_ = 1;                ///< the most that one item can keep busy
    std::size_t items_ = 1;                      ///< how many a block takes at a time
    std::map<std::size_t, std::size_t> shared_;  ///< the places of the tensors that are in shared memory
    std::vector<std::string> parameters_;
    Kernel kernel_{.threads = 256};
};

}  // namespace

std::vector<Group> grouped(std::span<const Operation* const> operations, const Writer& writer) {
    constexpr std::size_t kMostOperations = 48;
    static_assert(3 * kMostOperations <= kMostArguments);
    std::vector<Group> groups;
    std::size_t inGroup = 0;
    for (const Operation* operation : operations) {
        const bool hasRoom = !groups.empty() && inGroup < kMostOperations;
        const bool needsGrid = Share(*operation, writer).needsGrid();
        if (hasRoom && joins(groups.back().back(), *operation, writer) &&
            (!needsGrid || groups.back().size() == 1)) {
            groups.back().back().push_back(operation);
        } else if (hasRoom && !needsGrid && !Share(*groups.back().front().front(), writer).needsGrid()) {
            groups.back().push_back({operation});
        } else {
            groups.push_back({{operation}});
            inGroup = 0;
        }
        ++inGroup;
    }
    return groups;
}

Kernel groupKernel(const Group& group, const std::vector<std::size_t>& uses, Writer& writer) {
    return GroupWriter(group, uses, writer).write();
}

}  // namespace beambench::inference::gpu
