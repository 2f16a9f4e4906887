// All trees are descended together, one level at a time, by looking nodes up in tables. A leaf leads to itself.

#include "engine/inference/onnx/trees.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "beambench/errors.hpp"

namespace beambench::inference {
namespace {

/// A node has an entry in each table for each result of Function::Compare, and is known by its first entry.
constexpr std::size_t kOutcomes = 4;
constexpr std::size_t kMaxDepth = 256;

/// Whether a node's test holds for a feature below, at and above its threshold.
std::array<bool, 3> testOf(const std::string& mode) {
    const std::map<std::string, std::array<bool, 3>> tests{
        {"BRANCH_LEQ", {true, true, false}}, {"BRANCH_LT", {true, false, false}},
        {"BRANCH_GTE", {false, true, true}}, {"BRANCH_GT", {false, false, true}},
        {"BRANCH_EQ", {false, true, false}}, {"BRANCH_NEQ", {true, false, true}}};
    if (!tests.contains(mode)) {
        throw InputError("one of its nodes_modes is unknown");
    }
    return tests.at(mode);
}

class Forest {
public:
    Forest(const Site& site, std::size_t features) : site_(site), modes_(site.texts("nodes_modes")) {
        const std::size_t count = modes_.size();
        if (count > kExactInFloat / kOutcomes) {
            throw InputError(
                fmt::format("its trees have {} nodes, and the limit is {}", count, kExactInFloat / kOutcomes));
        }
        trees_ = column("nodes_treeids", count);
        const std::vector<double> ids = column("nodes_nodeids", count);
        for (std::size_t node = 0; node < count; ++node) {
            if (!places_.emplace(std::pair{trees_[node], ids[node]}, node).second) {
                throw InputError(fmt::format("its tree {} has the node {} twice", trees_[node], ids[node]));
            }
        }
        readTests(features);
    }

    [[nodiscard]] Term descend(const Term& features) const {
        const std::vector<double> first = roots();
        const Term featureTable = features.table({features_.size()}, features_);
        const Term thresholdTable = features.table({thresholds_.size()}, thresholds_);
        const Term childTable = features.table({children_.size()}, children_);
        Term at = features.table({first.size()}, first).expanded({features.shape()[0], first.size()});
        for (std::size_t level = depthBelow(first); level > 0; --level) {
            const Term feature = features.picked(1, featureTable.gathered(0, at));
            at = childTable.gathered(0, at + feature.with(Function::Compare, thresholdTable.gathered(0, at)));
        }
        return at / double{kOutcomes};
    }

    /// The weights of all nodes, as [node, target].
    [[nodiscard]] std::vector<double> weights(const std::string& prefix, std::size_t targets) const {
        const std::vector<double> given = numbersOrTensor(site_, prefix + "weights");
        const std::vector<double> trees = column(prefix + "treeids", given.size());
        const std::vector<double> nodes = column(prefix + "nodeids", given.size());
        const std::vector<double> ids = column(prefix + "ids", given.size());
        std::vector<double> all(sizeOf(Shape{modes_.size(), targets}));
        for (std::size_t i = 0; i < given.size(); ++i) {
            if (ids[i] < 0 || ids[i] >= static_cast<double>(targets)) {
                throw InputError(fmt::format("it has {} targets, but a weight for target {}", targets, ids[i]));
            }
            all[(placeOf(trees[i], nodes[i]) * targets) + static_cast<std::size_t>(ids[i])] += given[i];
        }
        return all;
    }

private:
    [[nodiscard]] std::vector<double> column(const std::string& attribute, std::size_t count) const {
        std::vector<double> values = numbersOrTensor(site_, attribute);
        if (values.size() != count) {
            throw InputError(
                fmt::format("its {} has {} numbers, but must have {}", attribute, values.size(), count));
        }
        return values;
    }

