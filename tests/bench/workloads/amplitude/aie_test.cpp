// The aie backend as users meet it: through `me`, its servers and its bring-up.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "bench/workloads/amplitude/aie_engine.hpp"
#include "bench/workloads/amplitude/aie_model.hpp"
#include "bench/workloads/amplitude/setup.hpp"
#include "boards/vck190/emulator/array.hpp"
#include "drivers/vck190/self_test.hpp"
#include "support/amplitude_fixture.hpp"
#include "support/cli.hpp"
#include "support/lhe.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

class Aie : public Cli {
protected:
    void TearDown() override {
        if (server_ != 0) {
            kill(server_, SIGTERM);
            EXPECT_EQ(finish(server_, "unused").status, 0);
        }
    }

    /// Returns the setting that reaches it. `command` takes the program's place.
    std::string serve(const std::string& command) {
        const auto log = scratch() / "server.log";
        server_ = start({}, "unused", fmt::format("exec {} --port 0 >{}", command, log.string()));
        EXPECT_TRUE(eventually([&] { return contentOf(log).ends_with('\n'); }));
        const std::string line = linesOf(log).at(0);
        const std::size_t at = line.find("tcp:");
        return "aie.device=" + line.substr(at, line.find('"', at) - at);
    }

    Outcome me(const std::filesystem::path& file, const std::string& setting) {
        return call({"me", file, "--backend", "aie", "--force", "--out", scratch() / "me2.csv", "--set", setting});
    }

    static void expectRefusal(const Outcome& outcome, const char* cause) {
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(outcome.json.value("error", ""), HasSubstr(cause));
    }

    void expectThePapersAccuracy(const std::filesystem::path& file, std::size_t count,
                                 const std::string& setting) {
        const auto part = scratch().write(
            "part.csv",
            fmt::to_string(fmt::join(std::span<const std::string>(linesOf(file)).first(count + 1), "\n")));
        const Outcome outcome = me(part, setting);
        ASSERT_EQ(outcome.status, 0) << outcome.json;
        EXPECT_EQ(outcome.json.at("compared"), count);
        EXPECT_EQ(outcome.json.at("redone"), 0);
        EXPECT_LT(outcome.json.at("mean_error"), 1.43e-6);
        EXPECT_LT(outcome.json.at("worst_error"), 168e-6);
        EXPECT_EQ(outcome.json.at("emulated"), true);
        EXPECT_EQ(outcome.json.at("device").get<std::string>().find(" at 127.0.0.1") != std::string::npos,
                  setting.find("tcp:") != std::string::npos);
    }

    /// Its exit status and all that it printed.
    std::pair<int, std::string> shell(const std::string& command) {
        const int status = finish(start({}, "shell", fmt::format("exec 2>&1; {}; exit", command)), "shell").status;
        return {status, contentOf(scratch() / "shell")};
    }

    /// Writes a script that stands in for a tool.
    void tool(const std::string& name, const std::string& text) {
        std::filesystem::create_directories((scratch() / name).parent_path());
        std::filesystem::permissions(scratch().write(name, "#!/bin/sh\nset -e\n" + text),
                                     std::filesystem::perms::owner_all);
    }

    /// Writes a CMake of that version, which leaves only the module as the result of a build.
    void cmakeTool(const std::string& name, const std::string& version) {
        tool(name, fmt::format("[ $1 != --version ] || exec echo cmake version {0}\necho built with {0}\n"
                               "mkdir -p arm/bin; touch arm/bin/libbeambench_xrt.so\n",
                               version));
    }

    /// Takes the step `package`, with `compiler` in CXX.
    std::pair<int, std::string> package(const std::string& compiler) {
        tool("v++", "");
        tool("sdk-g++", "");
        tool("vck190/all/ggttg.xsa", "");
        return shell(
            fmt::format("PLATFORM=p COMMON_IMAGE=c BEAMBENCH_SYSROOT=s CXX='{}' {} package", compiler, bringUp()));
    }

    std::string bringUp() {
        return fmt::format("PATH={0}:{0}later:/usr/bin:/bin BEAMBENCH_BUILD={0} BOARD= {1}",
                           (scratch() / "").string(), inSource("boards/vck190/bring-up").string());
    }

    static std::filesystem::path sample() { return inSource("tests/samples/madgraph/gg_ttg.csv"); }
    static std::filesystem::path server() {
        return std::filesystem::path(BEAMBENCH_PROGRAM).replace_filename("beambench-vck190-server");
    }

private:
    pid_t server_ = 0;
};

