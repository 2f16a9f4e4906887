// The wire format against its specification, which these tests spell out again in plain numbers.

#include <gmock/gmock.h>

#include <random>

#include "support/link.hpp"

namespace beambench::test {
namespace {

using namespace wire;

std::uint16_t plainCrc16(std::string_view bytes) {
    unsigned crc = 0xFFFF;
    for (const char byte : bytes) {
        crc ^= unsigned{static_cast<unsigned char>(byte)} << 8;
        for (int bit = 0; bit < 8; ++bit) {
            crc = ((crc << 1) ^ ((crc & 0x8000U) != 0 ? 0x8005U : 0U)) & 0xFFFFU;
        }
    }
    return static_cast<std::uint16_t>(crc);
}

/// Over all bits of the words, lowest first, but for the last word's high half.
std::uint32_t plainCrc32(std::span<const Word> words) {
    std::uint32_t crc = 0xFFFFFFFF;
    for (std::size_t bit = 0; bit < (words.size() * 64) - 32; ++bit) {
        crc = (crc >> 1) ^ (((crc ^ (words[bit / 64] >> (bit % 64))) & 1U) != 0 ? 0xEDB88320U : 0U);
    }
    return ~crc;
}

std::vector<Word> wordsOf(std::span<const std::byte> bytes) {
    std::vector<Word> words;
    for (std::size_t at = 0; at < bytes.size(); at += 8) {
        words.push_back(loadWord(&bytes[at]));
    }
    return words;
}

std::string bytesOf(const std::vector<Word>& words) {
    std::string bytes(words.size() * 8, '\0');
    for (std::size_t i = 0; i < words.size(); ++i) {
        storeWord(reinterpret_cast<std::byte*>(&bytes[i * 8]), words[i]);
    }
    return bytes;
}

TEST(Crc16, FoldingEqualsTheBitwiseDefinitionAtEveryLength) {
    EXPECT_EQ(plainCrc16("123456789"), 0xAEE7);  // the catalogue's check value for CRC-16/CMS
    std::mt19937 random(1);
    std::string bytes;
    for (; bytes.size() < 600; bytes += static_cast<char>(random())) {
        const auto all = std::as_bytes(std::span(bytes));
        const std::size_t split = random() % (bytes.size() + 1);
        ASSERT_EQ(crc16(crc16(kCrc16Start, all.first(split)), all.subspan(split)), plainCrc16(bytes));
    }
}

TEST(Counters, UnwrapToTheNearestValue) {
    EXPECT_EQ(unwrap(1, 24, 0xFFFFFE), 0x1000001);
    EXPECT_EQ(unwrap(0xFFFFFF, 24, 0x3000002), 0x2FFFFFF);
    EXPECT_EQ(unwrap(5, 44, (std::int64_t{1} << 44) - 7), (std::int64_t{1} << 44) + 5);
}

TEST(ChannelMap, IsG2sForFiftyFourChannels) {
    const ChannelMap map = standardMap(54);
    EXPECT_EQ(map[0], (Cable{9, 0, 1, 1}));
    EXPECT_EQ(map[44], (Cable{1, 4, 9, 5}));
    EXPECT_EQ(map[45], (Cable{11, 0, 1, 6}));
    EXPECT_EQ(map[49], (Cable{10, 0, 5, 6}));
    EXPECT_EQ(channelsInSlot(map, 11), 0b01111);
    EXPECT_EQ(channelsInSlot(map, 12), 0);
}

TEST(Event, OfFullSizeHasTheSpecifiedLengths) {
    bench::Simulation simulation(bench::loadSettings({}, {"beam.seed=1"}));
    const std::string link = encode(simulation, simulation.trigger(0));
    EXPECT_EQ(link.size(), 60500904);
    EXPECT_EQ(emulator::EventEncoder::eventBytes(simulation.trigger(0)), link.size());
    const Unpacked unpacked(link);
    const CrateEvent& event = unpacked.events.at(0);
    EXPECT_EQ(event.damage, 0);
    EXPECT_EQ(event.payload.size(), 60483376);
    EXPECT_EQ(event.board(1).bytes / 8, 700039);
    EXPECT_EQ(event.board(11).bytes / 8, 560032);
    for (const std::size_t c : {0U, 31U, 53U}) {
        EXPECT_EQ(samplesOf(event, simulation.detector().map()[c]),
                  trueSamples(simulation.detector(), 0, c, 560000));
    }
}

TEST(Event, HasTheSpecifiedFraming) {
    // Slot 1 has 4 + 5 x (7 + 3000) = 15039 words, in pieces of 4096, 4096, 4096 and 2751; slot 2 has 6018.
    const std::string link = encodeFills(smallSettings({"emulator.first_trigger=0x123456"}), 1);
    const std::vector<Word> words = wordsOf(std::as_bytes(std::span(link)));
    EXPECT_EQ(words[0], 0x5112345600000108);
    EXPECT_EQ(words[1], 0x1020000000000000);
    EXPECT_EQ(words[2], 0x2F003ABF00010001);
    EXPECT_EQ(words[3], 0x2F00178200020001);
    const std::size_t firstTrailer = 4 + (2 * 4096);
    EXPECT_EQ(words[firstTrailer], (Word{plainCrc32(std::span(words).first(firstTrailer + 1))} << 32) | 0x56000);
    EXPECT_EQ(words[firstTrailer + 2], 0x3F00100000110001);
    EXPECT_EQ(words[firstTrailer + 3], 0x1F00078200120001);
    EXPECT_EQ(words[words.size() - 2] >> 32, plainCrc32(std::span(words).first(words.size() - 1)));

    std::vector<Word> blanked = words;
    blanked.back() &= ~Word{0xFFFF0000};
    EXPECT_EQ(words.back(),
              0xA000000000000000 | (words.size() << 32) | (Word{plainCrc16(bytesOf(blanked))} << 16));
}

TEST(Board, HasTheSpecifiedFraming) {
    const Unpacked unpacked(encodeFills(smallSettings({"emulator.first_clock=0xABC12345678"}), 1));
    const CrateEvent& event = unpacked.events.at(0);
    const std::vector<Word> words = wordsOf(event.payload.subspan(event.board(2).offset));
    ASSERT_EQ(words.size(), 6018);
    EXPECT_EQ(words[0], 0x02000001ABC01782);
    EXPECT_EQ(words[1], 0x1C01123456782066);
    EXPECT_EQ(words[3], 0x4000000001001000);
    EXPECT_EQ(words[4], (Word{1500} << 27) | 0x1000001);
    EXPECT_EQ(words.back(), (Word{plainCrc32(words)} << 32) | 0x01001782);
    EXPECT_EQ(event.clock, 0xABC12345678);
}

TEST(Board, AChannelHasTheSpecifiedChecksum) {
    const Unpacked unpacked(encodeFills(smallSettings(), 1));
    const CrateEvent& event = unpacked.events.at(0);
    const std::vector<Word> words = wordsOf(event.payload.subspan(event.board(2).offset));
    std::array checksum{words[4] ^ words[5], words[3] ^ words[6]};
    for (std::size_t i = 0; i < 3000; ++i) {
        checksum.at(i % 2) ^= __builtin_bswap64(words[7 + i]);
    }
    EXPECT_THAT(checksum, testing::ElementsAre(words[3007], words[3008]));
}

TEST(Board, InCircularBufferModeGivesItsSamples) {
    // One channel with two bursts and a pre-trigger of 0xFFF pairs, which reaches into sync mode's count of
    // bursts.
    std::vector<Word> words{
        0x0300000700000000 | 15, 0x0C01000000002066,          0x030101,
        0x440000'0FFF'001000,    (Word{2} << 27) | 0x1000007, (Word{1} << 52) | (0xFFF << 14) | 2,
        0x4004000000000000};
    words.resize(words.size() + 4, 0x0100'0200'0300'FCFF);
    words.resize(words.size() + 3);
    words.push_back(0x07000000 | 15);
    words.back() |= Word{plainCrc32(words)} << 32;
    std::string payload = bytesOf(words);
    const CrateEvent event = indexPayloads(std::as_writable_bytes(std::span(payload)));
    EXPECT_EQ(event.damage, 0);
    EXPECT_EQ(event.type, wfd5::TriggerType::Muon);
    EXPECT_THAT(samplesOf(event, {3, 0}),
                testing::ElementsAre(1, 2, 3, -4, 1, 2, 3, -4, 1, 2, 3, -4, 1, 2, 3, -4));
}

TEST(Unpacker, TakesTheFramingOfARealEvent) {
    // Logged from g-2's AMC13 in 2016: one board in slot 11, its valid bit clear. The log does not have the
    // payload.
    std::vector<Word> words{0x5100000190500008, 0x1010035002DD3E30, 0x0D000030000B0001};
    words.resize(3 + 48);
    words.insert(words.end(), {0xA16B1F7A00001905, 0xA0000035C2100000});
    const Unpacked unpacked(bytesOf(words));
    ASSERT_EQ(unpacked.events.size(), 1);
    EXPECT_EQ(unpacked.events[0].trigger, 1);
    EXPECT_EQ(unpacked.events[0].board(11).bytes, 48 * 8);
    EXPECT_EQ(unpacked.events[0].damage & damage::kCutShort, 0);
    EXPECT_EQ(unpacked.skipped, 0);
}

TEST(Unpacker, AcceptsABlockCrcThatRestartsAtEachBlock) {
    const std::string link = encodeFills(smallSettings({"crate.channels=2"}), 1);  // pieces of 4096 and 1922 words
    std::vector<Word> words = wordsOf(std::as_bytes(std::span(link)));
    const auto lastBlock = std::span(words).subspan(4100, 1925);
    lastBlock.back() = (lastBlock.back() & 0xFFFFFFFF) | (Word{plainCrc32(lastBlock)} << 32);
    words.back() &= ~Word{0xFFFF0000};
    words.back() |= Word{plainCrc16(bytesOf(words))} << 16;
    ASSERT_NE(bytesOf(words), link);
    EXPECT_EQ(Unpacked(bytesOf(words)).events.at(0).damage, 0);
}

TEST(Unpacker, TrustsTheBoardsWhenTheHeadersTriggerNumberIsDamaged) {
    std::string link = encodeFills(smallSettings(), 1);
    link[1] ^= 0x40;
    const Unpacked unpacked(link);
    EXPECT_EQ(unpacked.events.at(0).trigger, 1);
    EXPECT_EQ(damage::describe(unpacked.events[0].damage), "block_crc+event_trailer");
    EXPECT_TRUE(unpacked.events[0].board(1).sound && unpacked.events[0].board(2).sound);
}

TEST(Unpacker, KeepsTheBoardsThatWereWholeBeforeACut) {
    const std::string link = encodeFills(smallSettings(), 1);
    const Unpacked unpacked(link.substr(0, link.size() - 100));
    EXPECT_EQ(unpacked.events.at(0).damage, damage::kCutShort);
    EXPECT_FALSE(unpacked.events[0].board(1).sound);
    EXPECT_TRUE(unpacked.events[0].board(2).sound);
}

TEST(Unpacker, AnEventThatIsCutAtAnyByteSparesTheNext) {
    const std::string link = encodeFills(smallSettings({"crate.samples=16"}), 2);
    const std::size_t size = link.size() / 2;
    // The cut word ends in the next header's bytes, so they vary too.
    for (unsigned source = 0; source < 256; source += 80) {
        std::string next = link.substr(size);
        next.at(1) = static_cast<char>(source);
        const CrateEvent alone = Unpacked(next).events.at(0);
        for (std::size_t kept = 1; kept < size; ++kept) {
            const Unpacked got(link.substr(0, kept) + next);
            ASSERT_EQ(got.events.back().trigger, 2) << kept;
            ASSERT_EQ(got.events.back().damage, alone.damage) << kept;
            ASSERT_EQ(got.skipped + (got.events.size() > 1 ? got.events.front().wireBytes : 0) +
                          got.events.back().wireBytes,
                      kept + size);
        }
    }
}

TEST(Unpacker, SwapsBigEndianSamples) {
    bench::Simulation simulation(smallSettings());
    emulator::Trigger trigger = simulation.trigger(0);
    trigger.boards[0].littleEndian = false;
    const Unpacked unpacked(encode(simulation, trigger));
    const CrateEvent& event = unpacked.events.at(0);
    const Cable cable = simulation.detector().map()[3];
    EXPECT_NE(samplesOf(event, cable), trueSamples(simulation.detector(), 0, 3, 12000));
    event.swapBigEndianSamples();
    EXPECT_EQ(samplesOf(event, cable), trueSamples(simulation.detector(), 0, 3, 12000));
}

TEST(Unpacker, AnEmptyBoardIsNoDamage) {
    bench::Simulation simulation(smallSettings());
    emulator::Trigger trigger = simulation.trigger(0);
    trigger.boards[1].empty = true;
    const Unpacked unpacked(encode(simulation, trigger));
    const CrateEvent& event = unpacked.events.at(0);
    EXPECT_EQ(event.damage, 0);
    EXPECT_EQ(event.board(2).bytes, 4 * 8);
    EXPECT_EQ(event.channel(2, 0), nullptr);
}

TEST(CrateEvent, AnFc7AmongTheBoardsIsNoDamage) {
    using namespace wire::wfd5;
    const Unpacked sent(encodeFills(smallSettings(), 1));
    std::vector<std::byte> payload(sent.events.at(0).payload.begin(), sent.events.at(0).payload.end());
    constexpr std::size_t kWords = 9;
    std::array<std::byte, kWords * wire::kWordBytes> fc7{};
    std::ranges::fill(fc7, std::byte{0x5A});
    wire::storeWord(fc7.data(), board1::kSlot(11) | board1::kTrigger(1) | board1::kLength(kWords));
    wire::storeWord(&fc7[wire::kWordBytes], board2::kEnabled(31) | board2::kBoardType(2));
    const auto body = std::span(fc7).first(fc7.size() - wire::kWordBytes);
    const wire::Word trailer = board_trailer::kTrigger(1) | board_trailer::kLength(kWords);
    wire::storeWord(&fc7[body.size()], trailer | board_trailer::kCrc(wire::Crc32(body).closedBy(trailer)));
    payload.insert(payload.end(), fc7.begin(), fc7.end());

    const wire::CrateEvent event = wire::indexPayloads(payload);
    EXPECT_EQ(wire::damage::describe(event.damage), "");
    EXPECT_TRUE(event.board(2).sound);
    EXPECT_EQ(event.channel(11, 0), nullptr);
}

}  // namespace
}  // namespace beambench::test
