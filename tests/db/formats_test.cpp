// Readers, on files built by hand and on other people's recordings.

#include <gmock/gmock.h>
#include <zlib.h>

#include "beambench/errors.hpp"
#include "db/channel_map_file.hpp"
#include "db/inspect.hpp"
#include "support/runs.hpp"

namespace beambench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using U16 = std::uint16_t;
using U32 = std::uint32_t;

class Formats : public RunTest {
protected:
    template <class Content>
    Content inspected(const std::string& bytes) {
        return std::get<Content>(db::inspect(scratch().write("file", bytes)).content);
    }

    void expectRefusal(const std::string& bytes, const char* cause) {
        EXPECT_THAT([&] { std::ignore = db::inspect(scratch().write("file", bytes)); },
                    ThrowsMessage<InputError>(testing::AllOf(HasSubstr("/file: "), HasSubstr(cause))));
    }
};

std::string event(U16 id, const std::string& body) {
    return raw(id) + raw(U16{0x494D}) + raw(U32{7}) + raw(U32{0}) + raw(static_cast<U32>(body.size())) + body;
}

std::string banksEvent(U32 flags, const std::string& banks) {
    return event(1, raw(static_cast<U32>(banks.size())) + raw(flags) + banks);
}

std::string bank32(const std::string& name, U32 type, std::string data) {
    const auto size = static_cast<U32>(data.size());
    data.resize(db::midas::padded(size), 'x');
    return name + raw(type) + raw(size) + data;
}

std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                const std::string& fortran = "False") {
    const std::string header =
        "{'descr': '" + type + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
    return "\x93NUMPY" + raw(U16{1}) + raw(static_cast<U16>(header.size())) + header + data;
}

TEST_F(Formats, MidasBanksOfEveryWidthAndOrder) {
    const std::string bigEndian =
        raw(U32{0x10000000}) + raw(U32{0x01000000}) + "BIG_" + raw(U16{0x0100}) + raw(U16{0x0800}) + "12345678";
    const std::string file = event(0x8000, "odd") +
                             banksEvent(0x01, std::string("ABC") + '\0' + raw(U16{1}) + raw(U16{3}) + "12345678") +
                             banksEvent(0x11, bank32("WIDE", 1, "1") + bank32("WIDE", 1, "")) +
                             banksEvent(0x31, "ALIG" + raw(U32{1}) + raw(U32{8}) + raw(U32{0}) + "12345678") +
                             event(1, bigEndian) + event(0x8002, "a message") +
                             banksEvent(0x11, "LONG" + raw(U32{1}) + raw(U32{99})) + event(0x8001, "");
    const auto content = inspected<db::MidasContent>(file);
    EXPECT_EQ(content.run, 7);
    EXPECT_EQ(content.events, 6);
    EXPECT_EQ(content.malformedEvents, 1);
    EXPECT_EQ(content.banksByName,
              (std::map<std::string, std::uint64_t>{{"ABC", 1}, {"ALIG", 1}, {"BIG_", 1}, {"WIDE", 2}}));

    gzFile packed = gzopen((scratch() / "file.gz").c_str(), "wb");
    gzwrite(packed, file.data(), static_cast<unsigned>(file.size()));
    gzclose(packed);
    EXPECT_EQ(std::get<db::MidasContent>(db::inspect(scratch() / "file.gz").content).banks, 5);
    EXPECT_EQ(db::inspect(scratch() / "file.gz").cut, "");
}

