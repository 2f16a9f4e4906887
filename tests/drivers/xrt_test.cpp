// The module that drives a board, on the real XRT, with the emulator in the place of the hardware.

#include <gmock/gmock.h>
#include <xclbin.h>

#include "beambench/errors.hpp"
#include "drivers/vck190/board.hpp"
#include "drivers/vck190/self_test.hpp"
#include "drivers/xrt/board_behind_xrt.hpp"
#include "support/files.hpp"

namespace beambench::test {
namespace {

using namespace vck190;
using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Argument {
    const char* type;
    int qualifier;  ///< 0 for a number, 1 for memory, 4 for a stream
    int bytes;
};

/// Only the description of a design: its memory, and each mover's instances and arguments.
std::string mockXclbin(unsigned groups) {
    const std::array<std::pair<std::string, std::vector<Argument>>, 2> kernels{
        {{"pointsIn", {{"void*", 1, 8}, {"unsigned int", 0, 4}, {"unsigned long long", 0, 8}, {"stream", 4, 4}}},
         {"resultsOut", {{"void*", 1, 8}, {"unsigned int", 0, 4}, {"unsigned int", 0, 4}, {"stream", 4, 4}}}}};
    std::ostringstream xml;
    std::string units = raw(std::int64_t{2} * groups);
    std::string connections = raw(2 * groups);
    std::int32_t index = 0;
    xml << R"(<?xml version="1.0"?><project name="ggttg"><platform><device><core target="bitstream">)";
    for (const auto& [name, arguments] : kernels) {
        xml << R"(<kernel name=")" << name << R"(" hwControlProtocol="ap_ctrl_hs">)"
            << R"(<port name="S_AXI_CONTROL" mode="slave" range="0x100" dataWidth="32"/>)";
        for (std::size_t id = 0; id < arguments.size(); ++id) {
            xml << R"(<arg name="a)" << id << R"(" id=")" << id << R"(" port="S_AXI_CONTROL" addressQualifier=")"
                << arguments[id].qualifier << R"(" size=")" << arguments[id].bytes << R"(" hostSize=")"
                << arguments[id].bytes << R"(" hostOffset="0" offset=")" << registerOffsetOf(id) << R"(" type=")"
                << arguments[id].type << R"("/>)";
        }
        for (unsigned group = 0; group < groups; ++group, ++index) {
            ip_data unit{};
            unit.m_type = IP_KERNEL;
            unit.m_base_address = 0x10000ULL * static_cast<unsigned>(index + 1);
            const std::string instance = name + '_' + std::to_string(group);
            std::ranges::copy(std::string(name).append(":").append(instance),
                              static_cast<std::uint8_t*>(unit.m_name));
            units += raw(unit);
            connections += raw(connection{0, index, 0});
            xml << R"(<instance name=")" << instance << R"("><addrRemap base=")" << unit.m_base_address
                << R"(" range="0x10000" port="S_AXI_CONTROL"/></instance>)";
        }
        xml << "</kernel>";
    }
    xml << "</core></device></platform></project>";
    mem_topology memory{};
    memory.m_count = 1;
    memory.m_mem_data[0].m_type = MEM_DDR4;
    memory.m_mem_data[0].m_used = 1;
    memory.m_mem_data[0].m_size = 1U << 20;

    const std::array<std::pair<axlf_section_kind, std::string>, 4> sections{{{MEM_TOPOLOGY, raw(memory)},
                                                                             {IP_LAYOUT, units},
                                                                             {CONNECTIVITY, connections},
                                                                             {EMBEDDED_METADATA, xml.str()}}};
    const std::size_t start = offsetof(axlf, m_sections) + (sections.size() * sizeof(axlf_section_header));
    std::string table;
    std::string body;
    for (const auto& [kind, content] : sections) {
        body.resize((body.size() + 7) / 8 * 8);
        table += raw(axlf_section_header{kind, "", start + body.size(), content.size()});
        body += content;
    }
    axlf top{"xclbin2", -1};
    top.m_header.m_length = start + body.size();
    top.m_header.m_numSections = sections.size();
    top.m_header.uuid[0] = static_cast<unsigned char>(groups);
    return raw(top).substr(0, offsetof(axlf, m_sections)) + table + body;
}

class XrtBoard : public testing::Test {
protected:
    void SetUp() override {
        setenv("XCL_EMULATION_MODE", "noop", 1);  // NOLINT(concurrency-mt-unsafe)
        std::ostringstream ids;
        for (unsigned i = 0; i < kPipelines; ++i) {
            ids << "#define points" << i / kRows << '_' << i % kRows << ' '
                << idOfRow(packetIdsOf(i / kRows), i % kRows) << '\n';
        }
        scratch_.write("packet_ids_c.h", ids.str());
    }

    std::unique_ptr<Device> open(const std::string& xclbin = mockXclbin(kGroups)) {
        return openBoard(scratch_.write("ggttg.xclbin", xclbin), 5s);
    }

private:
    Scratch scratch_;
};

