// The bytes that oscilloscopes send and save.

#include "boards/benchtop/keysight/keysight_model.hpp"
#include "boards/benchtop/lecroy/lecroy_model.hpp"
#include "boards/benchtop/rigol/rigol_model.hpp"
#include "db/inspect.hpp"
#include "drivers/instruments/usbtmc_reply.hpp"
#include "drivers/wire/data_block.hpp"
#include "drivers/wire/lecroy/vicp.hpp"
#include "drivers/wire/usbtmc.hpp"
#include "support/cli.hpp"
#include "support/mutation.hpp"

namespace beambench::test {
namespace {

class ScopeBytes : public Cli {};

TEST_F(ScopeBytes, BinaryFilesGiveTheirValues) {
    for (const auto& [name, format, fills, samples, sum] : {std::tuple{"sequence.trc", "lecroy", 8, 252, -13.01},
                                                            {"scope_export.bin", "rigol", 1, 1000, 100551},
                                                            {"waveforms.lh5", "hdf5", 12, 200, 36202533}}) {
        const std::filesystem::path file = inSource("tests/samples/binary") / name;
        const nlohmann::json found = call({"inspect", file}).json;
        EXPECT_EQ(found.at("format"), format);
        EXPECT_EQ(found.at("samples"), samples);
        EXPECT_NEAR(found.at("sample_sum").get<double>(), sum, 1e-3);
        EXPECT_EQ(call({"process", file, "--out", scratch() / "runs"}).json.at("fills_written"), fills);
    }
}

TEST_F(ScopeBytes, ADamagedFileIsReadOrRefused) {
    for (const char* name : {"sequence.trc", "scope_export.bin"}) {
        const std::string whole = contentOf(inSource("tests/samples/binary") / name);
        EXPECT_TRUE(rc::check([&] {
            try {
                std::ignore =
                    db::inspect(scratch().write("damaged", mutated(whole.substr(0, 500)) + whole.substr(500)));
            } catch (const InputError& error) {
                RC_ASSERT(std::string(error.what()).find("damaged") != std::string::npos);
            }
        }));
    }
}

TEST_F(ScopeBytes, ABlockIsGivenWholeOrRefused) {
    EXPECT_EQ(wire::DataBlock::contentOf("C1:WF ALL,#14a\n#b\n"), "a\n#b");
    EXPECT_THROW(std::ignore = wire::DataBlock::contentOf("#19abc\n"), DeviceError);
    EXPECT_TRUE(rc::check([] {
        const std::string reply = mutated("ALL,#9000000005hello\n");
        try {
            RC_ASSERT(reply.find(wire::DataBlock::contentOf(reply)) != std::string::npos);
        } catch (const DeviceError&) {
            RC_SUCCEED("refused");
        }
    }));
}

TEST_F(ScopeBytes, OverUsbANewlineWithinABlockEndsNothing) {
    const std::vector<std::string> transfers{"#16ab\n", "cd\n", "\n"};
    std::uint8_t tag = 0;
    const auto receive = [&](std::vector<std::uint8_t>& bytes) {
        const std::string& own = transfers.at(tag - 1U);
        const wire::usbtmc::Header header{wire::usbtmc::kRead, tag, static_cast<std::uint32_t>(own.size()), true};
        std::ranges::copy(header.bytes(), std::back_inserter(bytes));
        bytes.insert(bytes.end(), own.begin(), own.end());
    };
    EXPECT_EQ(wire::DataBlock::contentOf(instruments::assembleReply([&] { return ++tag; }, receive, true, true)),
              "ab\ncd\n");
}

TEST_F(ScopeBytes, TheEmulatorsSurviveDamagedCommands) {
    emulator::Inputs inputs({.hasDelays = false});
    const std::string text =
        "SEQ ON,2;TRSE EDGE,SR,C2;C1:VDIV 0.1;ARM;C1:WF? ALL;:SING;:WAV:STOP 90;:WAV:POIN "
        "70;:WAV:PRE?;:WAV:DATA?\n";
    for (const auto emulate : {emulator::emulateKeysight, emulator::emulateLecroy, emulator::emulateRigol}) {
        const emulator::LineServer::ByteHandler handler = emulate(inputs);
        EXPECT_TRUE(rc::check([&] {
            const std::string commands = mutated(text);
            const wire::vicp::Header header{wire::vicp::kData | wire::vicp::kEnd, 1,
                                            static_cast<std::uint32_t>(commands.size())};
            const std::string sent = emulate == emulator::emulateLecroy ? header.bytes() + commands : commands;
            RC_ASSERT(handler(sent).used <= sent.size());
        }));
    }
}

}  // namespace
}  // namespace beambench::test