TEST_F(Formats, AMidasFileCutAnywhereGivesTheEventsBeforeTheCut) {
    for (const auto compression : {db::midas::Compression::None, db::midas::Compression::Lz4}) {
        const auto path = scratch() / std::to_string(static_cast<int>(compression));
        db::midas::Writer writer(path, compression);
        writer.write({.id = 0x8000, .mask = 0x494D}, {});
        const std::uint64_t first = writer.size();
        const std::string body = banksEvent(0x11, bank32("DATA", 1, "some bytes")).substr(16);
        std::vector<std::uint64_t> ends;
        while (ends.size() < 3) {
            writer.write({.id = 1}, std::as_bytes(std::span(body)));
            ends.push_back(writer.size());
        }
        const std::string whole = contentOf(path);
        for (std::size_t size = first; size <= whole.size(); ++size) {
            const db::Inspection found = db::inspect(scratch().write("cut", whole.substr(0, size)));
            // An lz4 block that is stored as it is can be read without the checksum after it.
            const std::size_t slack = compression == db::midas::Compression::Lz4 ? 4 : 0;
            const auto events = std::get<db::MidasContent>(found.content).events;
            ASSERT_GE(events, std::ranges::upper_bound(ends, size) - ends.begin());
            ASSERT_LE(events, std::ranges::upper_bound(ends, size + slack) - ends.begin());
            ASSERT_THAT(found.cut, HasSubstr("at byte"));
        }
    }
}

TEST_F(Formats, G2sOwnIslandsComeOutInTimeOrderInEachForm) {
    const auto island = [](U32 first) { return raw(first) + raw(U32{1}); };
    const std::string header = raw(U32{0}) + raw(U16{2}) + raw(U16{3}) + raw(U32{0});
    const std::string sample = raw(std::int16_t{-5});
    const std::string whole =
        header + island(90) + sample + sample + sample + island(40) + sample + sample + sample;
    const std::string perCrystal =
        header + island(7) + raw(U32{2}) + sample + raw(U32{3}) + raw(U32{2}) + raw(U32{0}) + sample + sample;
    const std::string truncated =
        raw(U16{0xDEAD}) + raw(U16{0xBABE}) + header + island(55) + raw(U32{1}) + raw(U32{1}) + sample;
    const auto file = scratch().write("g2.mid", banksEvent(0x11, bank32("CT26", 5, whole)) +
                                                    banksEvent(0x11, bank32("CT26", 5, perCrystal)) +
                                                    banksEvent(0x11, bank32("CT26", 5, truncated)));
    EXPECT_THAT(table(file, "islands"), ElementsAre("fill,crate,first_sample,length", "0,26,40,1", "0,26,90,1",
                                                    "1,26,3,2", "1,26,7,1", "2,26,55,1"));
    EXPECT_EQ(table(file, "samples").back(), "2,26,0,1,55,-5");
}

TEST_F(Formats, NpyOfAnyWholeNumbersInEitherOrder) {
    const auto samplesIn = [&](const std::string& bytes) {
        std::vector<std::int16_t> samples(4);
        db::openNpy(scratch().write("a.npy", bytes))->read(0, samples);
        return samples;
    };
    EXPECT_THAT(samplesIn(npy("<f8", "(2, 2)", raw(1.0) + raw(-2.0) + raw(3.0) + raw(4.0))),
                ElementsAre(1, -2, 3, 4));
    EXPECT_THAT(samplesIn(npy("|i1", "(2, 2, 2)", "\1\2\3\4\5\6\7\10", "True")), ElementsAre(1, 5, 3, 7));
    EXPECT_THAT(samplesIn(npy(">i2", "(4,)", "\1\1\1\2\1\3\1\4")), ElementsAre(257, 258, 259, 260));
    EXPECT_EQ(inspected<db::WaveformContent>(npy("<u2", "(1, 2)", raw(U16{65535}) + raw(U16{1}))).sampleSum,
              65536);
    EXPECT_EQ(inspected<db::WaveformContent>(npy("|i1", "(3, 1, 2)", "12345")).fills, 2);
}

