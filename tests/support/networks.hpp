#pragma once

// ONNX models built by hand, and run on any backend.

#include <gtest/gtest.h>
#include <onnx/onnx_pb.h>

#include <numeric>

#include "bench/tagger/runner.hpp"
#include "boards/detector/random.hpp"
#include "support/on_backend.hpp"

namespace beambench::test {

using Numbers = std::vector<float>;
using Axes = std::vector<std::int64_t>;

inline Numbers noise(std::size_t count, double width = 1, std::uint64_t seed = 1) {
    emulator::Random random(seed, emulator::Purpose::Clusters, {count});
    Numbers numbers(count);
    std::ranges::generate(numbers, [&] { return static_cast<float>(width * random.roughNormal()); });
    return numbers;
}

/// Each node's output is named after its place, and the last node's is the model's.
class Net {
public:
    static constexpr std::int64_t kFree = -1;

    explicit Net(const Axes& input, std::int64_t opset = 13) {
        model_.set_ir_version(8);
        model_.add_opset_import()->set_version(opset);
        last_ = addInput(input);
    }

    std::string addInput(const Axes& axes) {
        onnx::ValueInfoProto& input = *graph().add_input();
        input.set_name("x" + std::to_string(graph().input_size()));
        input.mutable_type()->mutable_tensor_type()->set_elem_type(onnx::TensorProto::FLOAT);
        for (const std::int64_t axis : axes) {
            auto& dimension = *input.mutable_type()->mutable_tensor_type()->mutable_shape()->add_dim();
            axis == kFree ? dimension.set_dim_param("rows") : dimension.set_dim_value(axis);
        }
        return input.name();
    }

    std::string constant(const Axes& axes, const Numbers& values) {
        onnx::TensorProto& tensor = addTensor(axes, onnx::TensorProto::FLOAT);
        tensor.mutable_float_data()->Add(values.begin(), values.end());
        return tensor.name();
    }
    std::string integers(const Axes& values) {
        onnx::TensorProto& tensor = addTensor({std::ssize(values)}, onnx::TensorProto::INT64);
        tensor.mutable_int64_data()->Add(values.begin(), values.end());
        return tensor.name();
    }
    std::string weights(const Axes& axes, double width = 0.3) {
        const auto count = std::reduce(axes.begin(), axes.end(), std::int64_t{1}, std::multiplies());
        return constant(axes, noise(static_cast<std::size_t>(count), width,
                                    static_cast<std::uint64_t>(graph().initializer_size())));
    }

    Net& node(const std::string& op, const std::vector<std::string>& inputs) {
        onnx::NodeProto& node = *graph().add_node();
        node.set_op_type(op);
        node.set_name("n" + std::to_string(graph().node_size()));
        node.mutable_input()->Add(inputs.begin(), inputs.end());
        node.add_output(last_ = "t" + std::to_string(graph().node_size()));
        return *this;
    }
    /// On the last node's output.
    Net& then(const std::string& op, std::vector<std::string> more = {}) {
        more.insert(more.begin(), last_);
        return node(op, more);
    }
    Net& with(const std::string& name, std::int64_t value) {
        addAttribute(name, onnx::AttributeProto::INT).set_i(value);
        return *this;
    }
    Net& withList(const std::string& name, const Axes& values) {
        addAttribute(name, onnx::AttributeProto::INTS).mutable_ints()->Add(values.begin(), values.end());
        return *this;
    }
    Net& dense(std::int64_t in, std::int64_t out) {
        const std::string matrix = weights({in, out}, 1.2 / std::sqrt(static_cast<double>(in)));
        return then("Gemm", {matrix, weights({out})});
    }
    /// Makes the last node's output a further one of the model.
    Net& output() {
        graph().add_output()->set_name(last_);
        return *this;
    }

    [[nodiscard]] std::string last() const { return last_; }
    [[nodiscard]] onnx::GraphProto& graph() { return *model_.mutable_graph(); }
    [[nodiscard]] std::string bytes() const { return Net(*this).output().model_.SerializeAsString(); }
    [[nodiscard]] inference::Model model() const { return {bytes(), "net"}; }

private:
    onnx::TensorProto& addTensor(const Axes& axes, int type) {
        onnx::TensorProto& tensor = *graph().add_initializer();
        tensor.set_name("w" + std::to_string(graph().initializer_size()));
        tensor.set_data_type(type);
        tensor.mutable_dims()->Add(axes.begin(), axes.end());
        return tensor;
    }
    onnx::AttributeProto& addAttribute(const std::string& name, onnx::AttributeProto::AttributeType type) {
        onnx::AttributeProto& attribute = *graph().mutable_node()->rbegin()->add_attribute();
        attribute.set_name(name);
        attribute.set_type(type);
        return attribute;
    }

    onnx::ModelProto model_;
    std::string last_;
};

inline Net chainOf(const Axes& widths, const std::string& activation = "Relu") {
    Net net({Net::kFree, widths.front()});
    for (std::size_t i = 1; i < widths.size(); ++i) {
        (i > 1 ? net.then(activation) : net).dense(widths[i - 1], widths[i]);
    }
    return net;
}

/// All of its outputs, one after the other.
inline Numbers evaluate(const inference::Model& model, const std::vector<Numbers>& inputs, Backend backend,
                        const inference::Config& config = {}) {
    const std::size_t rows = inputs.empty() ? 1 : inputs[0].size() / model.inputs()[0].size();
    bench::Runner runner(model, config, backend, rows);
    for (std::size_t port = 0; port < inputs.size(); ++port) {
        runner.load(port, inputs[port]);
    }
    runner.run(rows);
    Numbers results;
    for (std::size_t port = 0; port < model.outputs().size(); ++port) {
        const std::size_t count = rows * model.outputs()[port].size();
        results.resize(results.size() + count);
        runner.fetch(port, std::span(results).last(count));
    }
    return results;
}

}  // namespace beambench::test
