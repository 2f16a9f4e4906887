// Networks in the bench: files, the database, and a running run.

#include <gmock/gmock.h>

#include "bench/tagger/island_features.hpp"
#include "bench/workloads/inference/model_on_arrays.hpp"
#include "db/named_arrays.hpp"
#include "db/sqlite/models.hpp"
#include "db/utc.hpp"
#include "support/cli.hpp"
#include "support/mutation.hpp"
#include "support/networks.hpp"

namespace beambench::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

/// Gives every island that score.
std::string taggerOf(float score) {
    Net net({Net::kFree, bench::kIslandFeatures});
    const std::string zeros = net.constant({bench::kIslandFeatures, 1}, Numbers(bench::kIslandFeatures));
    return net.then("Gemm", {zeros, net.constant({1}, {score})}).bytes();
}

class Infer : public Cli {
protected:
    std::string array(const std::string& name, const std::vector<std::uint64_t>& shape, const Numbers& numbers) {
        db::ArrayWriter file(scratch() / name, db::Existing::Update, shape);
        file.write(numbers);
        file.commit();
        return scratch() / name;
    }
    Numbers numbersIn(const std::string& name) { return test::numbersIn(db::ArrayReader(scratch() / name)); }
    Outcome infer(const Net& net, const Arguments& inputs) {
        Arguments all{"infer", scratch().write("net.onnx", net.bytes()), "--out", scratch() / "y.npy", "--force"};
        for (const std::string& input : inputs) {
            all.insert(all.end(), {"--input", input});
        }
        return call(all);
    }
    std::int64_t store(const std::string& onnx, const std::string& from = "2020",
                       const std::optional<std::string>& until = {}) {
        db::Database database(scratch() / "bench.sqlite");
        return db::Models(database).add(
            {.role = "pileup", .tag = "default", .emulated = true, .validFrom = from, .validUntil = until}, onnx);
    }
    static std::vector<db::Scores<Numbers>> scoresIn(const std::filesystem::path& file) {
        std::vector<db::Scores<Numbers>> fills;
        db::RunReader run(file);
        while (const auto event = run.next()) {
            const db::BankReader banks(run.file(), *event, 1);
            if (const auto scores = banks.pileup()) {
                EXPECT_EQ(scores->ofIslands.size(), banks.islands().size());
                fills.push_back(*scores);
            }
        }
        return fills;
    }
};

TEST_F(Infer, TakesAModelWithSeveralPorts) {
    Net net({4, 2});
    net.then("Add", {net.addInput({4, 1})}).output().then("Relu");
    const Outcome outcome =
        infer(net, {array("a.npy", {3, 2}, {1, 2, 3, 4, 5, 6}), array("b.npy", {3}, {0, -4, 1})});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.json["rows"], 3);
    EXPECT_THAT(numbersIn("y.npy"), ElementsAre(1, 2, -1, 0, 6, 7));
    EXPECT_THAT(numbersIn("y.2.npy"), ElementsAre(1, 2, 0, 0, 6, 7));
    EXPECT_THAT(db::ArrayReader(scratch() / "y.npy").shape(), ElementsAre(3, 2));
}

/// The difference of the inputs x1, which has two numbers, and x2, which has one.
Net difference() {
    Net net({Net::kFree, 2});
    return net.then("Sub", {net.addInput({Net::kFree, 1})});
}

TEST_F(Infer, FindsItsInputsAmongTheColumnsOfATable) {
    for (const char* table :
         {"x1_0,x1_1,x2\n3,4.5,1\n5,6,2\n", "\xEF\xBB\xBFX2;label;x1[2];x1[1]\r\n1;muon;4,5;3\r\n\r\n2;pion;6;5",
          "# made by hand\n# x1.0 x1.1 x2\n3e0  4.5 1\n5 6 2\n", ",x2,\"x1_0\",x1_1\n0,1,3,4.5\n1,2,5,6\n"}) {
        EXPECT_EQ(errorOf(infer(difference(), {scratch().write("x.csv", table)})), "") << table;
        EXPECT_THAT(numbersIn("y.npy"), ElementsAre(2, 3.5, 3, 4)) << table;
    }
}

