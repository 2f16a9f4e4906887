#include "beambench/errors.hpp"
#include "boards/utca/ipbus_target.hpp"
#include "drivers/instruments/python_device.hpp"
#include "drivers/wire/usbtmc.hpp"
#include "support/device_replies.hpp"
#include "support/files.hpp"
#include "support/link.hpp"
#include "support/mutation.hpp"

namespace beambench::test {
namespace {

constexpr std::uint64_t kFills = 3;

/// Short and of one block, or long and of several.
const std::string& someLink() {
    static const std::array links{encodeFills(smallSettings({"crate.samples=16"}), kFills),
                                  encodeFills(smallSettings(), kFills)};
    return links.at(below(2));
}

bool hasSameBytes(const wire::CrateEvent& a, const wire::CrateEvent& b, unsigned slot) {
    return std::ranges::equal(a.payload.subspan(a.board(slot).offset, a.board(slot).bytes),
                              b.payload.subspan(b.board(slot).offset, b.board(slot).bytes));
}

TEST(PythonDeviceProperty, ADamagedReplyIsRefusedOrWithinTheLimits) {
    const std::string sound = "channels=2,samples=1024,sample_ns=0.5,bits=14,unsigned=1,step=1.0,zero=-2.5 mV";
    EXPECT_EQ(instruments::parseEventFormat(sound),
              (instruments::PythonDevice::Format{2, 1024, 0.5, 14, true, 1, -2.5, "mV"}));
    EXPECT_TRUE(rc::check([&] {
        try {
            const instruments::PythonDevice::Format format = instruments::parseEventFormat(mutated(sound));
            RC_ASSERT(format.channels > 0U && format.samples > 0U && format.sampleNs > 0 && format.step > 0);
            RC_ASSERT(std::uint64_t{format.channels} * format.samples <= std::uint64_t{1} << 26);
        } catch (const DeviceError& refusal) {
            RC_ASSERT(std::string_view(refusal.what()).size() < 300U);
        }
    }));
}

TEST(UnpackerProperty, AnyShapeInAnyChunksComesBackAsItWasDigitized) {
    EXPECT_TRUE(rc::check([] {
        const auto samples = static_cast<std::uint32_t>(8 * (1 + below(2600)));
        bench::Simulation simulation(smallSettings(
            {"crate.channels=" + std::to_string(1 + below(12)), "crate.samples=" + std::to_string(samples)}));
        const Unpacked unpacked(encode(simulation, simulation.trigger(2)), 1 + below(5000));
        RC_ASSERT(unpacked.events.size() == 1U && unpacked.events[0].damage == 0U);
        const std::size_t c = below(simulation.detector().map().size());
        RC_ASSERT(samplesOf(unpacked.events[0], simulation.detector().map()[c]) ==
                  trueSamples(simulation.detector(), 2, c, samples));
    }));
}

TEST(UnpackerProperty, ABoardThatPassesIsOneThatWasSent) {
    EXPECT_TRUE(rc::check([] {
        const std::string& link = someLink();
        const Unpacked sent(link);
        const std::string damaged = mutated(link);
        const Unpacked got(damaged);

        for (const wire::CrateEvent& event : got.events) {
            for (unsigned slot = 1; slot <= wire::amc13::kSlots; ++slot) {
                if (event.board(slot).sound) {
                    RC_ASSERT(hasSameBytes(event, sent.events.at(event.trigger - 1), slot));
                }
            }
        }
    }));
}

TEST(UnpackerProperty, EveryByteIsAccountedFor) {
    EXPECT_TRUE(rc::check([] {
        const std::string damaged = mutated(someLink());
        const Unpacked got(damaged);
        std::uint64_t bytes = got.skipped;
        for (const wire::CrateEvent& event : got.events) {
            bytes += event.wireBytes;
        }
        RC_ASSERT(bytes == damaged.size());
    }));
}

TEST(UnpackerProperty, CheckingWhileCopyingFindsTheSameDamage) {
    EXPECT_TRUE(rc::check([] {
        const std::string link = below(4) == 0 ? someLink() : mutated(someLink());
        std::span<const std::byte> left = std::as_bytes(std::span(link));
        const Unpacked got([&](std::size_t bytes) {
            const std::size_t size = std::min(bytes, left.size());
            return std::exchange(left, left.subspan(size)).first(size);
        });
        const Unpacked expected(link);
        RC_ASSERT(got.skipped == expected.skipped && got.events.size() == expected.events.size());
        for (std::size_t i = 0; i < got.events.size(); ++i) {
            RC_ASSERT(got.events[i].damage == expected.events[i].damage);
        }
        RC_ASSERT(got.memory == expected.memory);
    }));
}

TEST(UnpackerProperty, DamageToOneEventCostsNoOther) {
    EXPECT_TRUE(rc::check([] {
        const std::string& link = someLink();
        const std::size_t size = link.size() / kFills;
        const Unpacked got(link.substr(0, size) + mutated(link.substr(size, size)) + link.substr(2 * size));
        RC_ASSERT(got.events.size() >= 2U);
        RC_ASSERT(got.events.front().trigger == 1U && got.events.front().damage == 0U);
        RC_ASSERT(got.events.back().trigger == 3U && got.events.back().damage == 0U);
    }));
}

TEST(IpbusTargetProperty, AnyDatagramGetsAReplyThatFitsOrNone) {
    emulator::IpbusTarget target(
        {.read = [](std::uint32_t address) { return std::optional(address); },
         .write = [](std::uint32_t /*address*/, std::uint32_t /*value*/) { return true; }});
    std::string valid;
    for (const std::uint32_t word :
         {0x200000F0U, 0x2000FF0FU, 0U, 0x2001021FU, 0U, 1U, 2U, 0x2002014FU, 0U, 1U, 2U, 0x2003FF2FU, 0U}) {
        valid += raw(word);
    }
    EXPECT_TRUE(rc::check([&] {
        const std::string datagram = mutated(valid);
        RC_ASSERT(target.answer(std::as_bytes(std::span(datagram))).size() <= wire::ipbus::kMaxPacketWords);
    }));
}

TEST(IpbusClientProperty, AnyReplyGivesAsManyWordsAsWereAskedForOrAnError) {
    using namespace wire::ipbus;
    const auto word = [](std::uint32_t value) { return raw(htonl(value)); };
    const std::string status =
        word(0) + word(0) + word(packetHeader(7, PacketType::Control)) + std::string(48, '\0');
    const std::string valid =
        asPacket(status) + asPacket(word(transactionHeader(1, 2, Type::Read, Info::Success)) + word(5) + word(6));
    const std::chrono::seconds patience(60);
    EXPECT_EQ(readAsIpbus(valid, 2, patience), (std::vector<std::uint32_t>{5, 6}));
    EXPECT_TRUE(rc::check([&] {
        try {
            RC_ASSERT(readAsIpbus(mutated(valid), 2, patience).size() == 2U);
        } catch (const DeviceError& error) {
            RC_ASSERT(std::string_view(error.what()).find("127.0.0.1") != std::string_view::npos);
        }
    }));
}

constexpr std::string_view kRigolReply = "RIGOL TECHNOLOGIES,DP832,DP8C1234,00.01.14\n";

std::string inRandomPackets(std::string_view text) {
    std::string packets;
    std::uint8_t tag = 0;
    for (std::size_t done = 0; done < text.size();) {
        const std::string part(text.substr(done, 1 + below(20)));
        done += part.size();
        const wire::usbtmc::Header header{wire::usbtmc::kRead, ++tag, static_cast<std::uint32_t>(part.size()),
                                          done == text.size()};
        const std::string transfer = raw(header.bytes()) + part;
        const std::size_t split = below(transfer.size());
        packets +=
            asPacket(transfer.substr(0, split)) + asPacket(transfer.substr(split) + std::string(below(4), '\0'));
    }
    return packets;
}

TEST(UsbtmcProperty, AReplyComesBackHoweverItIsCut) {
    EXPECT_TRUE(rc::check(
        [] { RC_ASSERT(readAsUsbtmc(inRandomPackets(kRigolReply), below(2) == 0) == std::string(kRigolReply)); }));
}

TEST(UsbtmcProperty, DamageAddsNothingToAReply) {
    EXPECT_TRUE(rc::check([] {
        const bool newlineEnds = below(2) == 0;
        const std::string damaged = mutated(inRandomPackets(kRigolReply));
        try {
            RC_ASSERT(readAsUsbtmc(damaged, newlineEnds).size() < damaged.size());
        } catch (const DeviceError& error) {
            RC_ASSERT(std::string_view(error.what()).starts_with("USB: "));
        }
    }));
}

TEST(AddressTableProperty, AnyTextIsReadOrRefusedByName) {
    const std::string valid = contentOf(inSource("resources/address_tables/wfd5.xml"));
    EXPECT_TRUE(rc::check([&] {
        const std::string xml = mutated(valid);
        try {
            const auto table = utca::AddressTable::parse(xml, "table.xml");
            RC_ASSERT(std::ranges::count(table.registers(), 0U, &utca::Register::mask) == 0);
        } catch (const InputError& error) {
            RC_ASSERT(std::string_view(error.what()).starts_with("table.xml"));
        }
    }));
}

}  // namespace
}  // namespace beambench::test
