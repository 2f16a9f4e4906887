// What docs/protocol.md promises, over real sockets.

#include "bench/net/protocol.hpp"

#include <gmock/gmock.h>

#include <csignal>

#include "bench/multicrate/front_end_port.hpp"
#include "bench/remote/bench_server.hpp"
#include "support/cli.hpp"
#include "support/ports.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;
namespace net = bench::net;

class Protocol : public Cli {
protected:
    void TearDown() override {
        if (process_ != 0) {
            kill(process_, SIGKILL);
            finish(process_, "serve");
        }
    }

    [[nodiscard]] const bench::Settings::Network& network() const { return network_; }
    [[nodiscard]] bench::Bench& local() const { return *bench_; }

    void serveHere() { server_ = std::make_unique<bench::BenchServer>(*bench_, request(1).setup, network_); }

    void serveInAnotherProcess(const std::vector<std::string>& settings = {}) {
        process_ =
            start(withSettings({"serve", "--address", network_.address, "--out", scratch() / "runs"}, settings),
                  "serve");
    }

    static net::Packet exchange(net::Caller& caller, const net::Packet& packet) {
        EXPECT_TRUE(eventually([&] { return caller.send(packet); }));
        return caller.receive(std::chrono::seconds(100)).value_or(net::Packet{});
    }

    [[nodiscard]] net::Packet askServer(const net::Packet& packet) const {
        net::Caller caller(network_, net::Port::Clients, net::kWatch);
        return exchange(caller, packet);
    }

    /// Stands in for a server of a later version.
    [[nodiscard]] std::jthread laterServer(net::Port port, std::string_view role) const {
        return std::jthread([this, port, role](const std::stop_token& stop) {
            net::Listener listener(network_, port, {role, net::kWatch});
            while (!stop.stop_requested()) {
                if (const auto message = listener.receive(std::chrono::milliseconds(10))) {
                    listener.send(message->peer, {"beambench protocol 99\nA sentence."});
                }
            }
        });
    }

private:
    bench::Settings::Network network_{.address = freeAddress()};
    std::unique_ptr<bench::Bench> bench_ = bench::makeLocalBench(bench::LiveFills::On);
    std::unique_ptr<bench::BenchServer> server_;
    pid_t process_ = 0;
};

TEST_F(Protocol, TheServerTellsAClientOfAnotherVersionBothVersions) {
    serveHere();
    EXPECT_THAT(askServer({"beambench 0.1.0 3\n"}).head,
                testing::AllOf(testing::StartsWith("beambench protocol 4\n"), HasSubstr("protocol 3")));
}

TEST_F(Protocol, TheBuilderTellsAFrontEndOfAnotherVersionBothVersions) {
    const bench::Settings settings =
        smallSettings({"experiment.front_ends=1", "network.address=" + network().address});
    bench::EventBuilder builder({{1}, std::chrono::seconds(1), 1 << 20, 2});
    const bench::FrontEndPort port(settings, std::nullopt, bench::LiveFills::Off, builder);
    net::Caller caller(settings.network, net::Port::FrontEnds, net::kFrontEnd);
    EXPECT_THAT(exchange(caller, {"beambench protocol 99\n"}).head,
                testing::AllOf(testing::StartsWith("beambench protocol 4\n"), HasSubstr("protocol 99")));
}

TEST_F(Protocol, AClientsAlarmNamesBothVersions) {
    const std::jthread server = laterServer(net::Port::Clients, net::kControl);
    const auto client = bench::attachToBench(network());
    EXPECT_TRUE(eventually([&] {
        return testing::Value(client->snapshot().alarms.at(0).message,
                              HasSubstr("speaks protocol 99, and this program speaks protocol 4"));
    }));
}

TEST_F(Protocol, AFrontEndEndsWithBothVersions) {
    const std::jthread run = laterServer(net::Port::FrontEnds, net::kFrontEnd);
    const Outcome outcome = call({"front-end", "1", "--address", network().address});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(errorOf(outcome), HasSubstr("speaks protocol 99, and this program speaks protocol 4"));
}

TEST_F(Protocol, ADamagedRequestIsAnsweredWithTheReason) {
    serveHere();
    const net::Response response = net::decodeResponse(askServer({std::string(net::kGreeting) + "\xFF"}));
    EXPECT_EQ(response.number, 0);
    EXPECT_THAT(response.refusal, HasSubstr("a message is damaged"));
}

TEST_F(Protocol, TheServerDropsARequestThatIsTooLong) {
    serveHere();
    net::Caller caller(network(), net::Port::Clients, net::kWatch);
    const std::string data(net::kMostRequestBytes + 1, 'x');
    ASSERT_TRUE(eventually(
        [&] { return caller.send(net::Packet::of(net::encode(net::Request{.number = 1}).head, data)); }));
    EXPECT_EQ(net::decodeResponse(askServer(net::encode(net::Request{.number = 2}))).number, 2);
    EXPECT_FALSE(caller.receive(std::chrono::milliseconds(200)));
}