TEST_F(Infer, GivesASingleInputAllTheColumns) {
    for (const char* table : {"3,4\n5,6\n", "x1,y\n3,4\n5,6\n", "pt\teta\n3\t4\n5\t6\n", ",0,1\n0,3,4\n1,5,6\n"}) {
        EXPECT_EQ(errorOf(infer(Net({Net::kFree, 2}).then("Neg"), {scratch().write("x.csv", table)})), "")
            << table;
        EXPECT_THAT(numbersIn("y.npy"), ElementsAre(-3, -4, -5, -6)) << table;
    }
}

TEST_F(Infer, TakesTheInputsThatATableLacksFromArrays) {
    EXPECT_EQ(infer(difference(), {array("a.npy", {1, 2}, {3, 4}), scratch().write("x.csv", "x2\n1\n")}).status,
              0);
    EXPECT_THAT(numbersIn("y.npy"), ElementsAre(2, 3));
}

TEST_F(Infer, SaysWhatIsWrongWithATable) {
    for (const auto& [table, cause] : {std::pair{"x1_0,x1_1\n3,4\n", "has none for [x2]"},
                                       {"x1_0,x1_2,x2\n3,4,1\n", "no column for number 1 of 'x1'"},
                                       {"x1_0,x1_1,x2\n3,4,1\n3,4\n", "x.csv:3: the row has 2 cells"},
                                       {"x1_0,x1_1,x2\n3,four,1\n", "x.csv:2: cell 2 is 'four'"},
                                       {"a,b,c\n3,4,1\n", "none of its columns is named after"},
                                       {"0,1,2\n3,4,1\n", "the names that pandas gives"}}) {
        EXPECT_THAT(errorOf(infer(difference(), {scratch().write("x.csv", table)})), HasSubstr(cause));
    }
}

TEST_F(Infer, AMutatedTableOrArchiveIsRefusedOrRead) {
    const std::array<std::string, 2> valid{"# x\nx_0;x_1;y\n3;4,5;\n5;6;2\n",
                                           contentOf(inSource("tests/samples/events/two_arrays.npz"))};
    EXPECT_TRUE(rc::check([&](bool isArchive) {
        const std::array file{
            std::filesystem::path(scratch().write("rows", mutated(valid.at(isArchive ? 1 : 0))))};
        try {
            for (const auto& own : db::readArrays(file, std::vector<std::string>{"x", "y"})) {
                RC_ASSERT((own ? test::numbersIn(*own).size() - own->size() : 0) == 0U);
            }
        } catch (const InputError& error) {
            RC_ASSERT(std::string_view(error.what()).starts_with(file[0].string()));
        }
    }));
}

// The expected results are ONNX Runtime's.
TEST_F(Infer, EachInputHasItsOwnFreeAxes) {
    const std::string stem = inSource("tests/samples/events/two_free_axes");
    ASSERT_EQ(call({"infer", stem + ".onnx", "--input", stem + ".input.npy", "--input", stem + ".input2.npy",
                    "--out", scratch() / "y.npy"})
                  .status,
              0);
    EXPECT_LT(bench::errorOfScale(numbersIn("y.npy"), test::numbersIn(db::ArrayReader(stem + ".expected.npy"))),
              2e-5);
}

TEST_F(Infer, AModelThatMixesItsRowsGetsTheArrayWhole) {
    Net net({Net::kFree, 2});
    const Outcome outcome =
        infer(net.then("ReduceSum", {net.integers({0})}), {array("a.npy", {3, 2}, {1, 2, 3, 4, 5, 6})});
    EXPECT_EQ(outcome.json["rows"], 1);
    EXPECT_THAT(numbersIn("y.npy"), ElementsAre(9, 12));
    EXPECT_THAT(db::ArrayReader(scratch() / "y.npy").shape(), ElementsAre(1, 2));
}

