// The driver on the emulator, directly and over TCP.

#include <gmock/gmock.h>

#include <future>
#include <numeric>

#include "boards/vck190/emulator/array.hpp"
#include "drivers/vck190/board.hpp"
#include "drivers/vck190/frame.hpp"
#include "drivers/vck190/link.hpp"
#include "drivers/vck190/self_test.hpp"
#include "support/files.hpp"
#include "support/mutation.hpp"

namespace beambench::test {
namespace {

using namespace vck190;
using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::uint16_t portOf(const LinkServer& server) {
    return static_cast<std::uint16_t>(std::stoi(server.address().substr(server.address().rfind(':') + 1)));
}

class Counting final : public Device {
public:
    explicit Counting(const std::vector<std::string>& faults, std::chrono::milliseconds delay = {})
        : array_([&] {
              ArraySetup setup;
              std::ranges::transform(faults, std::back_inserter(setup.faults), Fault::parse);
              return setup;
          }()),
          delay_(delay) {}

    Identity identity() override { return array_.identity(); }
    Harvest launch(std::span<const Record> points) override {
        ++launches_;
        std::this_thread::sleep_for(delay_);
        return array_.launch(points);
    }
    void reset() override { array_.reset(); }
    [[nodiscard]] int launches() const { return launches_; }

private:
    EmulatedArray array_;
    std::chrono::milliseconds delay_;
    std::atomic<int> launches_ = 0;
};

/// Returns the warnings.
std::string expectRightResults(Device& device, std::size_t count) {
    std::vector<Point> points;
    for (std::size_t number = 0; number < count; ++number) {
        points.push_back(knownPoint(number).point);
    }
    std::string warnings;
    const std::vector<float> results =
        Driver(device, [&](const std::string& text) { warnings += text; }).evaluate(points);
    for (std::size_t number = 0; number < count; ++number) {
        EXPECT_NEAR(results.at(number) / knownPoint(number).me2, 1, 5e-6) << number;
    }
    return warnings;
}

class Vck190Driver : public testing::TestWithParam<bool> {
protected:
    Device& open(const std::vector<std::string>& faults) {
        remote_.reset();
        server_.reset();
        far_ = std::make_unique<Counting>(faults);
        if (!GetParam()) {
            return *far_;
        }
        server_ = std::make_unique<LinkServer>(*far_, "127.0.0.1", 0);
        remote_ = connectDevice("127.0.0.1", portOf(*server_), 60s);
        return *remote_;
    }