TEST_F(Protocol, AClientRefusesItsOwnCommandIfItIsTooLong) {
    serveHere();
    const auto client = bench::attachToBench(network());
    ASSERT_TRUE(eventually([&] { return !client->snapshot().watchOnly; }));
    EXPECT_FALSE(client->send(bench::Acknowledge{std::string(net::kMostRequestBytes, 'x')}));
    EXPECT_THAT(client->snapshot().refusal, HasSubstr("too long"));
}

TEST_F(Protocol, LargePartsAreSentOnlyWhenTheyAreNew) {
    serveHere();
    ASSERT_TRUE(local().send(request(3)));
    awaitEnd(local());
    const net::Response first = net::decodeResponse(askServer(net::encode(net::Request{.number = 1})));
    EXPECT_TRUE(first.hasRunHeader && first.snapshot.live && first.snapshot.wiggle && first.snapshot.history);
    const net::Response second =
        net::decodeResponse(askServer(net::encode(net::Request{.number = 2, .has = first.stamps})));
    EXPECT_TRUE(second.snapshot.run);
    EXPECT_FALSE(second.hasRunHeader || second.snapshot.live || second.snapshot.wiggle || second.snapshot.history);
}

TEST_F(Protocol, AClientEndsUpWithTheServersSnapshotOfEachRun) {
    serveHere();
    const auto client = bench::attachToBench(network());
    const auto bytesOf = [](bench::Snapshot snapshot) {
        snapshot.controller.clear();  // only a server knows it
        const net::Packet packet = net::encode(net::Response{.snapshot = snapshot});
        return packet.head + std::string(packet.data);
    };
    for (const std::uint64_t fills : {2U, 3U}) {
        ASSERT_TRUE(local().send(request(fills)));
        awaitEnd(local());
        ASSERT_TRUE(eventually([&] { return client->send(bench::Acknowledge{}); }));
        EXPECT_TRUE(bytesOf(client->snapshot()) == bytesOf(local().snapshot()));
    }
}

TEST_F(Protocol, AClientGetsTheConstantsOfTheShownCrate) {
    serveHere();
    const auto client = bench::attachToBench(network());
    ASSERT_TRUE(local().send(request(std::nullopt, {"experiment.crates=2"})));
    EXPECT_TRUE(eventually([&] {
        const std::vector<db::CrateEntry> crates =
            client->snapshot().run.value_or(bench::RunStatus{}).header.crates;
        if (!crates.empty()) {
            client->send(bench::PickCrate{2});
        }
        return crates.size() == 1 && crates[0].constants.channels.at(0).sensor == "calo2:x1y1";
    }));
}

/// examples/attach/status.py
class PythonClient : public Protocol {
protected:
    void SetUp() override {
        if (shell("/usr/bin/python3 -c 'import zmq, google.protobuf'") != 0) {
            GTEST_SKIP() << "/usr/bin/python3 lacks zmq or protobuf: install python3-zmq and python3-protobuf";
        }
        const auto protoFiles = std::filesystem::path(BEAMBENCH_PROGRAM).parent_path().parent_path() / "protocol";
        ASSERT_EQ(shell(fmt::format("cd '{}' && protoc --python_out='{}' *.proto", protoFiles.string(),
                                    (scratch() / "").string())),
                  0);
    }

    /// Its output is in the file "printed".
    int shell(const std::string& command) {
        return finish(start({}, "printed", command + "; exit"), "printed").status;
    }

    std::string printed(const std::string& options = "") {
        EXPECT_EQ(shell(fmt::format("PYTHONPATH='{}' /usr/bin/python3 '{}' {} --seconds 100 {}",
                                    (scratch() / "").string(), inSource("examples/attach/status.py").string(),
                                    network().address, options)),
                  0);
        return contentOf(scratch() / "printed");
    }
};

TEST_F(PythonClient, PrintsTheStateOfAServer) {
    serveInAnotherProcess();
    EXPECT_EQ(printed(), "state: idle\n");
}

TEST_F(PythonClient, PrintsTheLastRun) {
    serveHere();
    ASSERT_TRUE(local().send(request(3)));
    awaitEnd(local());
    EXPECT_THAT(printed(), testing::StartsWith("state: idle\nrun 1: 3 fills written, 0 lost\n"));
}

TEST_F(PythonClient, AttachesWithAKey) {
    ASSERT_EQ(call({"keys", "--out", scratch() / "keys"}).status, 0);
    serveInAnotherProcess({"network.keys=" + (scratch() / "keys").string()});
    EXPECT_EQ(printed(fmt::format("--key '{}'", (scratch() / "keys/watch.key").string())), "state: idle\n");
}

}  // namespace
}  // namespace beambench::test
