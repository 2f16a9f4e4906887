// Whatever is done to a file's bytes, a reader gives a result or an InputError that names the file.

#include "beambench/errors.hpp"
#include "bench/analysis/run_histograms.hpp"
#include "bench/procedures/procedure.hpp"
#include "bench/regress/scenario.hpp"
#include "bench/workloads/amplitude/evaluate_file.hpp"
#include "db/calibration_file.hpp"
#include "db/channel_map_file.hpp"
#include "db/histogram_file.hpp"
#include "db/io/bytes.hpp"
#include "db/template_file.hpp"
#include "plain_run.hpp"
#include "support/calo_fixture.hpp"
#include "support/compression.hpp"
#include "support/lhe.hpp"
#include "support/mutation.hpp"
#include "support/read_anything.hpp"
#include "support/runs.hpp"

namespace beambench::test {
namespace {

class ReaderProperty : public RunTest {
protected:
    void check(const std::string& valid, const std::function<void(const std::filesystem::path&)>& read) {
        read(scratch().write("mutant", valid));
        EXPECT_TRUE(rc::check([&] {
            const auto file = scratch().write("mutant", mutated(valid));
            try {
                read(file);
            } catch (const InputError& error) {
                RC_ASSERT(std::string_view(error.what()).starts_with(file.string()));
            }
        }));
    }

