// Other people's models, with other people's results.

#include <fmt/core.h>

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

Numbers numbersIn(const db::ArrayReader& array) {
    Numbers numbers(array.size());
    array.read(0, numbers);
    return numbers;
}

TEST_P(OutsideModels, GiveTheirExpectedOutputs) {
    SKIP_WITHOUT(outsideData("onnx"));
    int tried = 0;
    for (const fs::path& file : fs::directory_iterator(outsideData("onnx"))) {
        if (file.extension() != ".onnx") {
            continue;
        }
        const Model model(db::readModelFile(file), file);
        const Numbers input = numbersIn(db::ArrayReader(fs::path(file).replace_extension(".input.npy")));
        const Numbers expected = numbersIn(db::ArrayReader(fs::path(file).replace_extension(".expected.npy")));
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
        case onnx::TensorProto::FLOAT16:
            return converted<std::uint16_t>(tensor.raw_data(), fromHalf);
        default:
            return std::nullopt;
    }
}

onnx::TensorProto outputOf(const fs::path& folder) {
    return parsed<onnx::TensorProto>(folder / "test_data_set_0/output_0.pb");
}

/// An output with an axis of length 0 has no rows to compare.
bool hasNumbers(const onnx::TensorProto& tensor) {
    return std::ranges::count(tensor.dims(), 0) == 0;
}

bool isOurs(const fs::path& folder) {
    const std::vector<std::string_view> ours = operatorNames();
    const auto graph = parsed<onnx::ModelProto>(folder / "model.onnx").graph();
    const auto isNumber = [](const onnx::ValueInfoProto& port) {
        onnx::TensorProto empty;
        empty.set_data_type(port.type().tensor_type().elem_type());
        return numbersIn(empty).has_value();
    };
    return std::ranges::all_of(graph.node(),
                               [&](const auto& node) { return std::ranges::count(ours, node.op_type()) > 0; }) &&
           std::ranges::all_of(graph.input(), isNumber) && std::ranges::all_of(graph.output(), isNumber) &&
           !folder.string().ends_with("training_mode");
}

/// Shapes are always made weights, since they must be known at load.
void runNodeTest(const fs::path& folder, bool othersAsWeights, Backend backend) {
    auto onnx = parsed<onnx::ModelProto>(folder / "model.onnx");
    std::vector<Numbers> inputs;
    for (int i = 0; i < onnx.graph().input_size(); ++i) {
        auto tensor = parsed<onnx::TensorProto>(folder / fmt::format("test_data_set_0/input_{}.pb", i));
        if (tensor.data_type() == onnx::TensorProto::INT64 || (othersAsWeights && i > 0)) {
            tensor.set_name(onnx.graph().input(i).name());
            *onnx.mutable_graph()->add_initializer() = tensor;
        } else {
            inputs.push_back(numbersIn(tensor).value_or(Numbers()));
        }
    }
    const Numbers expected = numbersIn(outputOf(folder)).value_or(Numbers());
    ASSERT_FALSE(expected.empty()) << folder << ": its expected output cannot be read";
    const Numbers found = evaluate(Model(onnx.SerializeAsString(), folder), inputs, backend);
    ASSERT_EQ(found.size(), expected.size()) << folder;
    EXPECT_LT(bench::errorOfScale(found, expected), 2e-5) << folder;
}

TEST_P(OutsideModels, PassTheNodeTestsOfOnnx) {
    const char* named = std::getenv("BEAMBENCH_ONNX_TESTS");  // NOLINT(concurrency-mt-unsafe)
    const fs::path all = named != nullptr ? named : "/usr/share/libonnx-testdata/data/node";
    if (!fs::exists(all)) {
        GTEST_SKIP() << all << " is absent: install libonnx-testdata";
    }
    int tried = 0;
    for (const fs::path& folder : fs::directory_iterator(all)) {
        if (isOurs(folder) && hasNumbers(outputOf(folder))) {
            EXPECT_NO_THROW(runNodeTest(folder, false, GetParam()));
            EXPECT_NO_THROW(runNodeTest(folder, true, GetParam()));
            ++tried;
        }
    }
    EXPECT_GE(tried, 114);
}

INSTANTIATE_TEST_SUITE_P(Each, OutsideModels, testing::Values(Backend::Reference, Backend::Cpu, Backend::Cuda),
                         OnBackend::name);

}  // namespace
}  // namespace beambench::test
