// Other people's models, with other people's results.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <regex>
#include <set>

#include "beambench/errors.hpp"
#include "db/array_file.hpp"
#include "db/model_file.hpp"
#include "engine/inference/half.hpp"
#include "engine/inference/onnx/graph.hpp"
#include "support/files.hpp"
#include "support/networks.hpp"

namespace beambench::test {
namespace {

namespace fs = std::filesystem;
using namespace inference;

class OutsideModels : public OnBackend {};

TEST_P(OutsideModels, GiveTheirExpectedOutputs) {
    SKIP_WITHOUT(outsideData("onnx"));
    int tried = 0;
    for (const fs::path& file : fs::directory_iterator(outsideData("onnx"))) {
        if (file.extension() != ".onnx") {
            continue;
        }
        const Model model(db::readModelFile(file), file);
        const Numbers input = test::numbersIn(db::ArrayReader(fs::path(file).replace_extension(".input.npy")));
        const Numbers expected =
            test::numbersIn(db::ArrayReader(fs::path(file).replace_extension(".expected.npy")));
        for (const Precision precision : {Precision::F32, Precision::F16}) {
            const Numbers found = evaluate(model, {input}, GetParam(), {precision});
            ASSERT_EQ(found.size(), expected.size()) << file;
            EXPECT_LT(bench::errorOfScale(found, expected), bench::toleranceOf(precision))
                << file << " in " << precisionName(precision);
        }
        ++tried;
    }
    EXPECT_GE(tried, 10);
}

template <class Message>
Message parsed(const fs::path& file) {
    Message message;
    EXPECT_TRUE(message.ParseFromString(contentOf(file))) << file;
    return message;
}

template <class Stored>
Numbers converted(const std::string& bytes, float (*convert)(Stored)) {
    std::vector<Stored> stored(bytes.size() / sizeof(Stored));
    std::ranges::copy(bytes, reinterpret_cast<char*>(stored.data()));
    Numbers numbers(stored.size());
    std::ranges::transform(stored, numbers.begin(), convert);
    return numbers;
}

/// Returns nothing for a type of number that the engine does not read.
std::optional<Numbers> numbersIn(const onnx::TensorProto& tensor) {
    const auto plain = [](auto number) { return static_cast<float>(number); };
    switch (tensor.data_type()) {
        case onnx::TensorProto::FLOAT:
            return converted<float>(tensor.raw_data(), plain);
        case onnx::TensorProto::DOUBLE:
            return converted<double>(tensor.raw_data(), plain);
        case onnx::TensorProto::INT64:
            return converted<std::int64_t>(tensor.raw_data(), plain);
        case onnx::TensorProto::INT32:
            return converted<std::int32_t>(tensor.raw_data(), plain);
        case onnx::TensorProto::INT8:
            return converted<std::int8_t>(tensor.raw_data(), plain);
        case onnx::TensorProto::UINT8:
        case onnx::TensorProto::BOOL:
            return converted<std::uint8_t>(tensor.raw_data(), plain);
        case onnx::TensorProto::FLOAT16:
            return converted<std::uint16_t>(tensor.raw_data(), fromHalf);
        default:
            return std::nullopt;
    }
}

onnx::TensorProto tensorOf(const fs::path& folder, const char* kind, int index) {
    return parsed<onnx::TensorProto>(folder / fmt::format("test_data_set_0/{}_{}.pb", kind, index));
}

/// An output with an axis of length 0 has no rows to compare.
bool hasNumbers(const onnx::TensorProto& tensor) {
    return std::ranges::count(tensor.dims(), 0) == 0;
}

bool isOurs(const onnx::GraphProto& graph) {
    const std::vector<std::string_view> ours = operatorNames();
    const auto isNumber = [](const onnx::ValueInfoProto& port) {
        onnx::TensorProto empty;
        empty.set_data_type(port.type().tensor_type().elem_type());
        return numbersIn(empty).has_value();
    };
    return std::ranges::all_of(graph.node(),
                               [&](const auto& node) { return std::ranges::count(ours, node.op_type()) > 0; }) &&
           std::ranges::all_of(graph.input(), isNumber) && std::ranges::all_of(graph.output(), isNumber);
}

/// Whether an input may come with the data. What sets a shape must be known at load.
bool mayVary(const onnx::GraphProto& graph, int index, int type) {
    const std::string& op = graph.node(0).op_type();
    const std::set<std::string> knowsAll{"ConstantOfShape", "Loop", "NonZero", "Range"};
    const std::set<std::string> knowsAllButFirst{
        "CumSum", "Dropout", "Expand",  "OneHot", "Pad",  "ReduceSum", "Reshape",   "Resize",
        "Slice",  "Split",   "Squeeze", "Tile",   "TopK", "Trilu",     "Unsqueeze", "Upsample"};
    if (knowsAll.contains(graph.node(graph.node_size() - 1).op_type()) ||
        (index > 0 && knowsAllButFirst.contains(op))) {
        return false;
    }
    // The tests with several nodes compute shapes from their integers.
    return graph.node_size() == 1 || (type != onnx::TensorProto::INT64 && type != onnx::TensorProto::INT32);
}

void runNodeTest(const fs::path& folder, bool othersAsWeights, Backend backend) {
    auto onnx = parsed<onnx::ModelProto>(folder / "model.onnx");
    std::vector<Numbers> inputs;
    for (int i = 0; i < onnx.graph().input_size(); ++i) {
        onnx::TensorProto tensor = tensorOf(folder, "input", i);
        if (!mayVary(onnx.graph(), i, tensor.data_type()) || !hasNumbers(tensor) || (othersAsWeights && i > 0)) {
            tensor.set_name(onnx.graph().input(i).name());
            *onnx.mutable_graph()->add_initializer() = tensor;
        } else {
            inputs.push_back(numbersIn(tensor).value_or(Numbers()));
        }
    }
    const Numbers all = evaluate(Model(onnx.SerializeAsString(), folder), inputs, backend);
    // The expected results of the windows were made with 3.1415 for pi.
    const double tolerance = folder.filename().string().find("window") != std::string::npos ? 1e-4 : 2e-5;
    std::span found(all);
    for (int i = 0; i < onnx.graph().output_size(); ++i) {
        const Numbers expected = numbersIn(tensorOf(folder, "output", i)).value_or(Numbers());
        ASSERT_GE(found.size(), expected.size()) << folder;
        EXPECT_LT(bench::errorOfScale(found, expected), tolerance) << folder << ", output " << i;
        found = found.subspan(expected.size());
    }
    EXPECT_TRUE(found.empty()) << folder;
}

TEST_P(OutsideModels, PassTheNodeTestsOfOnnx) {
    const char* named = std::getenv("BEAMBENCH_ONNX_TESTS");  // NOLINT(concurrency-mt-unsafe)
    const fs::path all = named != nullptr ? named : "/usr/share/libonnx-testdata/data/node";
    if (!fs::exists(all)) {
        GTEST_SKIP() << all << " is absent: install libonnx-testdata";
    }
    // docs/inference.md says that these are refused.
    const std::regex refused(
        "test_(training_dropout(_default)?(_mask)?|maxpool_with_argmax.*|resize_tf_crop_and_resize|"
        "resize_downsample_scales_.*_align_corners)");
    int tried = 0;
    for (const fs::path& folder : fs::directory_iterator(all)) {
        if (!isOurs(parsed<onnx::ModelProto>(folder / "model.onnx").graph()) ||
            !hasNumbers(tensorOf(folder, "output", 0))) {
            continue;
        }
        if (std::regex_match(folder.filename().string(), refused)) {
            EXPECT_THROW(runNodeTest(folder, true, GetParam()), InputError) << folder;
        } else {
            EXPECT_NO_THROW(runNodeTest(folder, false, GetParam())) << folder;
            EXPECT_NO_THROW(runNodeTest(folder, true, GetParam())) << folder;
            ++tried;
        }
    }
    EXPECT_GE(tried, 672);
}

TEST(Operators, TheManualListsThemAll) {
    const std::string manual = contentOf(inSource("docs/inference.md"));
    for (const std::string_view name : operatorNames()) {
        const std::string own(name.substr(name.rfind('.') + 1));
        EXPECT_THAT(manual, testing::ContainsRegex(" " + own + "[, ]"));
    }
}

INSTANTIATE_TEST_SUITE_P(Each, OutsideModels, testing::Values(Backend::Reference, Backend::Cpu, Backend::Cuda),
                         OnBackend::name);

}  // namespace
}  // namespace beambench::test