ArraySetup withFault(std::string_view fault) {
    return {.faults = {Fault::parse(fault)}};
}

/// Evaluates known points, checks the results, and returns the driver's warnings.
std::string checkResults(Device& device, std::size_t count) {
    std::vector<Point> points(count);
    for (std::size_t number = 0; number < count; ++number) {
        points[number] = knownPoint(number).point;
    }
    std::string warnings;
    const std::vector<float> results =
        Driver(device, [&](const std::string& text) { warnings += text; }).evaluate(points);
    for (std::size_t number = 0; number < count; ++number) {
        EXPECT_NEAR(results.at(number) / knownPoint(number).me2, 1, 5e-6) << number;
    }
    return warnings;
}

// XRT reads its mode once, so ctest runs each of these in a process of its own.
TEST(Xrt, WithoutABoardGivesTheRemedy) {
    try {
        GTEST_SKIP() << "XRT finds " + findBoard();
    } catch (const BackendUnavailable& absent) {
        EXPECT_THAT(absent.what(), testing::AllOf(HasSubstr("finds no board"), HasSubstr("aie.device=emulator")));
    }
}

TEST_F(XrtBoard, PassesTheSelfTest) {
    const BoardBehindXrt board({});
    EXPECT_LT(selfTest(*open()), 2e-6);
}

TEST_F(XrtBoard, IsLabelledAsEmulated) {
    const BoardBehindXrt board({});
    EXPECT_TRUE(open()->identity().emulated);
}

TEST_F(XrtBoard, GivesRightResultsForBatchesOfChangingSize) {
    const BoardBehindXrt board(withFault("reorder"));
    const std::unique_ptr<Device> device = open();
    for (const std::size_t count : {1U, 999U, 81U}) {
        EXPECT_EQ(checkResults(*device, count), "");
    }
}

TEST_F(XrtBoard, GetsOverALateResult) {
    const BoardBehindXrt board(withFault("late_result@7"));
    const std::unique_ptr<Device> device = open();
    EXPECT_THAT(checkResults(*device, 80), HasSubstr("1 got no reply"));
    EXPECT_EQ(checkResults(*device, 80), "");
}

TEST_F(XrtBoard, DrainsWhatAnEarlierProgramLeftInTheStreams) {
    const BoardBehindXrt board(withFault("late_result@0"));
    EXPECT_THAT(open()->launch(std::vector<Record>(1)).replies, testing::IsEmpty());
    EXPECT_EQ(checkResults(*open(), 80), "");
}

TEST_F(XrtBoard, UsesASenderAgainOnceItHasEnded) {
    const BoardBehindXrt board(withFault("hung_tile@12:3"));
    const std::unique_ptr<Device> device = open();
    EXPECT_THAT(checkResults(*device, 400), HasSubstr("pointsIn_2 of columns 10 to 14 is still running"));
    EXPECT_EQ(checkResults(*device, 80), "");
}

TEST_F(XrtBoard, NamesAStuckPipelineWithoutStartingItsSenderAgain) {
    const BoardBehindXrt board(withFault("stuck_tile@12:3"));
    EXPECT_THAT([&] { checkResults(*open(), 400); },
                ThrowsMessage<DeviceError>(HasSubstr("pipeline 19 (columns 10 to 14 of row 3) is silent")));
}

TEST_F(XrtBoard, KeepsTheBufferOfARunningSenderWhenItIsClosed) {
    const BoardBehindXrt board(withFault("stuck_tile@12:3"));
    EXPECT_THAT(open()->launch(std::vector<Record>(400)).diagnosis, HasSubstr("still running"));
    EXPECT_FALSE(board.hasLostABuffer());
}

TEST_F(XrtBoard, IsNotOpenedAgainWhileASenderIsRunning) {
    const BoardBehindXrt board(withFault("stuck_tile@12:3"));
    std::ignore = open()->launch(std::vector<Record>(400));
    EXPECT_THAT([&] { open(); }, ThrowsMessage<DeviceError>(HasSubstr("Reboot the board")));
}

TEST_F(XrtBoard, NamesAMoverThatEndsWithAnError) {
    BoardBehindXrt board({});
    const std::unique_ptr<Device> device = open();
    board.failMovers();
    EXPECT_THAT([&] { checkResults(*device, 1); },
                ThrowsMessage<DeviceError>(HasSubstr("resultsOut_0 did not end in order")));
}

TEST_F(XrtBoard, RefusesAnotherDesign) {
    const BoardBehindXrt board({});
    EXPECT_THAT([&] { open(mockXclbin(kGroups - 1)); }, ThrowsMessage<DeviceError>(HasSubstr("pointsIn_9")));
}

TEST_F(XrtBoard, RefusesAFileThatIsNoDesign) {
    EXPECT_THAT([&] { open("text"); }, ThrowsMessage<InputError>(HasSubstr("no xclbin")));
}

}  // namespace
}  // namespace beambench::test