TEST_F(Aie, IsAsAccurateAsThePaperOnEveryLink) {
    const auto whole = outsideData("matrix-elements/gg_ttg.csv");
    const bool hasAll = std::filesystem::exists(whole);
    for (const std::string& setting :
         {std::string("aie.faults=reorder"),
          serve(BEAMBENCH_PROGRAM " emulate vck190 --json --set aie.faults=reorder")}) {
        for (const std::size_t count : {1U, 79U, 81U, hasAll ? 2000U : 100U}) {
            expectThePapersAccuracy(hasAll ? whole : sample(), count, setting);
        }
    }
}

TEST_F(Aie, TheArmServerAnswersUnderQemu) {
    const auto arm = inSource("build-aarch64/bin/beambench-vck190-server");
    if (!std::filesystem::exists(arm) || shell("command -v qemu-aarch64").first != 0) {
        GTEST_SKIP() << "it needs qemu-user and the preset aarch64, which `./quickstart test` sees to";
    }
    const std::string setting =
        serve(fmt::format("qemu-aarch64 -L /usr/aarch64-linux-gnu {} --emulate --fault reorder", arm.string()));
    expectThePapersAccuracy(sample(), 81, setting);
    EXPECT_THAT(call({"doctor", "--set", setting, "--out", scratch() / "runs"}).json.at("vck190").dump(),
                HasSubstr("pass the self-test"));
}

TEST_F(Aie, MatchesTheCpuForAnyParameters) {
    for (const auto& [mass, width] : {std::pair{173.0, 1.4915}, {4.7, 0.0}, {1000.0, 50.0}}) {
        Collisions events = draw({amplitude::Process::GgTtg, mass, 2.0001 * mass, 70 * mass, 3}, 400);
        for (std::size_t i = 0; i < events.alphaS.size(); ++i) {
            events.alphaS[i] = 0.05 + (1e-3 * static_cast<double>(i));
        }
        if (mass == 173) {
            events.add(withGluons({rotated({1e-3, 0, 0, 1e-3}, 2, 1)}), 0.1);
            events.add(withGluons({rotated({200, 0, 0, 200}, 1e-4, 1)}), 0.1);
            events.add({{300, 0, 0, 300},
                        {300, 0, 0, -300},
                        {173, 0, 0, 0},
                        {427 - 178.454332552693, -178.454332552693, 0, 0},
                        {178.454332552693, 178.454332552693, 0, 0}},
                       0.1);
        }
        const amplitude::Config config{.precision = amplitude::Precision::F32, .topMass = mass, .topWidth = width};
        std::vector<double> me2(events.alphaS.size());
        const amplitude::Tally tally =
            bench::openEngine({}, config, Backend::Aie).engine->evaluate({events.momenta, events.alphaS}, me2);
        EXPECT_LT(worstError(me2, evaluate(events, {.topMass = mass, .topWidth = width}, Backend::Cpu).me2), 5e-5);
        EXPECT_EQ(tally.redone, evaluate(events, config, Backend::Cpu).tally.redone);
    }
}

TEST_F(Aie, AStuckTileFailsTheCommandWithoutAnOutput) {
    const Outcome outcome = me(sample(), "aie.faults=stuck_tile@12:3");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(errorOf(outcome), HasSubstr("tile (12, 3)"));
    EXPECT_FALSE(std::filesystem::exists(scratch() / "me2.csv"));
}

TEST_F(Aie, RefusesWhatTheArrayCannotCompute) {
    expectRefusal(me(sample(), "me.precision=f64"), "only gg_ttg in f32");
    expectRefusal(me(inSource("tests/samples/madgraph/gg_tt.csv"), "me.threads=1"), "not gg_tt");
}

TEST_F(Aie, RefusesADeviceThatItCannotOpen) {
    expectRefusal(me(sample(), "aie.device=xrt"), "aie.device=tcp:HOST");
    expectRefusal(me(sample(), "aie.device=usb"), "must be emulator");
}

TEST_F(Aie, SkipsTheOtherProcessesOfAnLheFile) {
    EXPECT_EQ(me(scratch().write("mixed.lhe", mixedLhe()), "me.threads=1").json.at("skipped"), 4);
}

TEST_F(Aie, SpeedLabelsTheModelsFigures) {
    const nlohmann::json report =
        call({"speed", "me", "--backend", "aie", "--tiles", "--events", "80", "--seconds", "0.1"}).json;
    const auto rate = [&](const std::string& name) {
        return report.at("modelled_" + name).at("items_per_s").get<double>();
    };
    EXPECT_EQ(report.at("figures"), "modelled");
    EXPECT_EQ(report.at("results_match"), true);
    EXPECT_NEAR(report.at("items_per_s").get<double>(), 1.1e6, 55e3);
    EXPECT_NEAR(report.at("joules_per_item").get<double>(), 54.8 / rate("profile"), 1e-12);
    EXPECT_EQ(report.at("modelled_profile").at("limiting_stage"), 5);
    EXPECT_NEAR(rate("balanced_profile") / rate("profile"), 1.7, 0.1);
    EXPECT_GT(rate("balanced_bound"), rate("bound"));
    EXPECT_LT(rate("over_tcp"), rate("profile"));
    EXPECT_EQ(report.at("modelled_tiles").size(), 400);
}

