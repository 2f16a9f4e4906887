#include "drivers/net/socket.hpp"

#include <gmock/gmock.h>

#include <future>
#include <numeric>

#include "beambench/errors.hpp"

namespace beambench::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Tcp : public testing::Test {
protected:
    [[nodiscard]] ip::Endpoint address() const { return {"127.0.0.1", listener_.port()}; }
    ip::TcpStream acceptClient() {
        std::optional<ip::TcpStream> accepted = listener_.accept(60s);
        if (!accepted) {
            throw DeviceError("no client came");
        }
        return std::move(*accepted);
    }

private:
    ip::TcpListener listener_{{"127.0.0.1", 0}};
};

TEST_F(Tcp, AMessageLargerThanTheBuffersArrivesWhole) {
    const ip::TcpStream client(address(), 60s);
    std::vector<std::uint32_t> sent(std::size_t{1} << 22);
    std::iota(sent.begin(), sent.end(), 0U);
    auto writing = std::async(std::launch::async, [&] { client.write(std::as_bytes(std::span(sent)), 60s); });
    std::vector<std::uint32_t> received(sent.size());
    acceptClient().receive(std::as_writable_bytes(std::span(received)), 60s);
    writing.get();
    EXPECT_TRUE(received == sent);
}

TEST_F(Tcp, ReadGivesNothingForSilence) {
    std::array<std::byte, 1> byte{};
    EXPECT_EQ(ip::TcpStream(address(), 60s).read(byte, 1ms), std::nullopt);
}

TEST_F(Tcp, ReadGivesZeroForAClosedConnection) {
    ip::TcpStream client(address(), 60s);
    acceptClient();
    std::array<std::byte, 1> byte{};
    EXPECT_EQ(client.read(byte, 60s), 0);
}

TEST_F(Tcp, AMessageThatIsCutShortIsAnError) {
    const ip::TcpStream client(address(), 60s);
    std::array<std::byte, 4> message{};
    acceptClient().write(std::span(message).first(2));
    EXPECT_THAT([&] { client.receive(message, 60s); }, ThrowsMessage<DeviceError>(HasSubstr("closed the link")));
}

TEST_F(Tcp, WritingToAPeerThatDoesNotReadIsAnError) {
    const std::vector<std::byte> tooMuch(std::size_t{1} << 26);
    EXPECT_THAT([&] { ip::TcpStream(address(), 60s).write(tooMuch); },
                ThrowsMessage<DeviceError>(HasSubstr("takes no more data")));
}

TEST_F(Tcp, APortThatIsTakenIsNamed) {
    EXPECT_THAT([&] { const ip::TcpListener second(address()); },
                ThrowsMessage<DeviceError>(HasSubstr("port " + std::to_string(address().port))));
}

}  // namespace
}  // namespace beambench::test