TEST_F(Infer, ManyRowsGiveOnAllCoresWhatTheyGiveOnOne) {
    const Net net = chainOf({30, 200, 200, 3});
    const Numbers rows = noise(std::size_t{30} * 5001);
    bench::ModelOnArrays model(scratch().write("net.onnx", net.bytes()), inference::Precision::F32, Backend::Cpu);
    const db::ArrayReader reader(array("a.npy", {5001, 30}, rows));
    Numbers results(3 * model.prepare(std::array<const db::NumberArray*, 1>{&reader}));
    model.run(5001, std::array<const void*, 1>{rows.data()}, std::array<void*, 1>{results.data()}, false);
    EXPECT_TRUE(results == evaluate(net.model(), {rows}, Backend::Cpu));
}

TEST_F(Infer, InspectDescribesAModel) {
    const Outcome outcome = call({"inspect", scratch().write("net.onnx", chainOf({3, 4, 2}).bytes())});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.json["format"], "onnx");
    EXPECT_EQ(outcome.json["weights"], 26);
    EXPECT_EQ(outcome.json["inputs"][0]["shape"], "[rows, 3]");
    EXPECT_EQ(outcome.json["operators"][0],
              nlohmann::json({{"operator", "Gemm"}, {"nodes", 2}, {"supported", true}}));
}

TEST_F(Infer, InspectDoesNotRejectAModelForSizesThatItGuessed) {
    Net net({Net::kFree, Net::kFree});
    const Outcome outcome = call({"inspect", scratch().write("net.onnx", net.dense(5, 2).bytes())});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_TRUE(outcome.json["runs"].is_null());
    EXPECT_THAT(outcome.json.value("problem", ""), HasSubstr("others may run"));
}

TEST_F(Infer, InspectNamesAllThatIsUnsupported) {
    Net net = chainOf({3, 4}).then("Det").then("Unique");
    net.graph().mutable_input(0)->mutable_type()->mutable_tensor_type()->set_elem_type(onnx::TensorProto::STRING);
    const Outcome outcome = call({"inspect", scratch().write("net.onnx", net.bytes())});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.json["unsupported"], nlohmann::json({"Det", "Unique"}));
    EXPECT_THAT(outcome.json.dump(), HasSubstr("the type STRING is not supported"));
}

TEST_F(Infer, AScenarioFailsIfAModelMissesItsExpectedResults) {
    scratch().write("net.onnx", difference().bytes());
    const std::string scenario =
        scratch().write("own.toml",
                        "version = 1\nworkload = 'model'\nmodel = 'net.onnx'\ninput = 'rows.csv'\n"
                        "expected = 'rows.csv'\n[expect]\nerror = { max = 1e-5 }\n");
    for (const auto& [last, status] : {std::pair{"3", 0}, {"3.001", 1}, {"nan", 1}}) {
        scratch().write("rows.csv", fmt::format("x1_0,x1_1,x2,t1_0,t1_1\n3,4,1,2,{}\n", last));
        EXPECT_EQ(call({"regress", scenario}).status, status) << last;
    }
}

TEST_F(Infer, StreamsAFileOfManyBlocks) {
    const Numbers many = noise(5'000'000);
    EXPECT_EQ(infer(Net({Net::kFree, 5}).then("Identity"), {array("a.npy", {1'000'000, 5}, many)}).status, 0);
    EXPECT_TRUE(numbersIn("y.npy") == many);
}

TEST_F(Infer, TakesAFileWithoutRows) {
    EXPECT_EQ(infer(chainOf({5, 2}), {array("a.npy", {0, 5}, {})}).json["rows"], 0);
}

TEST_F(Infer, RefusesAWrongShape) {
    const Outcome wrong = infer(chainOf({3, 2}), {array("a.npy", {3, 2}, Numbers(6))});
    EXPECT_EQ(wrong.status, 2);
    EXPECT_THAT(wrong.json.dump(), HasSubstr("a.npy: has the shape (3, 2)"));
    EXPECT_FALSE(std::filesystem::exists(scratch() / "y.npy"));
}

TEST_F(Infer, NeverOverwritesItsInput) {
    EXPECT_EQ(infer(chainOf({2, 2}), {array("y.npy", {3, 2}, Numbers(6))}).status, 2);
}

