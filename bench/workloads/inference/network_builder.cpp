#include "bench/workloads/inference/network_builder.hpp"

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "boards/detector/random.hpp"

namespace beambench::bench {
namespace {

onnx::TensorProto& addTensor(onnx::GraphProto& graph, const NetworkBuilder::Axes& axes, int type) {
    onnx::TensorProto& tensor = *graph.add_initializer();
    tensor.set_name(fmt::format("w{}", graph.initializer_size()));
    tensor.set_data_type(type);
    tensor.mutable_dims()->Add(axes.begin(), axes.end());
    return tensor;
}

onnx::AttributeProto& addAttribute(onnx::GraphProto& graph, const std::string& name,
                                   onnx::AttributeProto::AttributeType type) {
    onnx::AttributeProto& attribute = *graph.mutable_node()->rbegin()->add_attribute();
    attribute.set_name(name);
    attribute.set_type(type);
    return attribute;
}

}  // namespace

std::vector<float> noise(std::size_t count, double width, std::uint64_t seed) {
    emulator::Random random(seed, emulator::Purpose::Clusters, {count});
    std::vector<float> numbers(count);
    std::ranges::generate(numbers, [&] { return static_cast<float>(width * random.roughNormal()); });
    return numbers;
}

NetworkBuilder::NetworkBuilder(const Axes& input, std::int64_t opset)
    : model_(std::make_unique<onnx::ModelProto>()) {
    model_->set_ir_version(8);
    model_->add_opset_import()->set_version(opset);
    last_ = addInput(input);
}

NetworkBuilder::NetworkBuilder(const NetworkBuilder& other)
    : model_(std::make_unique<onnx::ModelProto>(*other.model_)), last_(other.last_) {}

NetworkBuilder::~NetworkBuilder() = default;

std::string NetworkBuilder::addInput(const Axes& axes) {
    onnx::ValueInfoProto& input = *graph().add_input();
    input.set_name(fmt::format("x{}", graph().input_size()));
    auto& type = *input.mutable_type()->mutable_tensor_type();
    type.set_elem_type(onnx::TensorProto::FLOAT);
    for (const std::int64_t axis : axes) {
        if (axis == kFree) {
            type.mutable_shape()->add_dim()->set_dim_param("rows");
        } else {
            type.mutable_shape()->add_dim()->set_dim_value(axis);
        }
    }
    return input.name();
}

std::string NetworkBuilder::constant(const Axes& axes, const std::vector<float>& values) {
    onnx::TensorProto& tensor = addTensor(graph(), axes, onnx::TensorProto::FLOAT);
    tensor.mutable_float_data()->Add(values.begin(), values.end());
    return tensor.name();
}

std::string NetworkBuilder::integers(const Axes& values) {
    onnx::TensorProto& tensor = addTensor(graph(), {std::ssize(values)}, onnx::TensorProto::INT64);
    tensor.mutable_int64_data()->Add(values.begin(), values.end());
    return tensor.name();
}

std::string NetworkBuilder::weights(const Axes& axes, double width) {
    const auto count = std::reduce(axes.begin(), axes.end(), std::int64_t{1}, std::multiplies());
    return constant(axes, noise(static_cast<std::size_t>(count), width,
                                static_cast<std::uint64_t>(graph().initializer_size())));
}

NetworkBuilder& NetworkBuilder::node(const std::string& op, const Names& inputs) {
    onnx::NodeProto& node = *graph().add_node();
    node.set_op_type(op);
    node.set_name(fmt::format("n{}", graph().node_size()));
    node.mutable_input()->Add(inputs.begin(), inputs.end());
    node.add_output(last_ = fmt::format("t{}", graph().node_size()));
    return *this;
}

NetworkBuilder& NetworkBuilder::then(const std::string& op, Names more) {
    more.insert(more.begin(), last_);
    return node(op, more);
}

NetworkBuilder& NetworkBuilder::with(const std::string& name, std::int64_t value) {
    addAttribute(graph(), name, onnx::AttributeProto::INT).set_i(value);
    return *this;
}

NetworkBuilder& NetworkBuilder::withList(const std::string& name, const Axes& values) {
    addAttribute(graph(), name, onnx::AttributeProto::INTS).mutable_ints()->Add(values.begin(), values.end());
    return *this;
}

NetworkBuilder& NetworkBuilder::dense(std::int64_t in, std::int64_t out) {
    const std::string matrix = weights({in, out}, 1.2 / std::sqrt(static_cast<double>(in)));
    return then("Gemm", {matrix, weights({out})});
}

NetworkBuilder& NetworkBuilder::output() {
    graph().add_output()->set_name(last_);
    return *this;
}

onnx::GraphProto& NetworkBuilder::graph() {
    return *model_->mutable_graph();
}

std::string NetworkBuilder::bytes() const {
    return NetworkBuilder(*this).output().model_->SerializeAsString();
}

NetworkBuilder chainOf(const NetworkBuilder::Axes& widths, const std::string& activation) {
    NetworkBuilder net({NetworkBuilder::kFree, widths.front()});
    for (std::size_t i = 1; i < widths.size(); ++i) {
        (i > 1 ? net.then(activation) : net).dense(widths[i - 1], widths[i]);
    }
    return net;
}

}  // namespace beambench::bench