TEST_F(Aie, TheModelsNetworkIsSlowerThanItsArray) {
    const bench::ArrayModel model = bench::modelArray({});
    EXPECT_NEAR(model.linkPointsPerS, 1.04e6, 1e4);
    EXPECT_NEAR(model.overTcpPointsPerS, 5.4e5, 1e4);
}

TEST_F(Aie, TheDefaultStreamIsAsFastAsTheMoversClock) {
    EXPECT_EQ(bench::arraySetupOf({}).cyclesPerWord, 1250 / 312.5);
}

TEST_F(Aie, TheBringUpStopsAtEachMissingTool) {
    const std::string script = bringUp();
    for (const auto& [step, cause] : {std::pair{"", "simulate: aiecompiler is not found"},
                                      {"size", "take the step simulate first"},
                                      {"link", "aiecompiler is not found"},
                                      {"package", "v++ is not found"},
                                      {"self-test", "step self-test: "}}) {
        EXPECT_THAT(shell(fmt::format("{} {}", script, step)), testing::Pair(1, HasSubstr(cause)));
    }
}

TEST_F(Aie, TheBringUpTakesACompilerWithFlags) {
    cmakeTool("cmake", "3.25.1");
    EXPECT_THAT(package("sdk-g++  -mcpu=cortex-a72 --sysroot=/s"), testing::Pair(0, HasSubstr("sd_card.img")));
}

TEST_F(Aie, TheBringUpPassesOverTheOldCmakeOfVitis) {
    cmakeTool("cmake", "3.3.2");
    cmakeTool("later/cmake", "4.0.1");
    EXPECT_THAT(package("sdk-g++"), testing::Pair(0, HasSubstr("built with 4.0.1")));
}

TEST_F(Aie, TheBringUpPrefersTheCmakeThatBuiltTheBench) {
    cmakeTool("cmake", "3.26.0");
    cmakeTool("own/cmake", "3.25.1");
    scratch().write("CMakeCache.txt",
                    fmt::format("CMAKE_COMMAND:INTERNAL={}\n", (scratch() / "own/cmake").string()));
    EXPECT_THAT(package("sdk-g++"), testing::Pair(0, HasSubstr("built with 3.25.1")));
}

// Scripts stand in for AMD's tools here, and the emulator for their simulator.
TEST_F(Aie, TheBringUpChecksWhatTheToolsGive) {
    const std::string script = bringUp();
    std::stringstream stimulus;
    vck190::writeStimulus(stimulus, 2);
    std::vector<vck190::Record> records(vck190::kSimulatedPoints);
    std::size_t words = 0;
    for (std::string line; std::getline(stimulus, line);) {
        if (line != "TLAST" && words++ % 25 != 0) {
            records.at((words - 1) / 25).at(((words - 1) % 25) - 1) = static_cast<std::uint32_t>(std::stoll(line));
        }
    }
    std::string response;
    for (const vck190::Reply& reply : vck190::EmulatedArray({}).launch(records).replies) {
        response += fmt::format("T 1 ns\n{}\nT 2 ns\n{}\n{}\nTLAST\n{}\n", reply.header,
                                static_cast<int>(reply.tag), reply.value, reply.seal);
    }
    tool("aiecompiler",
         "mkdir -p Work/temp; echo '#define points0_0 2' >Work/temp/packet_ids_c.h\nfor c in 0 1 2 3 4; do\n"
         "mkdir -p Work/aie/${c}_0/Release; printf '.text\\n.skip %d\\n' $((16381 + c)) | as -o "
         "Work/aie/${c}_0/Release/${c}_0\ndone\n");
    tool("aiesimulator", "mkdir -p aiesimulator_output; cp ../../response aiesimulator_output/results0.txt\n");
    std::filesystem::create_directory_symlink(server().parent_path(), scratch() / "bin");
    scratch().write("response", response);
    EXPECT_THAT(shell("PLATFORM=p " + script),
                testing::Pair(1, testing::AllOf(HasSubstr("pipeline passes"), HasSubstr("stage 4: 16384 of 16384"),
                                                HasSubstr("too large for a tile: stage 5."))));
    EXPECT_EQ(contentOf(scratch() / "vck190/one/points0.txt"), stimulus.str());
    scratch().write("response", response.replace(response.size() - 2, 1, ""));
    EXPECT_THAT(shell("PLATFORM=p " + script), testing::Pair(1, HasSubstr("reply 3 has the wrong")));
}

}  // namespace
}  // namespace beambench::test
