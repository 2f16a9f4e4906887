#pragma once

#include "engine/inference/onnx/builder.hpp"

namespace beambench::inference {

/// A node while it is turned into operations. Its inputs and attributes are checked as they are asked for. All
/// functions throw InputError.
class Site {
public:
    Site(Builder& builder, const Node& node, std::int64_t opset, std::vector<std::optional<Value>> inputs)
        : builder_(builder), node_(node), opset_(opset), inputs_(std::move(inputs)) {}

    [[nodiscard]] Builder& build() const { return builder_; }
    [[nodiscard]] std::int64_t opset() const { return opset_; }

    [[nodiscard]] std::size_t inputs() const { return inputs_.size(); }
    [[nodiscard]] bool hasInput(std::size_t index) const { return index < inputs_.size() && inputs_[index]; }
    [[nodiscard]] const Value& input(std::size_t index, std::size_t leastRank = 0) const;
    /// An input that must be known when the model is loaded.
    [[nodiscard]] std::vector<std::int64_t> knownInput(std::size_t index) const;

    [[nodiscard]] bool has(const std::string& attribute) const { return node_.attributes.contains(attribute); }
    [[nodiscard]] double number(const std::string& attribute, std::optional<double> usual) const;
    [[nodiscard]] std::int64_t integer(const std::string& attribute, std::optional<double> usual) const;
    [[nodiscard]] std::vector<double> numbers(const std::string& attribute) const;
    [[nodiscard]] std::vector<std::int64_t> integers(const std::string& attribute) const;
    /// An attribute that lists sizes. It must have as many as `usual`, its default, and none below `least`.
    [[nodiscard]] Shape sizes(const std::string& attribute, const Shape& usual, std::size_t least) const;
    [[nodiscard]] std::string text(const std::string& attribute, const std::string& usual) const;
    [[nodiscard]] const Constant& tensor(const std::string& attribute) const;
    /// The attribute "axis", which counts back from `rank` if it is negative, and must be below `end`.
    [[nodiscard]] std::size_t axis(std::optional<double> usual, std::size_t rank, std::size_t end) const;

private:
    template <class T>
    const T& get(const std::string& attribute, std::optional<T> Attribute::* member, const char* kind) const;

    Builder& builder_;
    const Node& node_;
    std::int64_t opset_;
    std::vector<std::optional<Value>> inputs_;
};

using Values = std::vector<Value>;

// The operators that compute more than one function of each number.
Values lowerMatMul(const Site& site);
Values lowerGemm(const Site& site);
Values lowerConv(const Site& site);
Values lowerSoftmax(const Site& site);
Values lowerBatchNormalization(const Site& site);

// The operators that make, move and rename numbers.
Values lowerConstant(const Site& site);
Values lowerConstantOfShape(const Site& site);
Values lowerShape(const Site& site);
Values lowerReshape(const Site& site);
Values lowerFlatten(const Site& site);
Values lowerTranspose(const Site& site);
Values lowerConcat(const Site& site);

}  // namespace beambench::inference
