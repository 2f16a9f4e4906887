// The raw bank of a digitizer that is no crate: what the exports show of it, and processing it again.

#include "bench/readout/source.hpp"
#include "db/export/hdf5_export.hpp"
#include "db/io/bytes.hpp"
#include "hdf5_reading.hpp"
#include "plain_run.hpp"
#include "support/inspection.hpp"

namespace beambench::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class RawWaveforms : public InspectionTest {
protected:
    std::filesystem::path processed(const std::filesystem::path& file,
                                    const std::vector<std::string>& settings = {}) {
        return replay(file, settings).files.at(0);
    }

    std::string errorOfProcessing(const std::filesystem::path& file) {
        bench::RunRequest start = request(std::nullopt);
        start.replay = file;
        return attempt(start).error;
    }

    /// A file as another program would write it, with the raw bank of each of a run's events and nothing else.
    std::filesystem::path rawBanksAlone(const std::filesystem::path& run, const std::string& bankName) {
        std::string file;
        db::RunReader reader(run);
        while (const auto event = reader.next()) {
            if (const auto bank = std::ranges::find(event->banks, bankName, &db::midas::Bank::name);
                bank != event->banks.end()) {
                file += midasEvent(1, banksBody(0x11, bank32(bankName, 5, std::string(db::textOf(bank->data)))));
            }
        }
        return scratch().write("theirs.mid", file);
    }

    /// Only the first of its two fills has raw data.
    std::filesystem::path prescaledRun() {
        PlainRun run(scratch(), plainHeader());
        run.write(run.nextFill());
        db::EventContent second = run.nextFill();
        second.withRaw = false;
        run.write(second);
        return run.close();
    }
};

TEST_F(RawWaveforms, AreExportedAsCsv) {
    const std::vector<std::string> rows = table(writePlainRun(scratch(), plainHeader()), "raw");
    ASSERT_EQ(rows.size(), 1 + (2 * 3 * kPlainSamples));
    EXPECT_EQ(rows.front(), "fill,crate,channel,sample,value");
    EXPECT_EQ(rows.at(1 + kPlainSamples + kPlainPulseAt), "0,1,1,110,201");
    EXPECT_EQ(rows.back(), "1,1,2,127,20");
}

TEST_F(RawWaveforms, AreExportedToHdf5) {
    db::RunReader run(writePlainRun(scratch(), plainHeader({.isUnsigned = true, .bits = 16})));
    const auto out = scratch() / "run.h5";
    db::exportHdf5(run, out, db::Existing::Keep);
    EXPECT_THAT(numbers(out, "raw/channel"), ElementsAre(0, 1, 2, 0, 1, 2));
    EXPECT_EQ(numbers(out, "raw/value").at(kPlainSamples + kPlainPulseAt), 32768 + 201);
}

TEST_F(RawWaveforms, OfACrateAreExportedAsTheSameTable) {
    const auto file =
        take(request(2, {"crate.channels=2", "crate.samples=2000", "record.raw_prescale=1"})).files.at(0);
    const std::vector<std::string> rows = table(file, "raw");
    ASSERT_EQ(rows.size(), 1 + (2 * 2 * 2000));
    // An island's sample is a raw sample, with the island's number as a further column.
    const std::string ofIsland = table(file, "samples").at(1);
    ASSERT_THAT(ofIsland, testing::StartsWith("0,1,0,"));
    EXPECT_EQ(std::ranges::count(rows, "0,1," + ofIsland.substr(6)), 1);
}

TEST_F(RawWaveforms, OfAnotherProgramAreNumberedEvenWithoutResults) {
    const auto run =
        take(request(2, {"crate.channels=1", "crate.samples=200", "record.raw_prescale=1"})).files.at(0);
    EXPECT_THAT(table(rawBanksAlone(run, "CR01"), "raw").back(), testing::StartsWith("1,1,"));
}

TEST_F(RawWaveforms, OfAnotherProgramKeepTheInputsThatG2DoesNotUse) {
    const auto map = scratch().write("map.csv", "slot,channel,x,y\n12,4,1,1\n");
    const auto run =
        take(request(1, {"crate.channel_map=" + map.string(), "crate.samples=200", "record.raw_prescale=1"}))
            .files.at(0);
    EXPECT_THAT(table(rawBanksAlone(run, "CR01"), "raw").back(), testing::StartsWith("0,1,59,199,"));
}

