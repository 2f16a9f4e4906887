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

    double lastResult() {
        std::array<double, 1> last{};
        db::ArrayReader(scratch() / "y.npy").read(7, last);
        return last[0];
    }
};

// The expected results are ONNX Runtime's.
TEST_F(NumberTypes, ModelsThatNeedDoublesOrIntegersGiveTheirResults) {
    for (const char* name : {"double_with_unix_time", "integer_cell_ids", "cast_words_to_signed"}) {
        const std::string stem = inSource("tests/samples/events") / name;
        for (const char* backend : {"reference", "auto"}) {
            ASSERT_EQ(call({"infer", stem + ".onnx", "--input", stem + ".input.npy", "--backend", backend,
                            "--force", "--out", scratch() / "y.npy"})
                          .status,
                      0);
            EXPECT_LT(bench::errorOfScale(numbersIn(db::ArrayReader(scratch() / "y.npy")),
                                          numbersIn(db::ArrayReader(stem + ".expected.npy"))),
                      2e-5)
                << name;
        }
    }
}

TEST_F(NumberTypes, AnOutputOfLargeIntegersIsExact) {
    Net net = takingType(onnx::TensorProto::INT64);
    EXPECT_EQ(infer<std::int64_t>(net.then("Add", {net.integers({2})}), 1LL << 52, 1).status, 0);
    EXPECT_EQ(lastResult(), 0x1p52 + 9);
}

TEST_F(NumberTypes, AnIntegerThatADoubleCannotHoldIsRefused) {
    EXPECT_THAT(
        errorOf(infer<std::int64_t>(takingType(onnx::TensorProto::INT64).then("Identity"), (1LL << 53) - 2, 1)),
        testing::HasSubstr("row 2 holds about 9.01e+15"));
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
    EXPECT_EQ(lastResult(), 0.8F);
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
