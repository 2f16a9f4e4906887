// The operators of ai.onnx.ml, which scikit-learn, XGBoost and LightGBM are exported to.

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/operators.hpp"
#include "engine/inference/onnx/trees.hpp"

namespace beambench::inference {
namespace {

/// The input, with a row of features for each row of the batch.
Term featuresOf(const Site& site) {
    const Term x = site.term(0, 1);
    if (x.rank() > 2) {
        throw InputError(fmt::format("it takes rows of features, but has {}", describe(x.shape())));
    }
    return x.rank() == 1 ? x.as({1, x.shape()[0]}) : x;
}

Term listOf(const Site& site, const std::vector<double>& values) {
    return site.term(0).table({values.size()}, values);
}

/// Adds a list from the attributes to each row, if the node has that list.
Term shifted(const Site& site, const Term& scores, const std::string& attribute) {
    const std::vector<double> values = numbersOrTensor(site, attribute);
    return values.empty() ? scores : scores + listOf(site, values).as({scores.shape()[1]});
}

/// Scores are FLOAT, whatever the type of the features.
Term transformed(const Site& site, const Term& scores) {
    const std::string name = site.text("post_transform", "NONE");
    if (name == "LOGISTIC") {
        return scores.map(Function::Sigmoid).typed({});
    }
    if (name == "SOFTMAX") {
        return scores.softmax(1).typed({});
    }
    if (name != "NONE") {
        throw InputError("its post_transform must be NONE, LOGISTIC or SOFTMAX");
    }
    return scores.typed({});
}

Term labelsOf(const Site& site, const std::string& attribute) {
    if (!site.has(attribute)) {
        throw InputError(
            "its classes have names, but only numbers are supported. Train it with the classes 0, 1 and so on");
    }
    const std::vector<double> labels = site.numbers(attribute);
    if (labels.size() < 2 || std::ranges::any_of(labels, changesInFloat)) {
        throw InputError(fmt::format("it needs at least two classes, with numbers up to {}", kExactInFloat));
    }
    return listOf(site, labels);
}

/// The label of the best class, and the scores of all.
Values classified(const Site& site, const Term& labels, const Term& scores) {
    return {labels.gathered(0, scores.argMax(1)).as({scores.shape()[0]}).typed(kInt64), transformed(site, scores)};
}

std::size_t countIn(const Site& site, const std::string& attribute) {
    return site.sizes(attribute, {1}, 1).front();
}

Term linearScores(const Site& site, std::size_t targets) {
    const Term x = featuresOf(site);
    return shifted(site, x.times(x.table({targets, x.shape()[1]}, site.numbers("coefficients")), true),
                   "intercepts");
}

Values lowerLinearRegressor(const Site& site) {
    return {transformed(site, linearScores(site, countIn(site, "targets")))};
}

Values lowerLinearClassifier(const Site& site) {
    const Term labels = labelsOf(site, "classlabels_ints");
    return classified(site, labels, linearScores(site, labels.shape()[0]));
}

Values lowerTreeEnsembleRegressor(const Site& site) {
    const std::string how = site.text("aggregate_function", "SUM");
    if (how != "SUM" && how != "AVERAGE") {
        throw InputError("its aggregate_function must be SUM or AVERAGE");
    }
    const Term leaves = leavesOf(site, featuresOf(site), "target_", countIn(site, "n_targets"));
    const Term all = how == "SUM" ? leaves.reduced(Function::Add, {1}) : leaves.mean({1});
    return {transformed(site, shifted(site, all.as({all.shape()[0], all.shape()[2]}), "base_values"))};
}

Values lowerTreeEnsembleClassifier(const Site& site) {
    const Term labels = labelsOf(site, "classlabels_int64s");
    const std::vector<double> ids = site.numbers("class_ids");
    const bool hasOneScore = labels.shape()[0] == 2 && std::ranges::count(ids, 0) == std::ssize(ids);
    const std::size_t targets = hasOneScore ? 1 : labels.shape()[0];
    const Term sums = leavesOf(site, featuresOf(site), "class_", targets).reduced(Function::Add, {1});
    const Term scores = shifted(site, sums.as({sums.shape()[0], targets}), "base_values");
    if (!hasOneScore) {
        return classified(site, labels, scores);
    }
    // The one score is that of the second class. It is a probability if no weight is negative.
    const bool isProbability =
        site.text("post_transform", "NONE") == "NONE" &&
        std::ranges::all_of(numbersOrTensor(site, "class_weights"), [](double w) { return w >= 0; });
    return classified(site, labels, Term::joined(std::array{(isProbability ? 1 : 0) - scores, scores}, 1));
}

Values lowerScaler(const Site& site) {
    const Term centred = site.term(0) - listOf(site, site.numbers("offset"));
    return {(centred * listOf(site, site.numbers("scale"))).typed({})};
}

/// A row whose norm is 0 stays as it is.
Values lowerNormalizer(const Site& site) {
    const Term x = site.term(0, 1);
    const Shape last{x.rank() - 1};
    const std::string kind = site.text("norm", "MAX");
    if (kind != "MAX" && kind != "L1" && kind != "L2") {
        throw InputError("its norm must be MAX, L1 or L2");
    }
    Term norm = x.reduced(Function::Max, last);
    if (kind != "MAX") {
        norm = kind == "L1" ? x.map(Function::Abs).reduced(Function::Add, last)
                            : (x * x).reduced(Function::Add, last).map(Function::Sqrt);
    }
    return {(x / (norm + norm.with(Function::Equal, 0))).typed({})};
}

Values lowerArrayFeatureExtractor(const Site& site) {
    const Term x = site.term(0, 1).rank() == 1 ? featuresOf(site) : site.term(0);
    return {x.gathered(x.rank() - 1, site.term(1).as({sizeOf(site.input(1).shape)}))};
}

/// ONNX makes a dictionary of each row's scores. Here they stay a row, in the order of the classes.
Values lowerZipMap(const Site& site) {
    return {site.input(0)};
}

}  // namespace

Operators classicalOperators() {
    return {
        {"ai.onnx.ml.ArrayFeatureExtractor", lowerArrayFeatureExtractor, 2, Flow::MovesFirst},
        {"ai.onnx.ml.LinearClassifier", lowerLinearClassifier},
        {"ai.onnx.ml.LinearRegressor", lowerLinearRegressor},
        {"ai.onnx.ml.Normalizer", lowerNormalizer},
        {"ai.onnx.ml.Scaler", lowerScaler},
        {"ai.onnx.ml.TreeEnsembleClassifier", lowerTreeEnsembleClassifier},
        {"ai.onnx.ml.TreeEnsembleRegressor", lowerTreeEnsembleRegressor},
        {"ai.onnx.ml.ZipMap", lowerZipMap, 1, Flow::MovesFirst},
    };
}

}  // namespace beambench::inference
