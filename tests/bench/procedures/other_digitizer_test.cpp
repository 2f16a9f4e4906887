// Procedures take a digitizer's shape from the digitizer, and not from the settings of a µTCA crate.

#include <gmock/gmock.h>

#include "bench/procedures/live_procedure.hpp"
#include "support/runs.hpp"

namespace beambench::test {
namespace {

constexpr unsigned kFlatChannels = 9;
constexpr std::uint32_t kFlatSamples = 64;

bench::RecordShape flatShape(const bench::Settings& /*settings*/) {
    bench::RecordShape shape{.samples = kFlatSamples, .sampleNs = 4};
    for (unsigned c = 0; c < kFlatChannels; ++c) {
        shape.map.push_back({.channel = c, .x = static_cast<int>(c) + 1, .y = 1});
    }
    return shape;
}

/// Gives one event of zeros, whatever the trigger.
class FlatSource final : public bench::Source {
public:
    explicit FlatSource(const bench::Detector& detector) : info_{detector, "emulator", "flat", kFlatSamples} {}

    [[nodiscard]] const bench::SourceInfo& info() const override { return info_; }
    void stop() override {}
    [[nodiscard]] bench::SourceCounts counts() const override { return {.triggered = 1}; }
    void read(const wire::Reserve& /*reserve*/,
              const std::function<void(const bench::RawEvent&)>& deliver) override {
        std::vector<std::int16_t> samples(std::size_t{kFlatChannels} * kFlatSamples);
        deliver({.plain = samples, .fills = 1});
    }

private:
    bench::SourceInfo info_;
};

class FlatDigitizer final : public bench::Digitizer {
public:
    [[nodiscard]] const bench::Detector& detector() const override { return detector_; }
    [[nodiscard]] std::string address() const override { return "flat"; }
    [[nodiscard]] std::unique_ptr<bench::Source> open(const bench::Settings& /*settings*/,
                                                      const bench::Acquisition& /*acquisition*/) override {
        return std::make_unique<FlatSource>(detector_);
    }

private:
    bench::Detector detector_{.map = flatShape({}).map, .emulated = true, .sampleNs = 4};
};

std::unique_ptr<bench::Digitizer> openFlat(const bench::Settings& /*settings*/, bench::Digitizer::Use /*use*/,
                                           std::function<void()> /*whileWaiting*/) {
    return std::make_unique<FlatDigitizer>();
}

class AnotherDigitizer : public RunTest {
protected:
    AnotherDigitizer() { bench::registerDigitizer({"flat", flatShape, openFlat}); }

    /// Runs a procedure of one step to its end. The crate's settings have fewer channels than this digitizer.
    bench::ProcedureStatus measure(const std::string& what) {
        const auto file = scratch().write("one.toml", "[[step]]\nname = 'one'\nmeasure = '" + what + "'\n");
        bench::AlarmBoard board;
        const bench::LiveProcedure live(
            {.setup = request(std::nullopt, {"digitizer.kind=flat", "crate.channels=5"}).setup, .name = file},
            board, {});
        EXPECT_TRUE(eventually([&] { return !live.status()->running; }));
        return *live.status();
    }
};

TEST_F(AnotherDigitizer, EveryOneOfItsChannelsIsTested) {
    const bench::ProcedureStatus status = measure("link");
    EXPECT_EQ(status.verdict, "pass") << status.error;
    EXPECT_EQ(status.results, kFlatChannels);
}

TEST_F(AnotherDigitizer, LaserEventsOfAnotherLengthAreNotFitted) {
    const bench::ProcedureStatus status = measure("laser");
    ASSERT_EQ(status.verdict, "incomplete") << status.error;
    EXPECT_THAT(std::get<std::string>(status.channels.rows.at(0).back()), testing::HasSubstr("have 64 samples"));
}

}  // namespace
}  // namespace beambench::test
