// Networks in the bench: files, the database, and a running run.

#include <gmock/gmock.h>

#include "bench/tagger/island_features.hpp"
#include "db/array_file.hpp"
#include "db/sqlite/models.hpp"
#include "db/utc.hpp"
#include "support/cli.hpp"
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
    Numbers numbersIn(const std::string& name) {
        const db::ArrayReader reader(scratch() / name);
        Numbers numbers(reader.size());
        reader.read(0, numbers);
        return numbers;
    }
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