    [[nodiscard]] std::size_t placeOf(double tree, double node) const {
        const auto found = places_.find({tree, node});
        if (found == places_.end()) {
            throw InputError(fmt::format("its tree {} has no node {}", tree, node));
        }
        return found->second;
    }

    void readTests(std::size_t featureCount) {
        const std::size_t count = modes_.size();
        const std::vector<double> features = column("nodes_featureids", count);
        const std::vector<double> thresholds = column("nodes_values", count);
        const std::vector<double> ifTrue = column("nodes_truenodeids", count);
        const std::vector<double> ifFalse = column("nodes_falsenodeids", count);
        const std::string missing = "nodes_missing_value_tracks_true";
        const std::vector<double> nanPasses =
            site_.has(missing) ? column(missing, count) : std::vector<double>(count);
        for (std::size_t node = 0; node < count; ++node) {
            const bool isLeaf = modes_[node] == "LEAF";
            if (!isLeaf && (features[node] < 0 || features[node] >= static_cast<double>(featureCount))) {
                throw InputError(
                    fmt::format("it tests feature {}, but its input has {}", features[node], featureCount));
            }
            if (!isLeaf && changesInFloat(thresholds[node])) {
                site_.build().useDoubles(true);
            }
            features_.insert(features_.end(), kOutcomes, isLeaf ? 0 : features[node]);
            thresholds_.insert(thresholds_.end(), kOutcomes, isLeaf ? 0 : thresholds[node]);
            const std::array<bool, 3> test = isLeaf ? std::array<bool, 3>{} : testOf(modes_[node]);
            for (const bool passes :
                 {test[0], test[1], test[2], nanPasses[node] != 0 || modes_[node] == "BRANCH_NEQ"}) {
                const std::size_t child = isLeaf ? node : placeOf(trees_[node], (passes ? ifTrue : ifFalse)[node]);
                children_.push_back(static_cast<double>(child * kOutcomes));
            }
        }
    }

    /// The first node that is listed of each tree.
    [[nodiscard]] std::vector<double> roots() const {
        std::set<double> seen;
        std::vector<double> entries;
        for (std::size_t node = 0; node < trees_.size(); ++node) {
            if (seen.insert(trees_[node]).second) {
                entries.push_back(static_cast<double>(node * kOutcomes));
            }
        }
        return entries;
    }

    [[nodiscard]] std::size_t depthBelow(const std::vector<double>& entries) const {
        std::set<double> level(entries.begin(), entries.end());
        for (std::size_t depth = 0; depth <= kMaxDepth; ++depth) {
            for (const double own : std::exchange(level, {})) {
                const auto entry = static_cast<std::size_t>(own);
                if (modes_[entry / kOutcomes] != "LEAF") {
                    const auto children = std::span(children_).subspan(entry, kOutcomes);
                    level.insert(children.begin(), children.end());
                }
            }
            if (level.empty()) {
                return depth;
            }
        }
        throw InputError(fmt::format("one of its trees has a loop, or is deeper than the limit of {}", kMaxDepth));
    }

    const Site& site_;
    const std::vector<std::string>& modes_;
    std::vector<double> trees_;
    std::map<std::pair<double, double>, std::size_t> places_;  ///< by the number of the tree and of the node in it
    std::vector<double> features_;
    std::vector<double> thresholds_;
    std::vector<double> children_;
};

}  // namespace

std::vector<double> numbersOrTensor(const Site& site, const std::string& attribute) {
    if (site.has(attribute + "_as_tensor")) {
        return site.tensor(attribute + "_as_tensor").values;
    }
    return site.has(attribute) ? site.numbers(attribute) : std::vector<double>();
}

Term leavesOf(const Site& site, const Term& features, const std::string& prefix, std::size_t targets) {
    const Forest forest(site, features.shape()[1]);
    std::vector<double> weights = forest.weights(prefix, targets);
    const Shape shape{weights.size() / targets, targets};
    const Term table = features.table(shape, std::move(weights));
    return table.gathered(0, forest.descend(features));
}

}  // namespace beambench::inference