    [[nodiscard]] int launches() const { return far_->launches(); }

private:
    std::unique_ptr<Counting> far_;
    std::unique_ptr<LinkServer> server_;
    std::unique_ptr<Device> remote_;
};

TEST_P(Vck190Driver, TakesOneLaunchForAnyBatchInAnyOrder) {
    Device& device = open({"reorder"});
    EXPECT_TRUE(device.identity().emulated);
    for (const std::size_t count : {0U, 1U, 79U, 80U, 81U, 999U}) {
        EXPECT_EQ(expectRightResults(device, count), "");
    }
    EXPECT_EQ(launches(), 5);
}

TEST_P(Vck190Driver, TheReorderFaultShufflesTheReplies) {
    Device& device = open({"reorder"});
    std::vector<Record> records;
    for (std::uint32_t tag = 0; tag < 160; ++tag) {
        records.push_back(recordOf(knownPoint(0).point, tag));
    }
    EXPECT_FALSE(std::ranges::is_sorted(device.launch(records).replies, {}, &Reply::tag));
}

TEST_P(Vck190Driver, SendsAgainWhatIsLostOrDamagedInAnyWord) {
    std::vector<std::string> faults{"lose_point@50", "lose_result@51"};
    for (int word = 0; word <= 24; ++word) {
        faults.push_back("corrupt_point@" + std::to_string(word) + ':' + std::to_string(word));
    }
    for (int word = 0; word < 4; ++word) {
        faults.push_back("corrupt_result@" + std::to_string(30 + word) + ':' + std::to_string(word));
    }
    EXPECT_THAT(expectRightResults(open(faults), 100),
                HasSubstr("of 100 packets, 4 got no reply and 27 a damaged one"));
    EXPECT_EQ(launches(), 2);
}

TEST_P(Vck190Driver, SendsAgainUntilAResultComes) {
    EXPECT_THAT(expectRightResults(open({"lose_result@0", "lose_result@1"}), 1), HasSubstr("sent again"));
    EXPECT_EQ(launches(), 3);
}

TEST_P(Vck190Driver, ALateResultCostsOneMoreLaunch) {
    Device& device = open({"late_result@7"});
    EXPECT_THAT(expectRightResults(device, 80), HasSubstr("1 got no reply"));
    EXPECT_EQ(expectRightResults(device, 80), "");
    EXPECT_EQ(launches(), 3);
}

TEST_P(Vck190Driver, AdvisesARebootForAStuckTile) {
    EXPECT_THAT([&] { expectRightResults(open({"stuck_tile@0:0"}), 1); },
                ThrowsMessage<DeviceError>(HasSubstr("Reboot the board")));
}

TEST_P(Vck190Driver, RestartsAHungTile) {
    EXPECT_THAT(expectRightResults(open({"hung_tile@49:7"}), 320), HasSubstr("tile (49, 7)"));
}

TEST_P(Vck190Driver, NamesAStuckTile) {
    for (const std::size_t count : {20U, 81U, 700U}) {
        Device& device = open({"stuck_tile@7:3"});
        EXPECT_THAT(
            [&] { expectRightResults(device, count); },
            ThrowsMessage<DeviceError>(testing::AllOf(
                HasSubstr("tile (7, 3), stage 3"), HasSubstr("pipeline 11 (columns 5 to 9 of row 3) is silent"))));
    }
}

INSTANTIATE_TEST_SUITE_P(Each, Vck190Driver, testing::Bool(),
                         [](const auto& info) { return info.param ? "tcp" : "direct"; });

/// Answers each point with its alpha_s, and notes the size of each launch.
class Echo final : public Device {
public:
    Identity identity() override { return {true, "echo"}; }
    Harvest launch(std::span<const Record> points) override {
        sizes.push_back(points.size());
        Harvest harvest;
        for (const Record& record : points) {
            const std::uint32_t sum = std::accumulate(record.begin(), record.end(), kFirstDigest, digest);
            harvest.replies.push_back(
                {headerOf(0), record[kTagWord], record[kAlphaSWord], sealOf(sum, record[kAlphaSWord])});
        }
        return harvest;
    }
    void reset() override { ADD_FAILURE() << "nothing went wrong"; }

