// Models and inputs whose numbers are not FP32.

#include <gmock/gmock.h>

#include "db/array_file.hpp"
#include "support/cli.hpp"
#include "support/networks.hpp"

namespace beambench::test {
namespace {

class NumberTypes : public Cli {
protected:
    static Net takingType(onnx::TensorProto::DataType type) {
        Net net({Net::kFree, 1});
        net.graph().mutable_input(0)->mutable_type()->mutable_tensor_type()->set_elem_type(type);
        return net;
    }

    /// On eight rows that rise from `first` by `step`.
    template <class Number>
    Outcome infer(const Net& net, Number first, Number step) {
        std::string array =
            db::npyHeader(std::is_integral_v<Number> ? "i8" : "f8", std::array<std::uint64_t, 2>{8, 1});
        for (Number row = 0; row < 8; ++row) {
            array += raw<Number>(first + (row * step));
        }
        return call({"infer", scratch().write("m.onnx", net.bytes()), "--input", scratch().write("x.npy", array),
                     "--force", "--out", scratch() / "y.npy"});
    }

    float lastResult() {
        std::array<float, 1> last{};
        db::ArrayReader(scratch() / "y.npy").read(7, last);
        return last[0];
    }
};

TEST_F(NumberTypes, ModelsThatNeedDoublesOrIntegersAreRefusedByThatCause) {
    for (const auto& [name, cause] :
         {std::pair{"double_with_unix_time", "computes in DOUBLE, so the model needs doubles"},
          {"integer_cell_ids", "computes in INT64, so the model needs integers"},
          {"cast_words_to_signed", "casts UINT16 to INT16"}}) {
        const std::string stem = inSource("tests/samples/events") / name;
        const Outcome outcome =
            call({"infer", stem + ".onnx", "--input", stem + ".input.npy", "--out", scratch() / "y.npy"});
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(errorOf(outcome), testing::HasSubstr(cause));
    }
}

TEST_F(NumberTypes, AnOutputOfWideIntegersIsRefused) {
    EXPECT_THAT(errorOf(infer<std::int64_t>(takingType(onnx::TensorProto::INT64).then("Identity"), 1, 1)),
                testing::HasSubstr("is of the type INT64"));
}

TEST_F(NumberTypes, AModelMayCastItsInputToFloatItself) {
    const Net net = takingType(onnx::TensorProto::INT64)
                        .then("Flatten")
                        .then("Cast")
                        .with("to", onnx::TensorProto::FLOAT)
                        .then("Relu");
    EXPECT_EQ(infer<std::int64_t>(net, 1'000'000'001, 1).status, 0);
    EXPECT_EQ(lastResult(), 1e9F);
}

TEST_F(NumberTypes, AnIntegerInputTakesNoFractions) {
    const Net net = takingType(onnx::TensorProto::INT32).then("Cast").with("to", onnx::TensorProto::FLOAT);
    EXPECT_THAT(errorOf(infer(net, 0.0, 0.5)), testing::HasSubstr("row 1 holds 0.5"));
}

TEST_F(NumberTypes, OrdinaryDoublesFeedAFloatModel) {
    const Net net = Net({Net::kFree, 1}).then("Relu");
    EXPECT_EQ(infer(net, 0.1, 0.1).status, 0);
    EXPECT_FLOAT_EQ(lastResult(), 0.8F);
}

TEST_F(NumberTypes, SmallIntegersFeedAFloatModel) {
    const Net net = Net({Net::kFree, 1}).then("Relu");
    EXPECT_EQ(infer<std::int64_t>(net, 4000, 1).status, 0);
    EXPECT_EQ(lastResult(), 4007);
}

TEST_F(NumberTypes, AFileThatLosesItsMeaningInFloatIsRefused) {
    const Net net = Net({Net::kFree, 1}).then("Relu");
    EXPECT_THAT(errorOf(infer(net, 1.7e9, 10.0)), testing::HasSubstr("column 0 holds doubles"));
    EXPECT_THAT(errorOf(infer<std::int64_t>(net, 1 << 30, 1)), testing::HasSubstr("column 0 holds integers"));
}

}  // namespace
}  // namespace beambench::test
