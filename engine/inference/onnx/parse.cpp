// The only file that knows protobuf. Debian's ONNX checker refuses new files, so all checks are our own.

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <bit>
#include <cfloat>
#include <charconv>
#include <cstring>
#include <numeric>
#include <ranges>
#include <set>

#include "beambench/errors.hpp"
#include "engine/inference/half.hpp"
#include "engine/inference/onnx/faults.hpp"
#include "engine/inference/onnx/graph.hpp"

namespace beambench::inference {
namespace {

using onnx::TensorProto;

/// Quotes a name from the file so that it is safe to show in a message.
std::string quoted(const std::string& name) {
    constexpr std::size_t kLongest = 100;
    std::string shown = name.substr(0, kLongest);
    std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
    return "'" + shown + "'";
}

template <class Work>
auto within(const std::string& place, const Work& work) {
    try {
        return work();
    } catch (const InputError& error) {
        throw InputError(place + ": " + error.what());
    }
}

onnx::ModelProto parseModel(std::string_view bytes) {
    if (bytes.size() > kMaxModelBytes) {
        throw InputError(fmt::format("has {} bytes, and the limit is {}", bytes.size(), kMaxModelBytes));
    }
    if (bytes.starts_with("version https://git-lfs")) {
        throw InputError("is only a pointer of Git LFS: fetch the model with `git lfs pull`");
    }
    onnx::ModelProto model;
    if (!model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || !model.has_graph()) {
        throw InputError("is not an ONNX model, or is cut short");
    }
    return model;
}

std::string nameOfType(std::int64_t code) {
    const bool named = code >= 0 && code <= TensorProto::DataType_MAX;
    return named ? TensorProto::DataType_Name(static_cast<TensorProto::DataType>(code)) : std::to_string(code);
}

template <class Stored, class Listed>
std::vector<double> valuesOf(const TensorProto& tensor, const Listed& listed) {
    if (!tensor.has_raw_data()) {
        return {listed.begin(), listed.end()};
    }
    const std::string& raw = tensor.raw_data();
    if (raw.size() % sizeof(Stored) != 0) {
        throw InputError(fmt::format("its {} bytes are no whole number of values", raw.size()));
    }
    std::vector<double> values(raw.size() / sizeof(Stored));
    for (std::size_t i = 0; i < values.size(); ++i) {
        Stored value{};
        std::memcpy(&value, &raw[i * sizeof(Stored)], sizeof(Stored));
        values[i] = static_cast<double>(value);
    }
    return values;
}

std::vector<double> valuesOf(const TensorProto& tensor) {
    switch (tensor.data_type()) {
        case TensorProto::FLOAT:
            return valuesOf<float>(tensor, tensor.float_data());
        case TensorProto::DOUBLE:
            return valuesOf<double>(tensor, tensor.double_data());
        case TensorProto::INT8:
            return valuesOf<std::int8_t>(tensor, tensor.int32_data());
        case TensorProto::INT16:
            return valuesOf<std::int16_t>(tensor, tensor.int32_data());
        case TensorProto::INT32:
            return valuesOf<std::int32_t>(tensor, tensor.int32_data());
        case TensorProto::INT64:
            return valuesOf<std::int64_t>(tensor, tensor.int64_data());
        case TensorProto::UINT32:
            return valuesOf<std::uint32_t>(tensor, tensor.uint64_data());
        case TensorProto::UINT64:
            return valuesOf<std::uint64_t>(tensor, tensor.uint64_data());
        case TensorProto::UINT16:
        case TensorProto::FLOAT16:
            return valuesOf<std::uint16_t>(tensor, tensor.int32_data());
        default:
            return valuesOf<std::uint8_t>(tensor, tensor.int32_data());
    }
}

Constant constantOf(const TensorProto& tensor) {
    if (tensor.data_location() == TensorProto::EXTERNAL) {
        throw InputError("its values are in another file, which embedWeights() takes in");
    }
    const ElementType type = elementTypeOf(tensor.data_type());
    if (std::ranges::any_of(tensor.dims(), [](std::int64_t axis) { return axis < 0; })) {
        throw InputError("it has an axis of negative length");
    }
    Constant constant{{tensor.dims().begin(), tensor.dims().end()}, valuesOf(tensor), type};
    if (constant.values.size() != sizeOf(constant.shape)) {
        throw InputError(fmt::format("its shape is {}, but it holds {} values", describe(constant.shape),
                                     constant.values.size()));
    }
    for (double& value : constant.values) {
        value = type.kind == NumberType::Half ? fromHalf(static_cast<std::uint16_t>(std::llround(value))) : value;
        if (std::isnan(value)) {
            throw InputError("it holds NaN");
        }
    }
    return constant;
}

/// Reads an attribute by the field that is set, since old files do not give its type.
Attribute attributeOf(const onnx::AttributeProto& from) {
    if (from.has_t()) {
        return {.tensor = constantOf(from.t())};
    }
    if (from.has_s()) {
        return {.text = from.s()};
    }
    if (from.strings_size() > 0) {
        return {.texts = std::vector<std::string>(from.strings().begin(), from.strings().end())};
    }
    std::vector<double> numbers(from.floats().begin(), from.floats().end());
    numbers.insert(numbers.end(), from.ints().begin(), from.ints().end());
    // Writers that use proto3 leave a zero out.
    if (from.has_f() || from.type() == onnx::AttributeProto::FLOAT) {
        numbers.push_back(from.f());
    } else if (from.has_i() || from.type() == onnx::AttributeProto::INT) {
        numbers.push_back(static_cast<double>(from.i()));
    }
    if (std::ranges::any_of(numbers, [](double number) { return std::isnan(number); })) {
        throw InputError(fmt::format("its attribute {} is NaN", quoted(from.name())));
    }
    return {numbers};
}

bool isStandard(const std::string& domain) {
    return domain.empty() || domain == "ai.onnx";
}

/// QONNX's domain has had three names.
std::string operatorOf(const onnx::NodeProto& node) {
    const std::string& domain = node.domain();
    if (domain == "qonnx.custom_op.general" || domain == "finn.custom_op.general" || domain == "onnx.brevitas") {
        return "qonnx." + node.op_type();
    }
    return isStandard(domain) ? node.op_type() : domain + "." + node.op_type();
}

/// A graph, and after it those within its nodes, at any depth.
std::vector<const onnx::GraphProto*> graphsIn(const onnx::GraphProto& graph) {
    std::vector<const onnx::GraphProto*> all{&graph};
    for (std::size_t i = 0; i < all.size(); ++i) {
        for (const onnx::NodeProto& node : all[i]->node()) {
            for (const onnx::AttributeProto& attribute : node.attribute()) {
                all.insert(all.end(), attribute.has_g() ? 1 : 0, &attribute.g());
            }
        }
    }
    return all;
}

std::string nameOf(const onnx::NodeProto& node, std::size_t index) {
    return node.name().empty() ? std::to_string(index) : quoted(node.name());
}

/// What is not supported among the operators, or else an empty text.
std::string unknownOperatorsIn(std::span<const onnx::GraphProto* const> graphs) {
    const std::vector<std::string_view> known = operatorNames();
    std::set<std::string> seen;
    std::vector<std::string> unknown;
    for (const onnx::GraphProto* graph : graphs) {
        std::size_t index = 0;
        for (const onnx::NodeProto& node : graph->node()) {
            if (const std::string op = operatorOf(node);
                !std::ranges::binary_search(known, op) && seen.insert(op).second) {
                unknown.push_back(fmt::format("{} (in node {})", quoted(op), nameOf(node, index)));
            }
            ++index;
        }
    }
    return unknown.empty() ? ""
                           : fmt::format("it has {} not supported: {}. docs/inference.md lists those that are",
                                         unknown.size() == 1 ? "an operator that is" : "operators that are",
                                         fmt::join(unknown, ", "));
}

using Bodies = std::map<const onnx::GraphProto*, std::shared_ptr<const Graph>>;

Node nodeOf(const onnx::NodeProto& from, std::size_t index, const Bodies& bodies, Faults& faults) {
    Node node{fmt::format("node {} ({})", nameOf(from, index), from.op_type()),
              operatorOf(from),
              {from.input().begin(), from.input().end()},
              {from.output().begin(), from.output().end()}};
    for (const onnx::AttributeProto& attribute : from.attribute()) {
        if (attribute.has_g()) {
            node.bodies[attribute.name()] = bodies.at(&attribute.g());
        } else {
            faults.attempt(node.label, [&] { node.attributes[attribute.name()] = attributeOf(attribute); });
        }
    }
    return node;
}

GraphInput inputOf(const onnx::ValueInfoProto& from) {
    if (!from.type().has_tensor_type()) {
        throw InputError("it is not a tensor");
    }
    const auto& type = from.type().tensor_type();
    GraphInput input{.name = from.name(), .type = elementTypeOf(type.elem_type())};
    if (type.has_shape()) {
        auto& axes = input.axes.emplace();
        for (const auto& axis : type.shape().dim()) {
            const bool fixed = axis.has_dim_value() && axis.dim_value() >= 0;
            axes.push_back(fixed ? std::optional(static_cast<std::size_t>(axis.dim_value())) : std::nullopt);
        }
    }
    return input;
}

/// `bodies` has the graphs within its nodes. The inputs of a body need no types.
Graph graphOf(const onnx::GraphProto& from, bool isBody, const Bodies& bodies, Faults& faults) {
    Graph graph;
    for (const onnx::NodeProto& node : from.node()) {
        graph.nodes.push_back(nodeOf(node, graph.nodes.size(), bodies, faults));
    }
    if (from.sparse_initializer_size() > 0) {
        faults.add("has sparse weights, which are not supported");
    }
    for (const TensorProto& tensor : from.initializer()) {
        Constant& constant = graph.constants[tensor.name()];
        faults.attempt("the weight " + quoted(tensor.name()), [&] { constant = constantOf(tensor); });
    }
    for (const onnx::ValueInfoProto& input : from.input()) {
        if (!graph.constants.contains(input.name())) {
            faults.attempt("the input " + quoted(input.name()),
                           [&] { graph.inputs.push_back(isBody ? GraphInput{input.name()} : inputOf(input)); });
        }
    }
    for (const onnx::ValueInfoProto& output : from.output()) {
        graph.outputs.push_back(output.name());
    }
    if (graph.outputs.empty()) {
        faults.add("has no output");
    }
    return graph;
}

Survey::Port portOf(const onnx::ValueInfoProto& from) {
    if (!from.type().has_tensor_type()) {
        return {from.name(), "no tensor", "?"};
    }
    const auto& type = from.type().tensor_type();
    std::vector<std::string> axes;
    for (const auto& axis : type.shape().dim()) {
        const std::string name = axis.dim_param().empty() ? "?" : axis.dim_param();
        axes.push_back(axis.has_dim_value() && axis.dim_value() >= 0 ? std::to_string(axis.dim_value()) : name);
    }
    return {from.name(), nameOfType(type.elem_type()),
            type.has_shape() ? fmt::format("[{}]", fmt::join(axes, ", ")) : "?"};
}

/// Moves a tensor's external data into the model, and returns their size in bytes.
std::size_t embed(TensorProto& tensor, const ReadBeside& read, std::map<std::string, std::string>& files) {
    std::map<std::string, std::string> entries;
    for (const auto& entry : tensor.external_data()) {
        entries[entry.key()] = entry.value();
    }
    const std::string& location = entries["location"];
    if (!files.contains(location)) {
        files = {{location, read(location)}};
    }
    const std::string& file = files[location];
    const auto number = [&](const char* key, std::size_t most, std::size_t usual) {
        const std::string& text = entries[key];
        std::size_t value = usual;
        if ((!text.empty() && std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) ||
            value > most) {
            throw InputError(fmt::format("its {} of {} does not fit the {} bytes of {}", key, quoted(text),
                                         file.size(), quoted(location)));
        }
        return value;
    };
    const std::size_t offset = number("offset", file.size(), 0);
    tensor.set_raw_data(file.substr(offset, number("length", file.size() - offset, file.size() - offset)));
    tensor.clear_external_data();
    tensor.clear_data_location();
    return tensor.raw_data().size();
}

}  // namespace

bool changesInFloat(double value) {
    return std::isfinite(value) && (std::abs(value) > FLT_MAX || static_cast<float>(value) != value);
}

ElementType elementTypeOf(std::int64_t code) {
    using enum NumberType;
    switch (code) {
        case TensorProto::FLOAT:
            return {};
        case TensorProto::DOUBLE:
            return {"DOUBLE", Real};
        case TensorProto::FLOAT16:
            return {"FLOAT16", Half};
        case TensorProto::BOOL:
            return kBool;
        case TensorProto::INT8:
            return {"INT8", Integer, INT8_MIN, INT8_MAX};
        case TensorProto::INT16:
            return {"INT16", Integer, INT16_MIN, INT16_MAX};
        case TensorProto::INT32:
            return {"INT32", Integer, INT32_MIN, INT32_MAX};
        case TensorProto::INT64:
            return kInt64;
        case TensorProto::UINT8:
            return {"UINT8", Integer, 0, UINT8_MAX};
        case TensorProto::UINT16:
            return {"UINT16", Integer, 0, UINT16_MAX};
        case TensorProto::UINT32:
            return {"UINT32", Integer, 0, UINT32_MAX};
        case TensorProto::UINT64:
            return {"UINT64", Integer, 0, 0x1p64};
        default:
            throw InputError(fmt::format("the type {} is not supported: use FLOAT or FLOAT16", nameOfType(code)));
    }
}

Graph parseGraph(std::string_view onnx) {
    const onnx::ModelProto model = parseModel(onnx);
    const onnx::GraphProto& from = model.graph();
    const std::vector<const onnx::GraphProto*> graphs = graphsIn(from);
    int nodes = 0;
    for (const onnx::GraphProto* graph : graphs) {
        nodes += graph->node_size();
    }
    if (static_cast<std::size_t>(std::max({nodes, from.input_size(), from.output_size()})) > kMaxNodes) {
        throw InputError(fmt::format("has {} nodes, {} inputs and {} outputs, and the limit of each is {}", nodes,
                                     from.input_size(), from.output_size(), kMaxNodes));
    }
    Faults faults;
    if (const std::string unknown = unknownOperatorsIn(graphs); !unknown.empty()) {
        faults.add(unknown);
    }
    const auto opset = std::ranges::find_if(model.opset_import(), isStandard, &onnx::OperatorSetIdProto::domain);
    if (opset == model.opset_import().end() &&
        (model.opset_import().empty() || std::ranges::any_of(from.node(), isStandard, &onnx::NodeProto::domain))) {
        faults.add("names no version of ONNX's operators, so it may be cut short");
    }
    Bodies bodies;
    for (const onnx::GraphProto* inner : std::views::reverse(std::span(graphs).subspan(1))) {
        bodies[inner] = std::make_shared<const Graph>(graphOf(*inner, true, bodies, faults));
    }
    Graph graph = graphOf(from, false, bodies, faults);
    faults.raise();
    graph.opset = opset != model.opset_import().end() ? opset->version() : 1;
    return graph;
}

Survey surveyOf(std::string_view onnx) {
    const onnx::ModelProto model = parseModel(onnx);
    const auto opset = std::ranges::find_if(model.opset_import(), isStandard, &onnx::OperatorSetIdProto::domain);
    Survey survey{model.producer_name(), opset != model.opset_import().end() ? opset->version() : 0};
    std::set<std::string> weights;
    for (const onnx::GraphProto* graph : graphsIn(model.graph())) {
        for (const onnx::NodeProto& node : graph->node()) {
            ++survey.operators[operatorOf(node)];
        }
        for (const TensorProto& tensor : graph->initializer()) {
            weights.insert(tensor.name());
            survey.weights += std::accumulate(tensor.dims().begin(), tensor.dims().end(), std::size_t{1},
                                              std::multiplies<std::size_t>());
        }
    }
    for (const onnx::ValueInfoProto& input : model.graph().input()) {
        survey.inputs.insert(survey.inputs.end(), weights.contains(input.name()) ? 0 : 1, portOf(input));
    }
    std::ranges::transform(model.graph().output(), std::back_inserter(survey.outputs), portOf);
    return survey;
}

std::string embedWeights(std::string_view onnx, const std::string& name, const ReadBeside& read) {
    return within(name, [&] {
        onnx::ModelProto model = parseModel(onnx);
        std::vector<TensorProto*> tensors;
        for (TensorProto& tensor : *model.mutable_graph()->mutable_initializer()) {
            tensors.push_back(&tensor);
        }
        for (onnx::NodeProto& node : *model.mutable_graph()->mutable_node()) {
            for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
                tensors.push_back(attribute.has_t() ? attribute.mutable_t() : nullptr);
            }
        }
        std::erase_if(tensors, [](const TensorProto* t) {
            return t == nullptr || t->data_location() != TensorProto::EXTERNAL;
        });
        std::map<std::string, std::string> files;
        std::size_t bytes = onnx.size();
        for (TensorProto* tensor : tensors) {
            bytes += within("the weight " + quoted(tensor->name()), [&] { return embed(*tensor, read, files); });
            if (bytes > kMaxModelBytes) {
                throw InputError(fmt::format("with its weights it is past the limit of {} bytes", kMaxModelBytes));
            }
        }
        return tensors.empty() ? std::string(onnx) : model.SerializeAsString();
    });
}

}  // namespace beambench::inference