TEST_F(Formats, BadFilesAreRefusedWithTheirNameAndTheCause) {
    expectRefusal("", "is empty");
    expectRefusal("just some words, and no waveforms at all", "no format");
    expectRefusal(npy("<f4", "(1, 2)", raw(1.0F) + raw(0.5F)), "channel 0, sample 1 is 0.5");
    expectRefusal(npy("<i4", "(1,)", raw(40000)), "is 40000");
    expectRefusal(npy("<c8", "(1,)", "12345678"), "'<c8'");
    expectRefusal(npy("<i2", "(1, 1, 1, 1)", "12"), "4 dimensions");
    expectRefusal(npy("<i2", "(9999999999, 54, 560000)", "12"), "hold no whole fill");
    expectRefusal(npy("<i2", "(560000, 54)", "12"), "time must be the last axis");
    const std::string record = raw(std::array<U32, 7>{28});
    expectRefusal(record + record + raw(std::array<U32, 7>{30}), "at byte 56, record 2");
    expectRefusal(event(0x8000, R"({"beambench":{"format":2}})"), "upgrade");
    expectRefusal(event(0x8000, R"({"beambench":{"format":1,"x":)" + std::string(100000, '[')), "nested");
}

TEST_F(Formats, AChannelMapReadsTheSameHoweverItWasSaved) {
    const wire::ChannelMap expected{{3, 0, 1, 1}, {2, 4, 2, 1}};
    for (const char* text :
         {"slot,channel,x,y\n2,4,2,1\n3,0,1,1",
          "\xEF\xBB\xBFMy map\r\n\r\nY; X ;Note;Channel;SLOT\r\n1;2;\"a;b\";4;2\r\n;;;;\r\n1;1;;0;3\r\n",
          "# comment\rslot\tchannel\tx\ty\r3\t0\t1.0\t1\r\"2\"\t4\t2\t1\r"}) {
        EXPECT_EQ(db::readChannelMap(scratch().write("map.csv", text)), expected) << text;
    }
    for (const auto& [text, cause] :
         {std::pair{"slot,channel,x,y\n\n13,0,1,1", "map.csv:3: slot is '13'"},
          {"slot,channel,x,y\n1,0,1,1\n1,0,2,1", "map.csv:3: slot 1, channel 0 is listed twice"},
          {"slot,channel,x,y\n1,0,1,1\n#DIV/0!,1,2,1", "map.csv:3: slot is '#DIV/0!'"},
          {"slot;channel;x;y\n1;0;1,000;1", "may be decimal or mark thousands"},
          {"slot,x,y\n1,1,1", "columns slot, channel, x, y"}}) {
        const auto file = scratch().write("map.csv", text);
        EXPECT_THAT([&] { std::ignore = db::readChannelMap(file); }, ThrowsMessage<InputError>(HasSubstr(cause)));
    }
}

TEST_F(Formats, RecordedWaveDumpFilesGiveTheirKnownFigures) {
    for (const auto& [name, records, sum, cut] : {std::tuple{"toward_sipm_single_wave0.dat", 293, 6552916, true},
                                                  {"toward_sipm_coinc_wave0.dat", 41, 25465611, false},
                                                  {"toward_hpge_wave0.dat", 8, 32904353, false}}) {
        const auto file = outsideData(std::string("waveforms/") + name);
        SKIP_WITHOUT(file);
        const db::Inspection found = db::inspect(file);
        EXPECT_EQ(std::get<db::WaveformContent>(found.content).waveforms, records);
        EXPECT_EQ(std::get<db::WaveformContent>(found.content).sampleSum, sum);
        EXPECT_EQ(!found.cut.empty(), cut);
    }
}

TEST_F(Formats, ARecordedMidasFileGivesItsKnownFigures) {
    const auto file = outsideData("midas/mpmt_run00407sub0000.mid.lz4");
    SKIP_WITHOUT(file);
    const auto content = std::get<db::MidasContent>(db::inspect(file).content);
    EXPECT_EQ(content.run, 407);
    EXPECT_EQ(content.events, 8225);
    EXPECT_EQ(content.banks, 8511);
}

}  // namespace
}  // namespace beambench::test
