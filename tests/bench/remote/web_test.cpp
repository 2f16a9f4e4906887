// Idle and slow clients of the status page delay nobody.

#include <gmock/gmock.h>

#include <csignal>

#include "beambench/errors.hpp"
#include "bench/remote/web_server.hpp"
#include "drivers/net/socket.hpp"
#include "support/cli.hpp"
#include "support/ports.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

class Web : public Cli {
protected:
    static constexpr std::chrono::seconds kPatience{100};
    static constexpr std::size_t kMostClients = bench::WebServer::kMostClients;

    [[nodiscard]] const std::string& address() const { return address_; }

    static void say(ip::TcpStream& client, std::string_view text) { client.write(std::as_bytes(std::span(text))); }

    [[nodiscard]] ip::TcpStream connect(std::string_view firstWords = "") const {
        ip::TcpStream client(ip::Endpoint::parse(address_, 0), kPatience);
        if (!firstWords.empty()) {
            say(client, firstWords);
        }
        return client;
    }

    /// Half of them say nothing, and half stop in the middle of their request.
    [[nodiscard]] std::vector<ip::TcpStream> stalledClients(std::size_t count) const {
        std::vector<ip::TcpStream> clients;
        while (clients.size() < count) {
            clients.push_back(connect(clients.size() % 2 == 0 ? "" : "GET / HTTP/1.0\r\nAccept:"));
        }
        return clients;
    }

    static std::string answerTo(ip::TcpStream& client) {
        std::string page;
        std::array<char, 4096> piece{};
        while (const std::size_t got =
                   client.read(std::as_writable_bytes(std::span(piece)), kPatience).value_or(0)) {
            page.append(piece.data(), got);
        }
        return page;
    }

    [[nodiscard]] std::string fetch(const std::string& line) const {
        ip::TcpStream client = connect(line + " HTTP/1.0\r\n\r\n");
        return answerTo(client);
    }

    /// Whether the server has neither answered nor hung up.
    static bool isWaiting(ip::TcpStream& client) {
        std::array<std::byte, 1> byte{};
        return !client.read(byte, std::chrono::milliseconds(1));
    }

    [[nodiscard]] bench::WebServer serve() const { return {*bench_, address_}; }

private:
    std::string address_ = freeAddress();
    std::unique_ptr<bench::Bench> bench_ = bench::makeLocalBench(bench::LiveFills::Off);
};

TEST_F(Web, AClientIsAnsweredWhileEarlierOnesStillWait) {
    const bench::WebServer server = serve();
    std::vector<ip::TcpStream> stalled = stalledClients(kMostClients / 2);
    EXPECT_THAT(fetch("GET /metrics"), HasSubstr("beambench_state{state=\"idle\"} 1"));
    EXPECT_TRUE(std::ranges::all_of(stalled, isWaiting));
}

TEST_F(Web, ASlowClientGetsItsPage) {
    const bench::WebServer server = serve();
    std::vector<ip::TcpStream> stalled = stalledClients(2);
    ASSERT_THAT(fetch("GET /"), HasSubstr(" 200 "));
    say(stalled[1], " */*\r\n\r\n");
    EXPECT_THAT(answerTo(stalled[1]), testing::AllOf(HasSubstr("Refresh: 5"), HasSubstr("beambench: idle")));
}

TEST_F(Web, TheOldestOfTooManyClientsMakeRoom) {
    const bench::WebServer server = serve();
    std::vector<ip::TcpStream> stalled = stalledClients(kMostClients + 40);
    EXPECT_THAT(fetch("GET /metrics"), HasSubstr(" 200 "));
    EXPECT_FALSE(isWaiting(stalled.front()));
    EXPECT_TRUE(std::ranges::all_of(std::span(stalled).last(kMostClients - 1), isWaiting));
}

TEST_F(Web, HeadGetsNoPage) {
    const bench::WebServer server = serve();
    EXPECT_THAT(fetch("HEAD /"), testing::AllOf(HasSubstr(" 200 "), testing::EndsWith("\r\n\r\n")));
}

TEST_F(Web, PostIsRefused) {
    const bench::WebServer server = serve();
    EXPECT_THAT(fetch("POST /"), HasSubstr(" 405 "));
}

TEST_F(Web, NoFileIsServed) {
    const bench::WebServer server = serve();
    EXPECT_THAT(fetch("GET /bench.sqlite"), HasSubstr(" 404 "));
}

TEST_F(Web, APortThatIsTakenIsRefused) {
    const bench::WebServer server = serve();
    EXPECT_THAT([&] { const bench::WebServer second = serve(); },
                testing::ThrowsMessage<DeviceError>(HasSubstr("the port is taken")));
}

TEST_F(Web, StalledClientsDoNotHoldUpARun) {
    const std::filesystem::path said = scratch() / "said";
    const pid_t process =
        start(run({"--http", address()}, {"alarms.disk_gb=1e6", "alarms.command=touch " + said.string()}));
    ASSERT_TRUE(eventually([&] { return std::filesystem::exists(firstFile()); }));
    std::vector<ip::TcpStream> stalled = stalledClients(kMostClients / 2);
    EXPECT_TRUE(eventually([&] { return std::filesystem::exists(said); }));
    EXPECT_TRUE(
        eventually([&] { return fetch("GET /metrics").find("{state=\"running\"} 1") != std::string::npos; }));
    EXPECT_TRUE(std::ranges::all_of(stalled, isWaiting));

    // This client never finishes its request and is never idle, so a server that waited for it would never stop.
    const std::jthread dripping([&](const std::stop_token& stop) {
        try {
            while (!stop.stop_requested()) {
                say(stalled[1], "x");
                std::this_thread::sleep_for(std::chrono::milliseconds(100));
            }
        } catch (const DeviceError&) {
            return;  // the server has hung up
        }
    });
    kill(process, SIGINT);
    EXPECT_EQ(finish(process).status, 0);
}

}  // namespace
}  // namespace beambench::test
