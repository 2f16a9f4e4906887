// Following the files that another program is writing.

#include <gmock/gmock.h>

#include <fstream>

#include "bench/digitizers/follow/followed_files.hpp"
#include "support/cli.hpp"
#include "support/recordings.hpp"

namespace beambench::test {
namespace {

class Following : public Cli {
protected:
    void append(const std::string& name, std::string_view bytes) {
        std::ofstream(scratch() / name, std::ios::binary | std::ios::app) << bytes;
    }

    bench::FollowedFiles follow(const std::string& pattern, const bench::Settings& settings = {}) {
        return {scratch() / pattern, settings, [] {}};
    }

    /// The greatest sample of each event that is there now, in all channels or in its only one.
    static std::vector<int> peaksIn(bench::FollowedFiles& files) {
        std::vector<int> peaks;
        const std::size_t length = files.info().samples;
        while (const std::optional<bench::RawEvent> event = files.next()) {
            const auto own = event->onlyChannel
                                 ? event->plain.subspan(event->onlyChannel.value_or(0) * length, length)
                                 : event->plain;
            peaks.push_back(static_cast<int>(files.info().scale.ofEngine(std::ranges::max(own))));
        }
        return peaks;
    }

    static Waveform upTo(int peak) {
        Waveform samples(200, 1000);
        samples[150] = peak;
        return samples;
    }

    /// Records with the event numbers from `first` to before `end`. Each peaks at 2000 plus its number.
    static std::string records(U32 first, U32 end, bool asText = false) {
        std::string all;
        for (U32 event = first; event < end; ++event) {
            const Waveform samples = upTo(2000 + static_cast<int>(event));
            all += asText ? waveDumpText(samples, event) : waveDumpRecord(samples, event);
        }
        return all;
    }
};

TEST_F(Following, EachRecordComesOnceWhereverTheFileEnds) {
    for (const bool asText : {false, true}) {
        const std::string name = asText ? "wave0.txt" : "wave0.dat";
        append(name, records(0, 200, asText));
        bench::FollowedFiles files = follow(name);
        EXPECT_EQ(peaksIn(files).size(), 200U);
        std::vector<int> peaks;
        for (const char byte : records(200, 203, asText)) {
            append(name, {&byte, 1});
            std::ranges::copy(peaksIn(files), std::back_inserter(peaks));
        }
        EXPECT_THAT(peaks, testing::ElementsAre(2200, 2201, 2202));
    }
}

TEST_F(Following, AFileThatIsBegunAgainIsReadFromItsStart) {
    append("wave0.dat", records(0, 200));
    bench::FollowedFiles files = follow("wave0.dat");
    EXPECT_EQ(peaksIn(files).size(), 200U);
    // It is longer than before when it is next looked at.
    std::filesystem::resize_file(scratch() / "wave0.dat", 0);
    append("wave0.dat", records(1000, 1300));
    const std::vector<int> peaks = peaksIn(files);
    ASSERT_EQ(peaks.size(), 300U);
    EXPECT_EQ(peaks.front(), 3000);
}

TEST_F(Following, TheFilesOfSeveralChannelsAreJoinedByTheirEventNumbers) {
    append("wave0.dat", records(0, 210));
    append("wave1.dat", records(0, 100) + records(101, 205));
    bench::FollowedFiles files = follow("wave*.dat");
    EXPECT_EQ(files.info().map.size(), 2U);
    EXPECT_EQ(peaksIn(files).size(), 204U);
    EXPECT_EQ(files.takeLosses(), 1U);
    append("wave1.dat", records(205, 207));
    EXPECT_THAT(peaksIn(files), testing::ElementsAre(2205, 2206));
}

TEST_F(Following, AChannelThatComesLateIsCountedAsLostUnlessItIsNamed) {
    append("hits.BIN", "\xED\xCA");
    for (int hit = 0; hit < 200; ++hit) {
        append("hits.BIN", compassHit(0, 2, upTo(2000)));
    }
    bench::Settings named;
    named.digitizer.inputs = {2, 5};
    bench::FollowedFiles unprepared = follow("hits.BIN");
    bench::FollowedFiles prepared = follow("hits.BIN", named);
    EXPECT_EQ(peaksIn(unprepared).size() + peaksIn(prepared).size(), 400U);
    append("hits.BIN", compassHit(0, 5, upTo(2500)));
    EXPECT_THAT(peaksIn(unprepared), testing::IsEmpty());
    EXPECT_EQ(unprepared.takeLosses(), 1U);
    EXPECT_THAT(peaksIn(prepared), testing::ElementsAre(2500));
}

TEST_F(Following, ARealFileThatGrowsInOddPiecesGivesWhatProcessingItDoes) {
    const std::filesystem::path real = outsideData("waveforms/toward_sipm_single_wave0.dat");
    SKIP_WITHOUT(real);
    const pid_t run =
        start({"run", "--out", scratch() / "runs", "--fills", "293", "--set", "digitizer.kind=follow", "--set",
               "digitizer.address=" + (scratch() / "wave0.dat").string()});
    const std::string bytes = contentOf(real);
    for (std::size_t at = 0, size = 1; at < bytes.size(); at += size, size = (size * 37 % 2003) + 1) {
        append("wave0.dat", std::string_view(bytes).substr(at, size));
        std::this_thread::sleep_for(std::chrono::milliseconds(8));
    }
    const Outcome followed = finish(run);
    EXPECT_EQ(followed.json.at("fills_written"), 293);
    EXPECT_EQ(followed.json.at("peaks"), call({"process", real, "--out", scratch() / "runs"}).json.at("peaks"));
}

TEST_F(Following, WithoutAnAddressItFollowsAnEmulatorAndItGivesUpOnAFileThatNeverComes) {
    const Arguments run{"run", "--out", scratch() / "runs", "--fills", "20", "--set", "digitizer.kind=follow"};
    EXPECT_GE(call(run).json.at("islands"), 20);
    Arguments absent = run;
    absent.insert(absent.end(), {"--set", "digitizer.address=" + (scratch() / "none.dat").string(), "--set",
                                 "digitizer.give_up_seconds=0.2"});
    EXPECT_THAT(errorOf(call(absent)), testing::HasSubstr("none.dat"));
}

}  // namespace
}  // namespace beambench::test
