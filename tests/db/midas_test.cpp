// Any experiment's MIDAS files, and g-2's banks.

#include <sys/mman.h>

#include "db/io/bytes.hpp"
#include "support/inspection.hpp"

namespace beambench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Midas : public InspectionTest {};

std::string bankEvent(U32 flags, const std::string& banks) {
    return midasEvent(1, banksBody(flags, banks));
}

std::string qSumBank(bool bigEndian = false) {
    return bank32("CS26", 6, rawAs<std::int32_t>({2, -3, 70000}, bigEndian), bigEndian);
}

std::string fileWithEveryBankFormat() {
    const std::string bigEndian =
        raw(U32{0x10000000}) + raw(U32{0x01000000}) + "BIG_" + raw(U16{0x0100}) + raw(U16{0x0800}) + "12345678";
    return midasEvent(0x8000, "odd") +
           bankEvent(0x01, std::string("ABC") + '\0' + raw(U16{1}) + raw(U16{3}) + "12345678") +
           bankEvent(0x11, bank32("WIDE", 1, "1") + bank32("WIDE", 1, "")) +
           bankEvent(0x31, "ALIG" + raw(U32{1}) + raw(U32{8}) + raw(U32{0}) + "12345678") +
           midasEvent(1, bigEndian) + midasEvent(0x8002, "a message") +
           bankEvent(0x11, "LONG" + raw(U32{1}) + raw(U32{99})) + midasEvent(0x8001, "");
}

TEST_F(Midas, ReadsEveryBankFormat) {
    const auto content = inspected<db::MidasContent>(fileWithEveryBankFormat());
    EXPECT_EQ(content.run, 7);
    EXPECT_EQ(content.events, 6);
    EXPECT_EQ(content.malformedEvents, 1);
    EXPECT_EQ(content.banksByName,
              (std::map<std::string, std::uint64_t>{{"ABC", 1}, {"ALIG", 1}, {"BIG_", 1}, {"WIDE", 2}}));
    EXPECT_THAT(content.firstFault, HasSubstr("at byte 228, an event's banks do not add up"));
}

TEST_F(Midas, ReadsSeveralCompressedStreamsAsOneFile) {
    const std::string file = fileWithEveryBankFormat();
    // Parallel compressors write several streams, end to end.
    for (const auto pack : {asGzip, asBzip2, asLz4}) {
        const db::Inspection found = inspect(pack(file.substr(0, 70)) + pack(file.substr(70)));
        EXPECT_EQ(std::get<db::MidasContent>(found.content).banks, 5);
        EXPECT_EQ(found.cut, "");
    }
}

TEST_F(Midas, ACutInALaterCompressedStreamKeepsTheEarlierOne) {
    const std::string file = fileWithEveryBankFormat();
    const db::Inspection cut = inspect(asLz4(file.substr(0, 70)) + asLz4(file.substr(70)).substr(0, 12));
    EXPECT_EQ(std::get<db::MidasContent>(cut.content).events, 1);
    EXPECT_THAT(cut.cut, HasSubstr("at byte 59 of the content"));
}

TEST_F(Midas, AFileCutAnywhereGivesTheEventsBeforeTheCut) {
    for (const auto compression : {db::midas::Compression::None, db::midas::Compression::Lz4}) {
        const auto path = scratch() / std::to_string(static_cast<int>(compression));
        db::midas::Writer writer(path, compression);
        writer.write({.id = 0x8000, .mask = 0x494D}, {});
        const std::uint64_t first = writer.size();
        const std::string body = bankEvent(0x11, bank32("DATA", 1, "some bytes")).substr(16);
        std::vector<std::uint64_t> ends;
        while (ends.size() < 3) {
            writer.write({.id = 1}, std::as_bytes(std::span(body)));
            ends.push_back(writer.size());
        }
        const std::string whole = contentOf(path);
        for (std::size_t size = first; size <= whole.size(); ++size) {
            const db::Inspection found = db::inspect(scratch().write("cut", whole.substr(0, size)));
            ASSERT_EQ(std::get<db::MidasContent>(found.content).events,
                      std::ranges::upper_bound(ends, size) - ends.begin());
            ASSERT_THAT(found.cut, HasSubstr("at byte"));
        }
    }
}

