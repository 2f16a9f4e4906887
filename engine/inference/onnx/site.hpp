#pragma once

#include "engine/inference/onnx/term.hpp"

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
    [[nodiscard]] Term term(std::size_t index, std::size_t leastRank = 0) const {
        return {builder_, input(index, leastRank)};
    }
    /// An input that must be known when the model is loaded.
    [[nodiscard]] const std::vector<double>& known(std::size_t index) const;
    [[nodiscard]] std::vector<std::int64_t> knownInput(std::size_t index) const;
    [[nodiscard]] double knownNumber(std::size_t index) const;
    /// A list that old opsets give as an attribute, and new ones as an input. It is empty if neither is there.
    [[nodiscard]] std::vector<std::int64_t> list(const std::string& attribute, std::size_t index) const;

    [[nodiscard]] std::size_t outputs() const { return node_.outputs.size(); }
    [[nodiscard]] bool hasOutput(std::size_t index) const {
        return index < outputs() && !node_.outputs[index].empty();
    }

    [[nodiscard]] bool has(const std::string& attribute) const { return node_.attributes.contains(attribute); }
    [[nodiscard]] double number(const std::string& attribute, std::optional<double> usual) const;
    [[nodiscard]] std::int64_t integer(const std::string& attribute, std::optional<double> usual) const;
    [[nodiscard]] std::vector<double> numbers(const std::string& attribute) const;
    [[nodiscard]] std::vector<std::int64_t> integers(const std::string& attribute) const;
    /// An attribute that lists sizes. It must have as many as `usual`, its default, and none below `least`.
    [[nodiscard]] Shape sizes(const std::string& attribute, const Shape& usual, std::size_t least) const;
    [[nodiscard]] std::string text(const std::string& attribute, const std::string& usual) const;
    [[nodiscard]] const std::vector<std::string>& texts(const std::string& attribute) const;
    [[nodiscard]] bool flag(const std::string& attribute, bool usual = false) const {
        return integer(attribute, usual ? 1 : 0) != 0;
    }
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

/// Turns an axis that may count back from `rank` into one that counts from 0. It must be below `end`.
[[nodiscard]] std::size_t axisOf(std::int64_t given, std::size_t rank, std::size_t end);
/// The same for several axes, none of which may be given twice.
[[nodiscard]] Shape axesOf(std::span<const std::int64_t> given, std::size_t rank);
/// The given lengths of axes, none of which may be negative.
[[nodiscard]] Shape lengthsOf(std::span<const std::int64_t> given);

}  // namespace beambench::inference
