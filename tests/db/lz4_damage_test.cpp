// The lz4 frames of a run file: what other programs need of them, and what damage to them costs.

#include <random>

#include "db/io/bytes.hpp"
#include "db/io/lz4_decoder.hpp"
#include "plain_run.hpp"
#include "support/inspection.hpp"
#include "support/mutation.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

class RunFrames : public InspectionTest {
protected:
    static constexpr std::size_t kMiB = std::size_t{1} << 20;

    /// Bytes that lz4 must store as they are.
    static std::string noise(std::size_t size) {
        std::mt19937 random(static_cast<unsigned>(size));
        std::string bytes(size, '\0');
        std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
        return bytes;
    }

    /// Writes a first event, an event with one bank for each of `contents`, and a last event.
    void writeFile(const std::vector<std::string>& contents) {
        db::midas::Writer writer(scratch() / "whole", db::midas::Compression::Lz4);
        const auto put = [&](U16 id, const std::string& body) {
            writer.write({.id = id, .mask = 0x494D, .serial = static_cast<U32>(ends_.size())},
                         std::as_bytes(std::span(body)));
            ends_.push_back(writer.size());
        };
        put(0x8000, "{}");
        for (const std::string& content : contents) {
            put(1, banksBody(0x11, bank32("DATA", 1, content)));
        }
        put(0x8001, "{}");
        whole_ = contentOf(writer.path());
        events_ = readEvents(whole_).events;
        ASSERT_EQ(events_.size(), contents.size() + 2);
    }

    struct Found {
        std::vector<std::string> events;
        std::string cut;
    };

    [[nodiscard]] Found readEvents(const std::string& bytes) const {
        const std::filesystem::path file = scratch().write("read", bytes);
        EXPECT_EQ(db::recognize({file}), db::FileFormat::Midas);
        db::midas::Reader reader(file);
        Found found;
        while (const auto event = reader.next()) {
            found.events.push_back(raw(event->header) + std::string(db::textOf(event->body)));
        }
        found.cut = reader.cut();
        return found;
    }

    /// Whether the flip is reported and costs just its own event, or else changes nothing that the file holds. The
    /// latter can happen, since several lz4 codes may stand for the same bytes.
    [[nodiscard]] bool flipCostsAtMostItsEvent(std::size_t byte, std::size_t bit) const {
        std::string bytes = whole_;
        bytes[byte] = static_cast<char>(bytes[byte] ^ (1 << bit));
        const Found found = readEvents(bytes);
        std::vector<std::string> expected = events_;
        if (!found.cut.empty()) {
            expected.erase(expected.begin() + (std::ranges::upper_bound(ends_, byte) - ends_.begin()));
        }
        return found.events == expected;
    }

    [[nodiscard]] const std::string& whole() const { return whole_; }
    [[nodiscard]] std::size_t endOfEvent(std::size_t index) const { return ends_.at(index); }

private:
    std::string whole_;
    std::vector<std::size_t> ends_;
    std::vector<std::string> events_;
};

TEST_F(RunFrames, HaveOnlyTheFlagsThatMidasTakes) {
    // Version 1, independent blocks and a content checksum. MIDAS's own lz4 refuses block checksums, 0x10.
    writeFile({"some bytes"});
    for (const std::size_t start : {std::size_t{0}, endOfEvent(0), endOfEvent(1)}) {
        EXPECT_EQ(whole().substr(start, 5), "\x04\x22\x4D\x18\x64");
    }
}

TEST_F(RunFrames, EveryFlippedBitOfASmallFileCostsAtMostItsEvent) {
    writeFile({std::string(200, 'a'), noise(20), "some bytes"});
    for (std::size_t bit = 0; bit < 8 * whole().size(); ++bit) {
        ASSERT_TRUE(flipCostsAtMostItsEvent(bit / 8, bit % 8)) << "byte " << bit / 8 << ", bit " << bit % 8;
    }
}

TEST_F(RunFrames, AnyFlippedBitCostsAtMostItsEvent) {
    writeFile({noise(3000), std::string(kMiB - 100, 'a') + noise(4000), noise(9000) + std::string(5000, '\0'),
               noise(70)});
    EXPECT_TRUE(rc::check([&] { RC_ASSERT(flipCostsAtMostItsEvent(below(whole().size()), below(8))); }));
}

TEST_F(RunFrames, InspectSaysWhereEventsAreMissing) {
    writeFile({noise(100), noise(100), noise(100)});
    std::string bytes = whole();
    bytes[endOfEvent(1) + 80] ^= 1;
    const db::Inspection found = inspect(bytes);
    EXPECT_THAT(found.cut, HasSubstr("at byte 158 of the content, the compressed stream is damaged"));
    EXPECT_THAT(std::get<db::MidasContent>(found.content).firstFault, HasSubstr("events are missing"));
}

TEST_F(RunFrames, ReadingEndsAtTheLimitOfDamagedPlaces) {
    writeFile({"some bytes"});
    const std::string event = whole().substr(endOfEvent(0), endOfEvent(1) - endOfEvent(0));
    std::string bytes;
    for (int i = 0; i < db::kMaxDamagedPlaces + 5; ++i) {
        bytes += event + "no frame";
    }
    EXPECT_EQ(readEvents(bytes).events.size(), db::kMaxDamagedPlaces + 1);
}

TEST_F(RunFrames, ARunThatLostItsFirstEventHasTheHeaderOfItsLast) {
    db::RunWriter writer(scratch() / "", plainHeader(), db::midas::Compression::Lz4, UINT64_MAX);
    const std::string body = banksBody(0x11, bank32("DATA", 1, "some bytes"));
    writer.write(1, 0, std::as_bytes(std::span(body)));
    writer.close({});
    std::string bytes = contentOf(writer.files().at(0));
    bytes[40] ^= 1;
    db::RunReader run(scratch().write("damaged", bytes));
    EXPECT_EQ(run.header().value_or(db::RunHeader{}).identity, "0123");
    EXPECT_TRUE(run.next().has_value());
    EXPECT_THAT(run.cut(), HasSubstr("events are missing"));
}

TEST_F(RunFrames, AnotherProgramsUnfinishedFrameGivesItsBlocks) {
    LZ4F_preferences_t form{};
    form.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled;
    const std::string content = midasEvent(0x8000, "{}") + midasEvent(1, banksBody(0x11, bank32("DATA", 1, "x")));
    std::string frame(LZ4F_compressFrameBound(content.size(), &form), '\0');
    frame.resize(LZ4F_compressFrame(frame.data(), frame.size(), content.data(), content.size(), &form) - 8);
    EXPECT_EQ(readEvents(frame).events.size(), 2);
}

}  // namespace
}  // namespace beambench::test