TEST_F(RawWaveforms, OfAnotherProgramsFrontPanelReadoutAreRefused) {
    const auto run = take(request(2, {"crate.channels=1", "trigger.source=front_panel"})).files.at(0);
    const auto file = rawBanksAlone(run, "AR01");
    EXPECT_THAT([&] { table(file, "raw"); }, ThrowsMessage<InputError>(HasSubstr("front-panel readout")));
}

TEST_F(RawWaveforms, OfMoreChannelsThanTheHeaderListsAreNotExported) {
    db::RunHeader header = plainHeader();
    header.map.pop_back();
    const auto file = writePlainRun(scratch(), header);
    EXPECT_THAT([&] { table(file, "raw"); }, ThrowsMessage<InputError>(HasSubstr("header lists 2")));
}

TEST_F(RawWaveforms, OfAnotherTypeAreReportedByInspect) {
    const std::string banks = bank32("CI01", 17, raw(db::EventInfo{})) +
                              bank32("CV01", 9, raw(std::array<U32, 5>{1, 2, 0, 1, 0}) + raw(1.5F));
    EXPECT_THAT(inspected<db::MidasContent>(midasEvent(1, banksBody(0x11, banks))).firstFault,
                HasSubstr("bank CV01: its samples do not have 16 bits"));
}

TEST_F(RawWaveforms, AreCountedByInspect) {
    EXPECT_EQ(std::get<db::MidasContent>(db::inspect(prescaledRun()).content).rawEvents, 1);
}

TEST_F(RawWaveforms, GiveTheSameTablesWhenProcessedAgain) {
    for (const db::SampleScale& scale : {db::SampleScale{}, db::SampleScale{true, 16, 0.5, -3, "mV"}}) {
        const auto file = writePlainRun(scratch(), plainHeader(scale));
        const auto again = processed(file);
        EXPECT_EQ(table(file, "islands").size(), 3);
        for (const char* name : {"islands", "samples", "qsum", "pedestals", "fills"}) {
            EXPECT_EQ(table(again, name), table(file, name)) << name;
        }
    }
}

TEST_F(RawWaveforms, KeepAbsentChannelsAbsentWhenProcessedAgain) {
    PlainRun run(scratch(), plainHeader());
    run.keepOnlyChannel(2);
    run.write(run.nextFill());
    EXPECT_THAT(storedFills(processed(run.close())).at(0).absent(), ElementsAre(0, 1));
}

TEST_F(RawWaveforms, KeepWhatTheDigitizerSaidWhenProcessedAgain) {
    PlainRun run(scratch(), plainHeader());
    const std::vector<float> widths(std::size_t{3} * kPlainSamples, 1.75F);
    db::EventContent content = run.nextFill();
    content.stampNs = 12.5;
    content.widthsNs = widths;
    content.isClipped = true;
    run.write(content);
    db::RunReader again(processed(run.close()));
    const db::midas::Event event = again.next().value_or(db::midas::Event{});
    const db::BankReader banks(again.file(), event, 1);
    EXPECT_EQ(banks.stampNs(), 12.5);
    EXPECT_EQ(banks.widthsNs(), widths);
    EXPECT_NE(banks.channels().at(0).flags & calo::kSaturated, 0);
}

TEST_F(RawWaveforms, OfOneOfSeveralCratesAreProcessedAgain) {
    PlainRun run(scratch(), plainHeader());
    run.writeBuilt(run.nextFill());
    bench::RunRequest start = request(std::nullopt);
    start.replay = run.close();
    const auto recording = bench::openRecording(smallSettings({"crate.number=2"}), start);
    std::vector<std::byte> room(recording->info().largestEventBytes);
    const auto event = recording->next([&](std::size_t bytes) { return std::span(room).first(bytes); });
    EXPECT_EQ(event.value_or(bench::RawEvent{}).info.trigger, 7);
}

TEST_F(RawWaveforms, ARunThatLacksSomeIsNotProcessedAgain) {
    EXPECT_THAT(errorOfProcessing(prescaledRun()), HasSubstr("kept no raw data"));
}

TEST_F(RawWaveforms, TheFillsThatKeptThemCanBeProcessedAlone) {
    EXPECT_EQ(replay(prescaledRun(), {"record.replay=raw_fills"}).fills.written, 1);
}

TEST_F(RawWaveforms, ThatContradictTheHeaderAreRefused) {
    db::RunHeader header = plainHeader();
    header.samples = kPlainSamples - 8;
    EXPECT_THAT(errorOfProcessing(writePlainRun(scratch(), header)),
                AllOf(HasSubstr("the event at byte"), HasSubstr("other channels or samples")));
}

}  // namespace
}  // namespace beambench::test
