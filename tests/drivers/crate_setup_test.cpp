// The set-up of a crate, against the emulator over real sockets on loopback.

#include <gmock/gmock.h>

#include <numeric>

#include "bench/settings/derived.hpp"
#include "drivers/utca/capture.hpp"
#include "support/link.hpp"

namespace beambench::test {
namespace {

class CrateSetUp : public testing::Test {
protected:
    /// Starts the emulator. The triggers are local unless the settings say otherwise.
    utca::Crate& open(std::vector<std::string> more = {}) {
        more.insert(more.begin(), "trigger.source=local");
        const bench::Settings settings = smallSettings(more);
        setup_ = bench::crateSetupOf(settings.crate, settings.trigger);
        where_ = std::make_unique<bench::CrateAtHand>(settings);
        crate_ = std::make_unique<utca::Crate>(where_->address, utca::RetryPolicy{});
        return *crate_;
    }

    /// Sets the crate up, and takes one event.
    std::vector<std::int16_t> samplesOfChannel(std::size_t channel) {
        std::vector<std::int16_t> samples;
        utca::Capture(*crate_, where_->address.link, std::chrono::seconds(60))
            .take(setup_, 1,
                  [&](const wire::CrateEvent& event) { samples = samplesOf(event, setup_.map.at(channel)); });
        return samples;
    }

    double baselineOfChannel(std::size_t channel) {
        const std::vector<std::int16_t> samples = samplesOfChannel(channel);
        return samples.size() < 400 ? NAN : std::accumulate(samples.begin(), samples.begin() + 400, 0.0) / 400;
    }

    [[nodiscard]] const emulator::CrateDetector& detector() const { return *where_->ownEmulator->detector(); }
    [[nodiscard]] utca::CrateAddress address() const { return where_->address; }
    utca::CrateSetup& setup() { return setup_; }

private:
    utca::CrateSetup setup_;
    std::unique_ptr<bench::CrateAtHand> where_;
    std::unique_ptr<utca::Crate> crate_;
};

TEST_F(CrateSetUp, GivesTheFullSampleRate) {
    open();
    EXPECT_EQ(samplesOfChannel(0), trueSamples(detector(), 0, 0, 12000));
}

TEST_F(CrateSetUp, ASlowerClockThanItSetsShowsInTheSamples) {
    utca::Crate& crate = open();
    utca::Capture capture(crate, address().link, std::chrono::seconds(60));
    capture.take(setup(), 1, [](const wire::CrateEvent& /*event*/) {});
    crate.board(1).write("synthesizer.divider0", 12);
    crate.board(1).write("synthesizer.strobe", 1);
    ASSERT_TRUE(crate.board(1).await("lock", 3, std::chrono::seconds(60)));
    std::vector<std::int16_t> slow;
    capture.take(setup(), 1, [&](const wire::CrateEvent& event) { slow = samplesOf(event, {1, 0}); });
    const std::vector<std::int16_t> full = trueSamples(detector(), 1, 0, 48000);
    ASSERT_EQ(slow.size(), 12000);
    for (std::size_t i = 0; i < slow.size(); ++i) {
        ASSERT_EQ(slow[i], full[4 * i]) << i;
    }
}

TEST_F(CrateSetUp, LeavesTheOffsetsInForce) {
    open().setOffsets(1, {{0, 32768}});
    EXPECT_NEAR(baselineOfChannel(0), 0, 80);
}

TEST_F(CrateSetUp, OneChannelsOffsetDoesNotMoveAnothersAfterAReset) {
    utca::Crate& crate = open();
    crate.setOffsets(1, {{0, 32768}});
    crate.setUp(setup());
    crate.setOffsets(1, {{1, 40000}});
    EXPECT_EQ(crate.offset(1, 0), 32768);
    EXPECT_NEAR(baselineOfChannel(0), 0, 80);
}

TEST_F(CrateSetUp, WaitsForTheChannelChipsAtEachChangeOfMode) {
    utca::Crate& crate = open({"trigger.source=front_panel"});
    crate.setUp(setup());
    EXPECT_EQ(crate.board(2).read("firmware.async"), 1);
    setup().trigger = utca::TriggerSource::Local;
    EXPECT_EQ(samplesOfChannel(6).size(), 12000);
}

TEST_F(CrateSetUp, EndsTheCircularBufferMode) {
    open().board(1).write("control.circular_buffer", 1);
    EXPECT_EQ(samplesOfChannel(0).size(), 12000);
}

TEST_F(CrateSetUp, GivesTheDataPortItsAddress) {
    open();
    utca::CrateAddress named = address();
    named.link.host = "192.0.2.1";  // only written to a register: a set-up opens no data link
    utca::Crate crate(named, {});
    crate.setUp(setup());
    EXPECT_EQ(crate.amc13().read("link_address"), 0xC0000201);
    EXPECT_EQ(crate.amc13().read("slots.link_down"), 0);
}

TEST_F(CrateSetUp, SendsNoClockIntoATimingSystem) {
    utca::Crate& crate = open();
    crate.setUp(setup());
    EXPECT_EQ(crate.amc13().read("control.ttc_loopback"), 0);
}

TEST_F(CrateSetUp, UsesALoopBackFibreForLocalTriggers) {
    utca::Crate& crate = open({"emulator.faults=no_ttc"});
    EXPECT_EQ(samplesOfChannel(0).size(), 12000);
    EXPECT_EQ(crate.amc13().read("control.ttc_loopback"), 1);
}

TEST_F(CrateSetUp, TakesNoTriggerBeforeTheStart) {
    utca::Crate& crate = open({"trigger.source=ttc"});
    EXPECT_EQ(crate.setUp(setup()), 1);
    EXPECT_EQ(crate.counters().triggers, 0);
}

}  // namespace
}  // namespace beambench::test