TEST_F(Midas, ADamagedSizeCostsNoEvent) {
    const std::string event = bankEvent(0x11, qSumBank());
    for (const U32 size : {0U, 7U, 37U, 88U, 1U << 20, UINT32_MAX}) {
        const std::string file = midasEvent(0x8000, "{}") + std::string(event).replace(12, 4, raw(size)) + event +
                                 event + midasEvent(0x8001, "{}");
        for (const std::string& bytes : {file, asLz4(file)}) {
            const auto content = inspected<db::MidasContent>(bytes);
            EXPECT_EQ(content.banks, 3) << size;
            EXPECT_EQ(content.malformedEvents, 1);
            EXPECT_EQ(content.firstFault,
                      fmt::format("at byte 18, an event's header claims {} bytes, and its banks have 36", size));
            EXPECT_EQ(inspect(bytes).cut, "");
        }
    }
}

TEST_F(Midas, ReadingGoesOnAfterWhatIsNoEvent) {
    const std::string event = bankEvent(0x11, qSumBank());
    const std::string first = midasEvent(0x8000, "{}") + event;
    const std::string rest = midasEvent(1, banksBody(0x11, qSumBank(true), true), true) + event;
    for (const std::string& damage :
         {std::string(4096, '\0'), std::string(65536, '\xFF'), std::string(200001, '\xFF'), event.substr(5),
          rawAs<U16>(pulseOn(1700, 300)), raw(std::array<U32, 5>{1, 2, 3, 70, 5}), std::string("x")}) {
        const std::string file = first + damage + rest + midasEvent(0x8001, "{}");
        for (const std::string& bytes : {file, asGzip(file)}) {
            const auto content = inspected<db::MidasContent>(bytes);
            EXPECT_EQ(content.events, 3);
            EXPECT_EQ(content.firstFault, fmt::format("at byte {}, an event follows {} bytes that belong to none",
                                                      first.size() + damage.size(), damage.size()));
            EXPECT_EQ(table(scratch() / "file", "qsum").size(), 7);
        }
        EXPECT_EQ(inspected<db::MidasContent>(first + damage + midasEvent(0x8001, "{}")).malformedEvents, 1);
    }
}

TEST_F(Midas, ZerosAtTheEndAreTheCut) {
    const std::string first = midasEvent(0x8000, "{}") + bankEvent(0x11, qSumBank());
    // What a file system leaves after a crash.
    const db::Inspection crashed = inspect(first + std::string(100000, '\0'));
    EXPECT_EQ(std::get<db::MidasContent>(crashed.content).events, 1);
    EXPECT_EQ(crashed.cut, "at byte 70, there are zeros, and no event after them");
}

TEST_F(Midas, EventsWithoutBanksAreNotTakenForDamage) {
    const std::string event = bankEvent(0x11, qSumBank());
    const std::string numbers =
        midasEvent(2, raw(std::array<U32, 12>{92, 1, 0, 0, 0, 8, 0, 1, 0x494D8000, 0, 0, 9}));
    const db::Inspection found = inspect(event + numbers + event + numbers + numbers + event + numbers);
    EXPECT_EQ(std::get<db::MidasContent>(found.content).events, 7);
    EXPECT_EQ(std::get<db::MidasContent>(found.content).banksByName.at("CS26"), 3);
    EXPECT_EQ(found.cut, "");
}

TEST_F(Midas, G2sOwnIslandsComeOutInTimeOrderInEachForm) {
    const auto island = [](U32 first) { return raw(first) + raw(U32{1}); };
    const std::string header = raw(U32{0}) + raw(U16{2}) + raw(U16{3}) + raw(U32{0});
    const std::string sample = raw(std::int16_t{-5});
    const std::string whole =
        header + island(90) + sample + sample + sample + island(40) + sample + sample + sample;
    const std::string perCrystal =
        header + island(7) + raw(U32{2}) + sample + raw(U32{3}) + raw(U32{2}) + raw(U32{0}) + sample + sample;
    const std::string truncated =
        raw(U16{0xDEAD}) + raw(U16{0xBABE}) + header + island(55) + raw(U32{1}) + raw(U32{1}) + sample;
    const auto file = scratch().write("g2.mid", bankEvent(0x11, bank32("CT26", 5, whole)) +
                                                    bankEvent(0x11, bank32("CT26", 5, perCrystal)) +
                                                    bankEvent(0x11, bank32("CT26", 5, truncated)));
    EXPECT_THAT(table(file, "islands"), ElementsAre("fill,crate,first_sample,length", "0,26,40,1", "0,26,90,1",
                                                    "1,26,3,2", "1,26,7,1", "2,26,55,1"));
    EXPECT_EQ(table(file, "samples").back(), "2,26,0,1,55,-5");
}

