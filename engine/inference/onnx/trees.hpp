#pragma once

#include "engine/inference/onnx/site.hpp"

namespace beambench::inference {

/// Takes each row of `features` down all the decision trees in a node's attributes. Returns the weights of the
/// leaves that it reaches, as [row, tree, target]. `prefix` begins the names of the attributes that describe the
/// leaves. Throws InputError.
[[nodiscard]] Term leavesOf(const Site& site, const Term& features, const std::string& prefix,
                            std::size_t targets);

/// A list of numbers, which newer files may hold in a tensor under the name with "_as_tensor". It is empty if
/// neither is there.
[[nodiscard]] std::vector<double> numbersOrTensor(const Site& site, const std::string& attribute);

}  // namespace beambench::inference
