#pragma once

// ONNX models with random weights, built node by node.

#include <memory>

#include "beambench/inference.hpp"

namespace onnx {
class GraphProto;
class ModelProto;
}  // namespace onnx

namespace beambench::bench {

/// Numbers that are roughly normal, with a mean of 0.
[[nodiscard]] std::vector<float> noise(std::size_t count, double width = 1, std::uint64_t seed = 1);

/// Each node's output is named after its place, and the last node's is the model's.
class NetworkBuilder {
public:
    using Axes = std::vector<std::int64_t>;
    using Names = std::vector<std::string>;
    static constexpr std::int64_t kFree = -1;

    explicit NetworkBuilder(const Axes& input, std::int64_t opset = 13);
    NetworkBuilder(const NetworkBuilder& other);
    NetworkBuilder& operator=(const NetworkBuilder&) = delete;
    ~NetworkBuilder();

    /// These four return the new tensor's name.
    std::string addInput(const Axes& axes);
    std::string constant(const Axes& axes, const std::vector<float>& values);
    std::string integers(const Axes& values);
    std::string weights(const Axes& axes, double width = 0.3);

    NetworkBuilder& node(const std::string& op, const Names& inputs);
    /// Adds a node whose first input is the last node's output.
    NetworkBuilder& then(const std::string& op, Names more = {});
    /// These two give the last node an attribute.
    NetworkBuilder& with(const std::string& name, std::int64_t value);
    NetworkBuilder& withList(const std::string& name, const Axes& values);
    NetworkBuilder& dense(std::int64_t in, std::int64_t out);
    /// Makes the last node's output a further one of the model.
    NetworkBuilder& output();

    [[nodiscard]] std::string last() const { return last_; }
    [[nodiscard]] onnx::GraphProto& graph();
    [[nodiscard]] std::string bytes() const;
    [[nodiscard]] inference::Model model() const { return {bytes(), "net"}; }

private:
    std::unique_ptr<onnx::ModelProto> model_;
    std::string last_;
};

/// Dense layers of those widths, with the activation between them.
[[nodiscard]] NetworkBuilder chainOf(const NetworkBuilder::Axes& widths, const std::string& activation = "Relu");

}  // namespace beambench::bench