TEST_F(Infer, CountsResultsThatAreNotFinite) {
    const Outcome invalid = infer(chainOf({2, 2}), {array("a.npy", {3, 2}, {0, 0, NAN, 0, 0, 0})});
    EXPECT_EQ(invalid.status, 1);
    EXPECT_EQ(invalid.json["invalid"], 1);
}

TEST_F(Infer, ReadsFortranOrderInBigEndianDoubles) {
    std::string header = "{'descr': '>f8', 'fortran_order': True, 'shape': (2, 3), }";
    header.resize(117, ' ');
    std::string file = std::string("\x93NUMPY\x01") + '\0' + raw<std::uint16_t>(118) + header + '\n';
    for (const double value : {1, 4, 2, 5, 3, 6}) {
        const std::string bytes = raw(value);
        file.append(bytes.rbegin(), bytes.rend());
    }
    scratch().write("a.npy", file);
    EXPECT_THAT(numbersIn("a.npy"), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_F(Infer, TakesWeightsFromBesideTheModelButNotFromElsewhere) {
    scratch().write("net.data", raw(0.0F) + raw(2.0F) + raw(3.0F));
    for (const auto& [location, status] : {std::pair{"net.data", 0}, {"../net.data", 2}}) {
        Net net({Net::kFree, 2});
        net.then("Mul", {net.constant({2}, {})});
        onnx::TensorProto& tensor = *net.graph().mutable_initializer(0);
        tensor.set_data_location(onnx::TensorProto::EXTERNAL);
        for (const auto& [key, value] : {std::pair{"location", location}, {"offset", "4"}}) {
            auto& entry = *tensor.add_external_data();
            entry.set_key(key);
            entry.set_value(value);
        }
        EXPECT_EQ(infer(net, {array("a.npy", {2}, {1, 1})}).status, status);
        EXPECT_THAT(numbersIn("y.npy"), ElementsAre(2, 3));
    }
}

TEST_F(Infer, AStoredModelIsListed) {
    const std::string file = scratch().write("it's.onnx", taggerOf(1));
    EXPECT_EQ(call({"model", "add", file, "--comment", "'; --", "--valid-from", "2026-01-01"}).json["model"], 1);
    const nlohmann::json models = call({"model", "list"}).json["models"];
    ASSERT_EQ(models.size(), 1);
    EXPECT_EQ(models[0]["comment"], "'; --");
}

TEST_F(Infer, AModelThatIsNeverValidIsNotStored) {
    const std::string file = scratch().write("a.onnx", taggerOf(1));
    EXPECT_EQ(call({"model", "add", file, "--valid-from", "2026-01-02", "--valid-until", "2026-01-01"}).status, 2);
    EXPECT_TRUE(call({"model", "list"}).json.at("models").empty());
}

TEST_F(Infer, AModelOfAnotherShapeIsNotStored) {
    EXPECT_THAT(call({"model", "add", scratch().write("other.onnx", chainOf({5, 1}).bytes())}).json.dump(),
                HasSubstr("must take 102"));
    EXPECT_TRUE(call({"model", "list"}).json.at("models").empty());
}

TEST_F(Infer, AStoredModelIsExportedUnchanged) {
    ASSERT_EQ(call({"model", "add", scratch().write("a.onnx", taggerOf(1))}).status, 0);
    EXPECT_EQ(call({"model", "export", "1", "--out", scratch() / "back.onnx"}).status, 0);
    EXPECT_EQ(contentOf(scratch() / "back.onnx"), taggerOf(1));
}

TEST_F(Infer, ExportRefusesAnUnknownModel) {
    EXPECT_EQ(call({"model", "export", "2", "--out", scratch() / "none.onnx"}).status, 2);
}

TEST_F(Infer, ARunSwitchesOnlyToAModelThatWorks) {
    const auto bench = bench::makeLocalBench(bench::LiveFills::Off);
    const auto now = [&] { return bench->snapshot().run.value_or(bench::RunStatus{}); };
    ASSERT_TRUE(bench->send(request(std::nullopt, {"infer.poll_seconds=0.02"})));
    ASSERT_TRUE(eventually([&] { return now().count("islands_scored") > 0; }));
    store(taggerOf(0.75));
    ASSERT_TRUE(eventually([&] { return now().tagger.models.size() == 2; }));
    store("no model at all");
    ASSERT_TRUE(
        eventually([&] { return testing::Value(now().alarms, testing::Contains(testing::StartsWith("model"))); }));
    EXPECT_THAT(now().tagger.problem, HasSubstr("model 2"));
    EXPECT_THAT(now().tagger.model, HasSubstr("model 1"));
    store(taggerOf(0.25));
    ASSERT_TRUE(eventually([&] { return now().tagger.models.size() == 3; }));
    bench->send(bench::StopRun{});
    awaitEnd(*bench);

    const bench::RunStatus end = now();
    EXPECT_THAT(end.tagger.models, ElementsAre(0, 1, 3));
    EXPECT_EQ(end.tagger.problem, "");
    EXPECT_EQ(end.fills.lost, 0);
    const auto fills = scoresIn(end.files.front());
    ASSERT_EQ(fills.size(), end.fills.triggered);
    EXPECT_TRUE(std::ranges::is_sorted(fills, {}, &db::Scores<Numbers>::model));
    const auto first = std::ranges::find(fills, 1, &db::Scores<Numbers>::model);
    EXPECT_THAT(first->ofIslands, Each(0.75));
    EXPECT_THAT(fills.back().ofIslands, Each(0.25));
    EXPECT_EQ(db::Database(scratch() / "bench.sqlite")
                  .connection()
                  .queryInteger("SELECT first_fill FROM run_models WHERE model_id = 1"),
              first - fills.begin());
}

TEST_F(Infer, AReplayUsesTheModelOfItsOwnTime) {
    const bench::RunStatus taken = take(request(3, {"record.raw_prescale=1"}));
    const std::string later = db::utcNow();
    store(taggerOf(0.25), "2020", later);
    store(taggerOf(0.75), later);
    EXPECT_THAT(replay(taken.files.front()).tagger.models, ElementsAre(1));
    EXPECT_THAT(take(request(1)).tagger.models, ElementsAre(2));
}

TEST_F(Infer, ARunStoresTheScoreOfEveryIsland) {
    store(taggerOf(0.75));
    const bench::RunStatus next = take(request(2));
    EXPECT_EQ(next.count("islands_tagged"), next.count("islands"));
    EXPECT_EQ(table(next.files.front(), "pileup").size(), next.count("islands") + 1);
}

TEST_F(Infer, TheTaggerCanBeSwitchedOff) {
    EXPECT_EQ(take(request(2, {"infer.tagger=off"})).count("islands_scored"), 0);
}

TEST_F(Infer, TheBuiltInModelIsNotUsedOnOtherPeoplesData) {
    const std::filesystem::path file = simulate("fills.npy", 1);
    EXPECT_TRUE(replay(file).tagger.models.empty());
    EXPECT_THAT(replay(file, {"infer.tagger=builtin"}).tagger.models, ElementsAre(0));
}

TEST_F(Infer, TheTpcNetworkBeatsCentresOfGravity) {
    const nlohmann::json outputs = call({"study", "tpc", "--clusters", "3000"}).json["outputs"];
    ASSERT_EQ(outputs.size(), 7);
    for (const nlohmann::json& output : outputs) {
        EXPECT_LT(output["network_rms"], output["centroid_rms"]) << output;
    }
}

TEST_F(Infer, TheTpcStudyWritesItsSampleForTraining) {
    ASSERT_EQ(call({"study", "tpc", "--clusters", "10", "--out", scratch() / "sample"}).status, 0);
    EXPECT_THAT(db::ArrayReader(scratch() / "sample/features.npy").shape(), ElementsAre(10, 246));
}

TEST_F(Infer, SpeedGivesACheckedRateBesideThePeers) {
    const Outcome outcome =
        call({"speed", "infer", "--rows", "600", "--seconds", "0.01", "--peer", "sh -c 'test -s $0 && echo $1'"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.json["results_match"], true);
    EXPECT_EQ(outcome.json["peer_items_per_s"], 1);
    EXPECT_TRUE(outcome.json.contains("baseline_items_per_s"));
}

}  // namespace
}  // namespace beambench::test
