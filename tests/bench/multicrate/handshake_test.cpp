// What a front end or a client does when a server does not let it in.

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <zmq.h>

#include <csignal>

#include "bench/net/socket.hpp"
#include "bench/remote/bench_server.hpp"
#include "support/cli.hpp"
#include "support/ports.hpp"

/// Replaces libzmq's function for all tests of this program. Each socket is then as strict as libzmq's manual
/// says: a server without a ZAP domain does not check its callers. A libzmq without this draft option ignores it.
extern "C" void* zmq_socket(void* context, int type) {  // NOLINT(readability-*)
    constexpr int kZapEnforceDomain = 93;
    constexpr int kOn = 1;
    void* socket = reinterpret_cast<decltype(&zmq_socket)>(dlsym(RTLD_NEXT, "zmq_socket"))(context, type);
    if (socket != nullptr) {
        zmq_setsockopt(socket, kZapEnforceDomain, &kOn, sizeof kOn);
    }
    return socket;
}

namespace beambench::test {
namespace {

using testing::HasSubstr;
namespace net = bench::net;

class Handshake : public Cli {
protected:
    /// The folders "keys" and "other" have unrelated keys. "unlisted" has a server.key that lacks the front ends'
    /// key.
    void SetUp() override {
        net::makeKeys(scratch() / "keys");
        net::makeKeys(scratch() / "other");
        std::filesystem::create_directory(scratch() / "unlisted");
        std::string key = contentOf(scratch() / "keys/server.key");
        const std::size_t line = key.find("\nfront_end ");
        scratch().write("unlisted/server.key", key.erase(line, key.find('\n', line + 1) - line));
    }

    /// An empty name means no keys.
    [[nodiscard]] bench::Settings::Network with(const std::string& keys) const {
        bench::Settings::Network network{.address = address_};
        network.keys = keys.empty() ? "" : (scratch() / keys).string();
        return network;
    }

    [[nodiscard]] net::Listener runWith(const std::string& keys) const {
        return {with(keys), net::Port::FrontEnds, {net::kFrontEnd}};
    }

    static bool hears(net::Listener& listener) {
        return listener.receive(std::chrono::milliseconds(5)).has_value();
    }

    /// A front end with the right keys meets a run with `wrongKeys`, and then a run with the right ones.
    void expectToJoinAfter(const std::string& wrongKeys, const std::string& words) const {
        net::Caller caller(with("keys"), net::Port::FrontEnds, net::kFrontEnd);
        {
            net::Listener wrong = runWith(wrongKeys);
            ASSERT_TRUE(eventually([&] {
                caller.send({"hello"});
                EXPECT_FALSE(hears(wrong));
                return caller.refusal().find(words) != std::string::npos;
            })) << caller.refusal();
        }
        net::Listener right = runWith("keys");
        EXPECT_TRUE(eventually([&] {
            caller.send({"hello"});
            return hears(right) && caller.refusal().empty();
        }));
    }

private:
    std::string address_ = freeAddress();
};

TEST_F(Handshake, AFrontEndCallsAgainAfterARunWithoutKeys) {
    expectToJoinAfter("", "neither");
}

TEST_F(Handshake, AFrontEndCallsAgainAfterARunThatDoesNotListItsKey) {
    expectToJoinAfter("unlisted", "does not list this key");
}

TEST_F(Handshake, AFrontEndCallsAgainAfterARunWithOtherKeys) {
    expectToJoinAfter("other", "keys from the same");
}

TEST_F(Handshake, ARefusalIsForgottenOnceItsServerHasGone) {
    net::Caller caller(with("keys"), net::Port::FrontEnds, net::kFrontEnd);
    {
        net::Listener wrong = runWith("unlisted");
        ASSERT_TRUE(
            eventually([&] { return !caller.send({"hello"}) && !hears(wrong) && !caller.refusal().empty(); }));
    }
    EXPECT_TRUE(eventually([&] { return !caller.send({"hello"}) && caller.refusal().empty(); }));
}

TEST_F(Handshake, AFrontEndLogsWhyItIsRefused) {
    net::Listener wrong = runWith("unlisted");
    const std::filesystem::path log = scratch().write("log", "");
    const pid_t frontEnd = start({"front-end", "1", "--address", with("").address, "--keys", scratch() / "keys"},
                                 "out", fmt::format("exec 2>'{}'", log.string()));
    EXPECT_TRUE(eventually(
        [&] { return !hears(wrong) && contentOf(log).find("does not list this key") != std::string::npos; }));
    kill(frontEnd, SIGKILL);
    finish(frontEnd);
}

TEST_F(Handshake, AWindowSaysWhyItIsRefused) {
    net::Listener server(with("keys"), net::Port::Clients, {net::kControl});
    const std::unique_ptr<bench::Bench> window = bench::attachToBench(with(""));
    EXPECT_TRUE(eventually([&] {
        return !hears(server) && !window->send(bench::StopRun{}) &&
               testing::Value(window->snapshot().refusal,
                              testing::AllOf(HasSubstr("cannot talk"), HasSubstr("keys")));
    }));
}

}  // namespace
}  // namespace beambench::test