TEST_F(Midas, ByteOrdersMayBeMixedWithinAFile) {
    std::string file = midasEvent(0x8000, "[/]\n", true);
    for (const bool header : {true, false}) {
        for (const bool banks : {true, false}) {
            file += midasEvent(1, banksBody(0x11, qSumBank(banks), banks), header);
        }
    }
    file += midasEvent(0x8001, "", true);
    EXPECT_EQ(inspect(file).cut, "");
    EXPECT_EQ(inspected<db::MidasContent>(file).run, 7);
    EXPECT_THAT(table(scratch() / "file", "qsum"),
                ElementsAre("fill,crate,bin,value", "0,26,0,-3", "0,26,1,70000", "1,26,0,-3", "1,26,1,70000",
                            "2,26,0,-3", "2,26,1,70000", "3,26,0,-3", "3,26,1,70000"));
}

TEST_F(Midas, TakesEveryFormOfSettingsDump) {
    using namespace std::string_literals;
    for (const auto& [dump, form] : {std::pair{R"({"Runinfo": {"Run number": 7}})"s, "json"},
                                     {"<?xml version=\"1.0\"?>\n<odb root=\"/\"></odb>\n\0"s, "xml"},
                                     {"[/Runinfo]\nRun number = INT : 7\n\0"s, "odb"},
                                     {""s, "none"}}) {
        const auto content = inspected<db::MidasContent>(midasEvent(0x8000, dump) + bankEvent(0x11, qSumBank()) +
                                                         midasEvent(0x8001, dump));
        EXPECT_EQ(content.dumpForm, form);
        EXPECT_EQ(content.run, 7);
        EXPECT_EQ(content.events, 1);
        EXPECT_EQ(table(scratch() / "file", "qsum").size(), 3);
    }
}

TEST_F(Midas, AFileWithoutASettingsDumpHasNoRunNumber) {
    EXPECT_EQ(inspected<db::MidasContent>(bankEvent(0x11, qSumBank())).run, std::nullopt);
}

TEST_F(Midas, G2sCompressedBanksGiveWhatTheyHold) {
    const std::string pedestals = bank32("CP26", 9, rawAs<float>({1, -1700.5}));
    const auto content = inspected<db::MidasContent>(
        bankEvent(0x11, compressedBank("FZ26", banksBody(0x11, pedestals + qSumBank()))) +
        bankEvent(0x11, pedestals + compressedBank("cS26", qSumBank().substr(0, 24))));
    EXPECT_EQ(content.compressedBanks, 2);
    EXPECT_EQ(content.banksByName, (std::map<std::string, std::uint64_t>{{"CP26", 2}, {"CS26", 2}}));
    EXPECT_THAT(table(scratch() / "file", "qsum"),
                ElementsAre("fill,crate,bin,value", "0,26,0,-3", "0,26,1,70000", "1,26,0,-3", "1,26,1,70000"));
}

TEST_F(Midas, G2sCompressedBanksThatAreDamagedCostNoOther) {
    std::string damaged = compressedBank("cS26", qSumBank().substr(0, 24));
    damaged[13] ^= 1;
    const auto content =
        inspected<db::MidasContent>(bankEvent(0x11, damaged + bank32("CP26", 9, rawAs<float>({1, -1700.5}))));
    EXPECT_EQ(content.banksByName, (std::map<std::string, std::uint64_t>{{"CP26", 1}, {"cS26", 1}}));
    EXPECT_THAT(content.firstFault, HasSubstr("MD5"));
    EXPECT_EQ(table(scratch() / "file", "pedestals").back(), "0,26,0,-1700.5,,0,0");
}

TEST_F(Midas, CompressedRawBanksAreProcessedAsPlainOnes) {
    const auto run = take(request(2, {"record.raw_prescale=1"})).files.at(0);
    std::string file;
    db::RunReader reader(run);
    while (const auto event = reader.next()) {
        file += bankEvent(0x11, compressedBank("FZ01", std::string(db::textOf(event->body))));
    }
    const auto again = replay(scratch().write("packed.mid.bz2", asBzip2(file))).files.at(0);
    EXPECT_GT(table(run, "islands").size(), 10);
    EXPECT_EQ(table(again, "islands"), table(run, "islands"));
}

