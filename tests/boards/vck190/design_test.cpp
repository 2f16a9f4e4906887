// The sources that Vitis would get, against our stand-ins for its headers.

#include <ap_axi_sdata.h>
#include <gmock/gmock.h>
#include <hls_stream.h>

#include <fstream>
#include <set>
#include <utility>

#include "boards/vck190/graph.hpp"
#include "drivers/vck190/self_test.hpp"

using AxiStream = hls::stream<ap_axiu<32, 0, 0, 0>>;
extern "C" void pointsIn(const unsigned* points, unsigned count, unsigned long long ids, AxiStream& out);
extern "C" void resultsOut(unsigned* replies, unsigned count, unsigned patience, AxiStream& in);

namespace beambench::test {
namespace {

using namespace vck190;

TEST(VitisDesign, TheGraphFillsTheArrayWithCascadesBetweenNeighbours) {
    const Pipelines<kGroups, kRows> graph;
    std::ostringstream link;
    link << std::ifstream(BEAMBENCH_SOURCE_DIR "/boards/vck190/link.cfg").rdbuf();
    std::set<std::pair<int, int>> tiles;
    for (const adf::Node& port : adf::nodes()) {
        if (!port.name.starts_with("points")) {
            continue;
        }
        const std::string group = port.name.substr(6);
        EXPECT_THAT(link.str(), testing::HasSubstr("sc=pointsIn_" + group + ".out:ai_engine_0." + port.name));
        for (const auto& [first, isCascade] : port.next.begin()->first->next) {
            const adf::Node* node = first;
            for (int stage = 1; stage <= 5; ++stage) {
                ASSERT_EQ(node->next.size(), 1);
                const auto [next, cascade] = *node->next.begin();
                const auto [column, row] = node->tile;
                EXPECT_EQ(node->name, "boards/vck190/kernels/stage" + std::to_string(stage) + ".cpp");
                EXPECT_EQ(cascade, stage < 5);
                EXPECT_TRUE(stage == 5 || next->tile == std::pair(column + (row % 2 == 0 ? 1 : -1), row));
                tiles.insert(node->tile);
                node = next;
            }
            EXPECT_THAT(link.str(), testing::HasSubstr("sc=ai_engine_0." + node->next.begin()->first->name +
                                                       ":resultsOut_" + group + ".in"));
        }
    }
    ASSERT_EQ(tiles.size(), 400);
    EXPECT_EQ(*tiles.begin(), std::pair(0, 0));
    EXPECT_EQ(*tiles.rbegin(), std::pair(49, 7));
}

TEST(VitisDesign, APointGoesThroughTheWholeDesignOnAmdsCalls) {
    const KnownPoint known = knownPoint(3);
    const Record record = recordOf(known.point, 0xFEDC1234);
    AxiStream stream;
    pointsIn(record.data(), 1, 5, stream);
    input_pktstream in;
    for (ap_axiu<32, 0, 0, 0> word; stream.read_nb(word);) {
        in.words.emplace_back(word.data, word.last);
    }
    EXPECT_EQ(static_cast<std::uint32_t>(in.words.at(0).first), headerOf(5));
    output_cascade<accfloat> written;
    meStage1(&in, &written);
    for (const auto middle : {meStage2, meStage3, meStage4}) {
        input_cascade<accfloat> read{std::exchange(written.beats, {})};
        middle(&read, &written);
    }
    input_cascade<accfloat> read{written.beats};
    output_pktstream out;
    meStage5(&read, &out);
    for (const auto& [word, last] : out.words) {
        stream.write({.data = static_cast<unsigned>(word), .last = last});
    }
    // The receiver is asked for one more reply than comes, and gives up.
    std::array<unsigned, 9> buffer{};
    resultsOut(buffer.data(), 2, 10, stream);
    std::vector<Reply> replies;
    appendReplies(buffer.data(), 2, replies);
    ASSERT_EQ(replies.size(), 1);
    EXPECT_TRUE(answers(replies[0], record));
    EXPECT_NEAR(std::bit_cast<float>(replies[0].value) / known.me2, 1, 2e-6);
}

TEST(VitisDesign, TheReceivingMoverLeavesFurtherPacketsInItsStream) {
    AxiStream stream;
    for (unsigned word = 0; word < 2 * kReplyWords; ++word) {
        stream.write({.data = word, .last = word % kReplyWords == kReplyWords - 1});
    }
    std::array<unsigned, 1 + kReplyWords> buffer{};
    resultsOut(buffer.data(), 1, 10, stream);
    EXPECT_THAT(buffer, testing::ElementsAre(1, 0, 1, 2, 3));
    resultsOut(buffer.data(), 1, 10, stream);
    EXPECT_THAT(buffer, testing::ElementsAre(1, 4, 5, 6, 7));
}

}  // namespace
}  // namespace beambench::test