    std::vector<std::size_t> sizes;
};

TEST(Vck190Batch, IsSplitIntoLaunchesThatFitTheBoardsMemory) {
    std::vector<Point> points((1U << 20) + 3);
    points.back().alphaS = 0.5F;
    Echo device;
    EXPECT_EQ(Driver(device).evaluate(points).back(), 0.5F);
    EXPECT_THAT(device.sizes, testing::ElementsAre(1U << 20, 3));
}

TEST(Vck190Link, OutlastsALaunchThatIsLongerThanTheTimeout) {
    Counting slow({}, 2500ms);
    const LinkServer server(slow, "127.0.0.1", 0);
    EXPECT_EQ(expectRightResults(*connectDevice("127.0.0.1", portOf(server), 2s), 3), "");
}

TEST(Vck190Link, ServesTwoClients) {
    Counting far({}, 100ms);
    const LinkServer server(far, "127.0.0.1", 0);
    const auto use = [&](std::size_t points) {
        return expectRightResults(*connectDevice("127.0.0.1", portOf(server), 60s), points);
    };
    auto other = std::async(std::launch::async, use, std::size_t{9});
    EXPECT_EQ(use(3), "");
    EXPECT_EQ(other.get(), "");
}

TEST(Vck190Link, ComesBackAfterTheServerRestarts) {
    Counting first({});
    auto server = std::make_unique<LinkServer>(first, "127.0.0.1", 0);
    const std::uint16_t port = portOf(*server);
    const auto device = connectDevice("127.0.0.1", port, 60s);
    server.reset();
    EXPECT_THAT([&] { device->reset(); }, ThrowsMessage<DeviceError>(HasSubstr("beambench-vck190-server")));
    Counting quick({});
    const LinkServer again(quick, "127.0.0.1", port);
    EXPECT_EQ(expectRightResults(*device, 3), "");
}

TEST(Vck190Link, ASilentServerIsAnError) {
    const ip::TcpListener mute({"127.0.0.1", 0});
    EXPECT_THAT([&] { std::ignore = connectDevice("127.0.0.1", mute.port(), 200ms); },
                ThrowsMessage<DeviceError>(HasSubstr("timed out")));
}

ip::TcpStream sendTo(const LinkServer& server, const std::string& bytes) {
    ip::TcpStream socket({"127.0.0.1", portOf(server)}, 60s);
    socket.write(std::as_bytes(std::span(bytes)), 60s);
    return socket;
}

TEST(Vck190Link, TheServerRefusesAMessageThatIsTooLarge) {
    Counting device({});
    const LinkServer server(device, "127.0.0.1", 0);
    EXPECT_THAT(receiveFrame<Reply>(sendTo(server, raw(FrameHead{.message = 2, .items = UINT32_MAX})), 60s).text,
                HasSubstr("may have"));
}

TEST(Vck190Link, TheServerRefusesAnotherProtocol) {
    Counting device({});
    const LinkServer server(device, "127.0.0.1", 0);
    EXPECT_THAT(receiveFrame<Reply>(sendTo(server, "GET / HTTP/1.0\r\n"), 60s).text, HasSubstr("version 1"));
}

TEST(Vck190LinkProperty, TheServerSurvivesDamagedRequests) {
    Counting device({});
    const LinkServer server(device, "127.0.0.1", 0);
    const std::string valid = raw(FrameHead{.message = 2, .items = 1}) + raw(recordOf(knownPoint(0).point, 1));
    EXPECT_TRUE(rc::check([&] { std::ignore = sendTo(server, mutated(valid)).awaitInput(10ms); }));
    std::this_thread::sleep_for(200ms);
    EXPECT_EQ(expectRightResults(*connectDevice("127.0.0.1", portOf(server), 60s), 2), "");
}

constexpr const char* kTwoPacketIds = "#define points0_0 3\n#define results0_0 0\n#define points0_1 31\n";

TEST(PacketIds, AreReadAsTheCompilerWritesThem) {
    const Scratch scratch;
    EXPECT_EQ(readPacketIds(scratch.write("ids.h", kTwoPacketIds), 1, 2)[0], 3 + (31 << 5));
}

TEST(PacketIds, AMissingOneIsNamed) {
    const Scratch scratch;
    EXPECT_THAT([&] { std::ignore = readPacketIds(scratch.write("ids.h", kTwoPacketIds)); },
                ThrowsMessage<InputError>(HasSubstr("points0_2")));
}

TEST(PacketIdsProperty, AnyDamageGivesDistinctIdsOrARefusal) {
    const Scratch scratch;
    const std::string valid = kTwoPacketIds;
    EXPECT_TRUE(rc::check([&] {
        const auto file = scratch.write("ids.h", mutated(valid));
        try {
            const std::uint64_t ids = readPacketIds(file, 1, 2)[0];
            RC_ASSERT(idOfRow(ids, 0) != idOfRow(ids, 1));
        } catch (const InputError& error) {
            RC_ASSERT(std::string_view(error.what()).starts_with(file.string()));
        }
    }));
}

}  // namespace
}  // namespace beambench::test