TEST_F(Midas, AFileOver4GbIsReadToItsEnd) {
    constexpr U32 kBankBytes = 64U << 20;
    constexpr U64 kEvents = 65;
    const std::string head = raw(std::array<U32, 6>{1, 0, 0, kBankBytes + 20, kBankBytes + 12, 0x11}) + "HOLE" +
                             raw(U32{1}) + raw(kBankBytes);
    const std::string tail = bankEvent(0x11, qSumBank()) + "cut";
    const U64 end = kEvents * (head.size() + kBankBytes);
    db::WritableFile sparse(scratch() / "big.mid");
    for (U64 at = 0; at <= end; at += end / kEvents) {
        sparse.writeAt(at, std::as_bytes(std::span(at < end ? head : tail)));
    }
    const db::Inspection found = db::inspect(sparse.path());
    EXPECT_EQ(std::get<db::MidasContent>(found.content).events, kEvents + 1);
    EXPECT_THAT(found.cut, HasSubstr(fmt::format("at byte {},", end + tail.size() - 3)));
}

TEST_F(Midas, ACompressedFileIsWrittenPast2Gb) {
    constexpr U64 kEvents = 130;
    const std::string body = banksBody(0x11, bank32("ZERO", 1, std::string(std::size_t{16} << 20, '\0')));
    db::midas::Writer writer(scratch() / "big.mid.lz4", db::midas::Compression::Lz4);
    for (U64 event = 0; event < kEvents; ++event) {
        writer.write({.id = 1}, std::as_bytes(std::span(body)));
    }

    const db::Inspection found = db::inspect(writer.path());
    EXPECT_EQ(std::get<db::MidasContent>(found.content).banks, kEvents);
    EXPECT_EQ(found.cut, "");
}

TEST_F(Midas, AnEventOf4GibIsNotWritten) {
    constexpr std::size_t kBytes = std::size_t{1} << 32;
    void* body = mmap(nullptr, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);  // This takes no memory.
    ASSERT_NE(body, MAP_FAILED);
    db::midas::Writer writer(scratch() / "big.mid", db::midas::Compression::None);
    const std::span bytes(static_cast<const std::byte*>(body), kBytes);
    EXPECT_THAT([&] { writer.write({.id = 1}, bytes); }, testing::ThrowsMessage<DeviceError>(HasSubstr("4 GiB")));
    munmap(body, kBytes);
}

TEST_F(Midas, AnEventThatClaimsMoreThanTheFileHoldsIsTheCut) {
    const std::string lying = midasEvent(0x8000, "") + raw(std::array<U32, 4>{1, 0, 0, 0xFFFFFFF0}) + "12345678";
    EXPECT_THAT(inspect(lying).cut, HasSubstr("at byte 16, an event claims 4294967280 bytes"));
    EXPECT_THAT(inspect(asGzip(lying)).cut, HasSubstr("claims 4294967280 bytes"));
}

TEST_F(Midas, ARunOfALaterFormatIsRefused) {
    expectRefusal(midasEvent(0x8000, R"({"beambench":{"format":3}})"), "upgrade");
}

TEST_F(Midas, AHeaderWithTooManySamplesIsRefused) {
    const db::RunHeader huge{.samples = UINT32_MAX, .map = wire::standardMap(1)};
    expectRefusal(midasEvent(0x8000, db::toJson(huge, 0, std::nullopt)), "more than a fill may have");
}

TEST_F(Midas, AHeaderThatIsNestedTooDeeplyIsRefused) {
    expectRefusal(midasEvent(0x8000, R"({"beambench":{"format":1,"x":)" + std::string(100000, '[')), "nested");
}

TEST_F(Midas, ARecordedFileGivesItsKnownFigures) {
    const auto file = outsideData("midas/mpmt_run00407sub0000.mid.lz4");
    SKIP_WITHOUT(file);
    const auto content = std::get<db::MidasContent>(db::inspect(file).content);
    EXPECT_EQ(content.run, 407);
    EXPECT_EQ(content.events, 8225);
    EXPECT_EQ(content.banks, 8511);
}

}  // namespace
}  // namespace beambench::test