    std::string tinyRun(const std::vector<std::string>& more) {
        std::vector<std::string> settings{"crate.channels=2",          "crate.samples=104",
                                          "calo.threshold=3",          "calo.pedestal_samples=20",
                                          "beam.injection_sample=40",  "beam.lifetime_us=0.02",
                                          "beam.positrons_per_fill=3", "trigger.laser_every=0"};
        settings.insert(settings.end(), more.begin(), more.end());
        return contentOf(take(request(2, settings)).files.at(0));
    }
};

TEST_F(ReaderProperty, FilesOfCollisions) {
    for (const std::string& valid : {mixedLhe(), contentOf(inSource("tests/samples/madgraph/gg_tt.csv"))}) {
        check(valid, [](const std::filesystem::path& file) {
            std::uint64_t taken = 0;
            const bench::FileEvaluation outcome = bench::evaluateFile(
                file, {}, Backend::Cpu, [&](std::uint64_t /*event*/, double /*me2*/) { ++taken; });
            EXPECT_EQ(taken, outcome.evaluated + outcome.tally.invalid);
        });
    }
}

TEST_F(ReaderProperty, ARunsPeaksInHistograms) {
    const auto spectra = [](const bench::Settings& /*ofRun*/, const bench::DataChannels& channels) {
        return bench::Filler(usualSpectra(channels), channels);
    };
    for (const char* stored : {"peaks.measure=on", "peaks.measure=off"}) {
        const std::string valid = tinyRun({"record.compression=none", "record.raw_prescale=0", stored});
        // The header comes first, and takes most of the mutations, so the events get their own.
        const std::size_t events = valid.find("CI01");
        EXPECT_TRUE(rc::check([&] {
            const std::string bytes =
                below(4) == 0
                    ? mutated(valid)
                    : valid.substr(0, events) + mutated(valid.substr(events, 1500)) + valid.substr(events + 1500);
            try {
                const bench::CountedRuns counted = countRuns({{scratch().write("mutant", bytes)}}, spectra,
                                                             bench::Settings(), scratch() / "none");
                RC_ASSERT(!counted.histograms.empty());
            } catch (const InputError& error) {
                RC_ASSERT(!std::string_view(error.what()).empty());
            }
        }));
    }
}

TEST_F(ReaderProperty, AWholeRunFile) {
    check(tinyRun({"record.compression=none"}), readAnything);
}

TEST_F(ReaderProperty, MidasBanks) {
    for (const char* form : {"calo.islands=whole", "calo.islands=per_crystal", "calo.islands=truncated"}) {
        const std::string run = tinyRun({"record.compression=none", form});
        const std::size_t first = run.find("CI01") - 24;
        check(run.substr(first, run.rfind("{\"Runinfo") - 16 - first), readAnything);
    }
}

TEST_F(ReaderProperty, ChannelDescriptions) {
    const std::string dump = db::toJson(describedHeader(), 0, std::nullopt);
    const std::size_t at = dump.find("channel_descriptions");
    EXPECT_TRUE(rc::check([&] {
        try {
            const auto stored = db::parseRunHeader(dump.substr(0, at) + mutated(dump.substr(at)), "mutant");
            RC_ASSERT(stored.value_or(db::StoredHeader{}).header.channels.size() == 3U);
        } catch (const InputError& error) {
            RC_ASSERT(std::string_view(error.what()).starts_with("mutant"));
        }
    }));
}

TEST_F(ReaderProperty, RawWaveformsBank) {
    PlainRun run(scratch(), plainHeader());
    db::EventContent content = run.nextFill();
    content.result = nullptr;
    check(midasEvent(1, std::string(db::textOf(run.bodyOf(content)))), readAnything);
}

TEST_F(ReaderProperty, DamageToAMidasHeaderCostsNoOtherEvent) {
    const auto event = [](const char* name) {
        return midasEvent(1, banksBody(0x11, bank32(name, 1, "some bytes")));
    };
    EXPECT_TRUE(rc::check([&] {
        const std::string damaged = mutated(event("LOST").substr(0, 16)) + event("LOST").substr(16);
        const auto file = scratch().write("mutant", event("KEPT") + damaged + event("KEPT") + event("KEPT"));
        RC_ASSERT(std::get<db::MidasContent>(db::inspect(file).content).banksByName.at("KEPT") == 3U);
    }));
}

TEST_F(ReaderProperty, Lz4) {
    check(tinyRun({}), readAnything);
}

TEST_F(ReaderProperty, Npy) {
    check(contentOf(simulate("a.npy", 2, {"crate.samples=8"})), readAnything);
}

TEST_F(ReaderProperty, LinkCapture) {
    check(contentOf(simulate("a.amc13", 2, {"crate.samples=8"})), readAnything);
}

TEST_F(ReaderProperty, OtherDigitizersFiles) {
    const Waveform samples = pulseOn(900, 70, 9, 1, 20);
    const auto thrice = [](const std::string& record) { return record + record + record; };
    for (const std::string& valid :
         {thrice(waveDumpRecord(samples)), thrice(waveDumpText(samples)),
          thrice(waveDump2Record({samples, pulseOn(0.1, 0.7, 3, 0.01, 20)})),
          thrice(waveDump2Text(samples, samples)),
          raw(U16{0xCAED}) + compassHit(0, 1, samples) + compassHit(1, 0, {1, 2}),
          drs4File(pulseOn(9, 9, 9, 1, 1024), 2), npyFile(">f4", "(2, 2, 5)", rawAs<float>(samples, true), true),
          asBzip2(thrice(waveDumpRecord(samples))),
          "Time (ns);CH1 (mV)\n" + thrice("0;1,5\n2;1\n4;7\n6;1\n8;1\n10;2\n12;1\n14;1\n"),
          "BOARD;CHANNEL;TIMETAG;SAMPLES\n" + thrice("0;1;1000;10;11;12\n")}) {
        check(valid, readAnything);
    }
}

TEST_F(ReaderProperty, SamplesWithoutHeaders) {
    check(rawAs<U16>(pulseOn(900, 70, 9, 1, 40)),
          [](const auto& file) { std::ignore = db::FillReader({.source = {file, 20}}); });
}

TEST_F(ReaderProperty, CompressedBanks) {
    const std::string bank = bank32("CS01", 6, rawAs<U32>({2, 5, 6}));
    check(midasEvent(
              1, banksBody(0x11, compressedBank("FZ01", banksBody(0x11, bank)) + compressedBank("cS01", bank))),
          readAnything);
}

TEST_F(ReaderProperty, G2sHistogramInAnotherSet) {
    check(midasEvent(1, banksBody(0x11, bank32("TQ01", 6, rawAs<U32>({6, 11, 18, 2, 2, 2, 2, 1, 2, 3, 4, 5, 6})))),
          readAnything);
}

TEST_F(ReaderProperty, ChannelMap) {
    check("slot,channel,x,y,sensor\n1,0,1,1,\"a\n\"\"b\"\n\"1\",1,2,1\n",
          [](const auto& file) { std::ignore = db::readChannelMap(file); });
}

TEST_F(ReaderProperty, Histogram) {
    check("t_us;counts\n0,5;10\n1,5;1e3\n2,5;7\n",
          [](const auto& file) { std::ignore = db::readHistogram(file); });
}

TEST_F(ReaderProperty, G2Template) {
    check(g2TemplateFile(), [](const auto& file) { std::ignore = db::readTemplateFile(file); });
}

TEST_F(ReaderProperty, Calibrations) {
    check(
        "kind,part,value,valid_from,shape\ngain,a,1.5,2020-01-02T03:04,\ntemplate,a,2,,"
        R"("{""step"":1,""tolerance"":0,""values"":[0,1,0]}")",
        [](const auto& file) { std::ignore = db::readCalibrations(file, {}); });
}

TEST_F(ReaderProperty, Procedure) {
    check(contentOf(inSource("resources/procedures/gain_bias.toml")),
          [](const auto& file) { std::ignore = bench::loadProcedure(file, {}); });
}

TEST_F(ReaderProperty, Scenario) {
    check(contentOf(inSource("resources/scenarios/calo_damage.toml")),
          [](const auto& file) { std::ignore = bench::loadScenario(file, {}); });
}

TEST(InstrumentProperty, AnyLineLeavesTheSupplyWithinItsRange) {
    emulator::SupplyModel supply({}, 65);
    emulator::SupplyModel scripted({.commands = emulator::SupplyCommands::Tsp}, 65);
    EXPECT_TRUE(rc::check([&] {
        supply.handle(mutated(":SOURce1:VOLT:LEV 125.5;PROT PROT40;:SENS:FUNC 'CURR';:READ?"));
        scripted.handle(mutated("smu.source.level = 125.5 print(smu.source.level)"));
        RC_ASSERT(std::abs(supply.output().volts - 105) <= 105);
        RC_ASSERT(std::abs(scripted.output().volts - 105) <= 105);
    }));
}

TEST(InstrumentProperty, AnyLineLeavesTheEmulatedPulserUsable) {
    emulator::Conditions conditions;
    EXPECT_TRUE(rc::check([&] {
        conditions.apply(mutated("pulser 1.5 100 1000"));
        RC_ASSERT(conditions.pulserPeriodNs >= 1);
        RC_ASSERT(std::isfinite(conditions.pulserVolts));
    }));
}

TEST_F(ReaderProperty, Settings) {
    const std::string text =
        "version = 1\n[calo]\nthresholds = [1, 2.5]\npolarity = \"negative\"\n[crate]\nsamples = 800\n";
    check(text, [](const auto& file) { std::ignore = bench::loadSettings(file, {}); });
}

}  // namespace
}  // namespace beambench::test
