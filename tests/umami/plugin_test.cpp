// The UMAMI plug-ins, loaded and called as a generator does it. Keys and statuses are the interface's bare
// numbers.

#include <dlfcn.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "support/amplitude_fixture.hpp"
#include "support/files.hpp"
#include "support/helicity_shares.hpp"
#include "support/on_backend.hpp"

namespace beambench::test {
namespace {

using amplitude::Process;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kSuccess = 0;
constexpr int kError = 1;

class Plugin {
public:
    Plugin(Process process, Backend backend)
        : library_(dlopen(fmt::format("{}/../lib/libbeambench_umami_{}_{}.so",
                                      std::filesystem::read_symlink("/proc/self/exe").parent_path().string(),
                                      processName(process), backendName(backend))
                              .c_str(),
                          RTLD_NOW)) {
        if (library_ == nullptr) {
            throw std::runtime_error("the plug-in cannot be loaded");
        }
    }
    Plugin(const Plugin&) = delete;
    Plugin& operator=(const Plugin&) = delete;
    ~Plugin() {
        call("umami_free", handle);
        dlclose(library_);
    }

    template <class... Arguments>
    int call(const char* name, Arguments... arguments) const {  // NOLINT(modernize-use-nodiscard)
        return reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name))(arguments...);
    }

    int initialise(const std::filesystem::path& card) { return call("umami_initialize", &handle, card.c_str()); }

    [[nodiscard]] int meta(int key) const {
        int value = -1;
        EXPECT_EQ(call("umami_get_meta", key, &value), kSuccess);
        return value;
    }

    [[nodiscard]] std::vector<bool> flags(const char* name) const {
        const bool* first = nullptr;
        int count = 0;
        EXPECT_EQ(call(name, &first, &count), kSuccess);
        std::vector<bool> all(first, first + count);
        return all;
    }

    void* handle = nullptr;

private:
    void* library_;
};

/// The arrays of a call, with room for other events before and after its own.
struct Exchange {
    static constexpr std::size_t kOffset = 3;

    explicit Exchange(const Collisions& events) : count(events.alphaS.size()), stride(kOffset + count + 2) {
        const std::size_t particles = particlesOf(events.process);
        std::mt19937_64 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
        inputs.assign(9, std::vector<double>(stride));
        inputs[0].resize(4 * particles * stride);
        for (std::size_t i = 0; i < count; ++i) {
            for (std::size_t p = 0; p < particles; ++p) {
                const Momentum& own = events.momenta[(i * particles) + p];
                for (std::size_t row = p; const double component : {own.e, own.x, own.y, own.z}) {
                    inputs[0][kOffset + i + (stride * std::exchange(row, row + particles))] = component;
                }
            }
            inputs[1][kOffset + i] = events.alphaS[i];
            inputs[3][kOffset + i] = std::generate_canonical<double, 53>(random);
            inputs[4][kOffset + i] = std::generate_canonical<double, 53>(random);
        }
    }

    int call(const Plugin& plugin, const std::vector<int>& inputKeys, const std::vector<int>& outputKeys) {
        const bool onGpu = plugin.meta(0) == 1;
        std::vector<Buffer> copies;
        const auto place = [&](std::span<std::byte> host) -> void* {
            return onGpu ? copies.emplace_back(cuda::copyToDevice(host)).as<void>() : host.data();
        };
        const std::array results{std::as_writable_bytes(std::span(me2)),
                                 std::as_writable_bytes(std::span(colours)),
                                 std::as_writable_bytes(std::span(helicities))};
        const std::array<void*, 7> places{place(results[0]), nullptr, place(results[1]), place(results[2])};
        std::vector<void*> in;
        std::vector<void*> out;
        std::ranges::transform(inputKeys, std::back_inserter(in), [&](int key) {
            return place(std::as_writable_bytes(std::span(inputs.at(static_cast<std::size_t>(key)))));
        });
        std::ranges::transform(outputKeys, std::back_inserter(out),
                               [&](int key) { return places.at(static_cast<std::size_t>(key)); });
        const int status = plugin.call("umami_matrix_element", plugin.handle, count, stride, kOffset, in.size(),
                                       inputKeys.data(), in.data(), out.size(), outputKeys.data(), out.data());
        for (std::size_t i = 0; onGpu && i < results.size(); ++i) {
            cuda::copyToHost(copies[i].as<void>(), results.at(i));
        }
        return status;
    }

    /// Also expects that the places of other events are untouched.
    template <class T>
    [[nodiscard]] std::vector<T> own(const std::vector<T>& all) const {
        EXPECT_THAT(std::span(all).first(kOffset), testing::Each(-7));
        EXPECT_THAT(std::span(all).last(2), testing::Each(-7));
        return {all.begin() + kOffset, all.end() - 2};
    }

    std::size_t count;
    std::size_t stride;
    std::vector<std::vector<double>> inputs;
    std::vector<double> me2 = std::vector<double>(stride, -7);
    std::vector<int> colours = std::vector<int>(stride, -7);
    std::vector<int> helicities = std::vector<int>(stride, -7);
};

/// Pearson's chi2 of the chosen indices, in standard deviations above its mean. Rare indices share one bin.
double excessOfChi2(const std::vector<int>& chosen, const std::vector<double>& shares) {
    double chi2 = 0;
    double bins = 0;
    double seen = 0;
    double expected = 0;
    for (std::size_t i = 0; i < shares.size(); ++i) {
        seen += static_cast<double>(std::ranges::count(chosen, static_cast<int>(i)));
        expected += shares[i] * static_cast<double>(chosen.size());
        if (expected > 10) {
            chi2 += std::pow(std::exchange(seen, 0) - expected, 2) / expected;
            expected = 0;
            ++bins;
        }
    }
    return (chi2 - bins) / std::sqrt(2 * bins);
}

class Umami : public OnBackend {
protected:
    std::filesystem::path card(double mass = 173, double width = 1.4915) {
        return scratch_.write(
            fmt::format("card_{}_{}.dat", mass, width),
            fmt::format("Block mass\n  5 4.7 # MB\n  6 {:e} # MT\nBlock sminputs\n  3 1.3e-01 # aS\n"
                        "Block yukawa\n  6 160\nDECAY 6 {:e} # WT\n",
                        mass, width));
    }
    Scratch& scratch() { return scratch_; }

private:
    Scratch scratch_;
};

TEST_P(Umami, EachPluginGivesTheEnginesValuesForItsCard) {
    for (const Process process : amplitude::kAllProcesses) {
        Plugin plugin(process, GetParam());
        ASSERT_EQ(plugin.initialise(card(171.5, 2.5)), kSuccess);
        Collisions events = draw({.process = process, .topMass = 171.5, .maxRapidity = 1}, 601);
        events.alphaS[5] = events.alphaS[600] = 0.2;
        const amplitude::Config config{.topMass = 171.5, .topWidth = 2.5};
        Exchange exchange(events);
        ASSERT_EQ(exchange.call(plugin, {1, 2, 0}, {0}), kSuccess);
        EXPECT_LT(worstError(exchange.own(exchange.me2), evaluate(events, config, Backend::Cpu).me2), 1e-10);
        ASSERT_EQ(exchange.call(plugin, {0}, {0}), kSuccess);
        std::ranges::fill(events.alphaS, 0.13);
        EXPECT_LT(worstError(exchange.own(exchange.me2), evaluate(events, config, Backend::Cpu).me2), 1e-10);
    }
}

TEST_P(Umami, EachPluginDescribesItsProcess) {
    for (const Process process : amplitude::kAllProcesses) {
        const Plugin plugin(process, GetParam());
        const amplitude::reference::Diagrams diagrams({process});
        EXPECT_THAT((std::array{plugin.meta(0), plugin.meta(1), plugin.meta(2), plugin.meta(3), plugin.meta(4)}),
                    ElementsAre(GetParam() == Backend::Cuda ? 1 : 0, particlesOf(process), diagrams.names().size(),
                                1 << particlesOf(process), diagrams.flows().size()));
    }
}

TEST_P(Umami, TheMassesAreKnownOnceACardIsRead) {
    Plugin plugin(Process::GgTtg, GetParam());
    std::array<double, 5> masses{};
    EXPECT_EQ(plugin.call("umami_get_meta", 5, masses.data()), 5);
    ASSERT_EQ(plugin.initialise(card(170)), kSuccess);
    EXPECT_EQ(plugin.call("umami_get_meta", 5, masses.data()), kSuccess);
    EXPECT_THAT(masses, ElementsAre(0, 0, 170, 170, 0));
}

TEST_P(Umami, ChosenHelicitiesAndColoursFollowTheReference) {
    for (const Process process : amplitude::kAllProcesses) {
        Plugin plugin(process, GetParam());
        ASSERT_EQ(plugin.initialise(card()), kSuccess);
        const Collisions event = draw({.process = process, .sqrtS = 700, .maxRapidity = 1}, 1);
        Collisions copies{process};
        while (copies.alphaS.size() < (process == Process::GgTtggg ? 1000 : 10000)) {
            copies.add(event.momenta, 0.118);
        }
        Exchange exchange(copies);
        ASSERT_EQ(exchange.call(plugin, {0, 3, 4}, {2, 3}), kSuccess);
        amplitude::Shares shares = referenceShares({process}, event.momenta);
        for (const auto& [chosen, among] : {std::pair{exchange.own(exchange.helicities), &shares.helicities},
                                            {exchange.own(exchange.colours), &shares.colourFlows}}) {
            EXPECT_LT(excessOfChi2(chosen, *among), 3.5) << processName(process);
            std::ranges::rotate(*among, among->begin() + 1);
            EXPECT_GT(excessOfChi2(chosen, *among), 10) << processName(process);
        }
    }
}

TEST_P(Umami, AnImpossibleEventGetsNanAndNoChoice) {
    Plugin plugin(Process::GgTtgg, GetParam());
    ASSERT_EQ(plugin.initialise(card()), kSuccess);
    Collisions events = draw({.process = Process::GgTtgg}, 3);
    events.momenta[6 + 4].x += 1;
    Exchange exchange(events);
    ASSERT_EQ(exchange.call(plugin, {0, 3, 4}, {0, 2, 3}), kSuccess);
    EXPECT_THAT(exchange.own(exchange.me2), ElementsAre(testing::Gt(0), testing::IsNan(), testing::Gt(0)));
    EXPECT_THAT(exchange.own(exchange.colours), ElementsAre(testing::Ge(0), -1, testing::Ge(0)));
    EXPECT_THAT(exchange.own(exchange.helicities), ElementsAre(testing::Ge(0), -1, testing::Ge(0)));
}

TEST_P(Umami, WhatIsNotOfferedHasItsOwnStatus) {
    Plugin plugin(Process::GgTt, GetParam());
    ASSERT_EQ(plugin.initialise(card()), kSuccess);
    Exchange exchange(draw({.process = Process::GgTt}, 2));
    for (int key = 0; const bool offered : plugin.flags("umami_supported_inputs")) {
        EXPECT_EQ(exchange.call(plugin, {0, key++}, {}), offered ? kSuccess : 3);
    }
    for (int key = 0; const bool offered : plugin.flags("umami_supported_outputs")) {
        EXPECT_EQ(exchange.call(plugin, {0, 3, 4}, {key++}), offered ? kSuccess : 4);
    }
    EXPECT_THAT(plugin.flags("umami_supported_outputs"),
                ElementsAre(true, false, true, true, false, GetParam() == Backend::Cuda));
    EXPECT_EQ(exchange.call(plugin, {0}, {6}), 4);
    int value = 0;
    EXPECT_EQ(plugin.call("umami_get_meta", 6, &value), 6);
    EXPECT_TRUE(plugin.flags("umami_required_inputs").at(0));
    EXPECT_EQ(exchange.call(plugin, {1}, {0}), 7);
    EXPECT_EQ(exchange.call(plugin, {0, 4}, {2}), 7);
    EXPECT_EQ(exchange.call(plugin, {0, 3}, {3}), 7);
    EXPECT_EQ(plugin.call("umami_set_parameter", plugin.handle, "MZ", 91.0, 0.0), 8);
    EXPECT_EQ(Exchange({Process::GgTt}).call(plugin, {0, 3}, {0, 2}), kSuccess);
}

TEST_P(Umami, AParameterChangesOnlyItsOwnHandle) {
    Plugin changed(Process::GgTtg, GetParam());
    Plugin other(Process::GgTtg, GetParam());
    ASSERT_EQ(changed.initialise(card()), kSuccess);
    ASSERT_EQ(other.initialise(card()), kSuccess);
    EXPECT_EQ(changed.call("umami_set_parameter", changed.handle, "mdl_WT", 20.0, 0.0), kSuccess);
    EXPECT_EQ(changed.call("umami_set_parameter", changed.handle, "WT", -1.0, 0.0), kError);
    const Collisions events = draw({}, 5);
    for (const auto& [plugin, width] : {std::pair{&changed, 20.0}, {&other, 1.4915}}) {
        double value = 0;
        double* imaginary = nullptr;
        EXPECT_EQ(plugin->call("umami_get_parameter", plugin->handle, "WT", &value, imaginary), kSuccess);
        EXPECT_EQ(value, width);
        Exchange exchange(events);
        ASSERT_EQ(exchange.call(*plugin, {0, 1}, {0}), kSuccess);
        EXPECT_LT(worstError(exchange.own(exchange.me2), evaluate(events, {.topWidth = width}, Backend::Cpu).me2),
                  1e-11);
    }
}

TEST_P(Umami, ACardMayComeFromWindowsOrFortran) {
    Plugin plugin(Process::GgTt, GetParam());
    ASSERT_EQ(plugin.initialise(scratch().write("card",
                                                "\xEF\xBB\xBF"
                                                "BLOCK MASS\r\n\t6\t+1.725D+02\r\ndecay 6 0")),
              kSuccess);
    for (const auto& [name, expected] : {std::pair{"MT", 172.5}, {"WT", 0}, {"aS", 0.118}}) {
        std::array<double, 2> value{-1, -1};
        EXPECT_EQ(plugin.call("umami_get_parameter", plugin.handle, name, value.data(), &value[1]), kSuccess);
        EXPECT_THAT(value, ElementsAre(expected, 0));
    }
}

TEST_P(Umami, ABadCardIsAnErrorThatNamesItsCause) {
    for (const auto& [text, cause] : {std::pair{"DECAY 6 1.5\n", "BLOCK MASS gives no number"},
                                      {"Block mass\n6 173\nDECAY 6 auto\n", "DECAY 6"},
                                      {"Block mass\n6 0\nDECAY 6 1\n", "mass must be above 0"},
                                      {nullptr, "No such file"}}) {
        Plugin plugin(Process::GgTt, GetParam());
        testing::internal::CaptureStderr();
        EXPECT_EQ(plugin.initialise(text != nullptr ? scratch().write("card", text) : scratch() / "absent"),
                  kError);
        EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr(cause));
        EXPECT_EQ(Exchange(draw({.process = Process::GgTt}, 1)).call(plugin, {0}, {0}), kError);
    }
}

TEST_P(Umami, ThreadsWithTheirOwnHandlesDoNotDisturbEachOther) {
    std::vector<std::jthread> threads;
    for (const double mass : {100.0, 150.0, 173.0, 300.0}) {
        threads.emplace_back([mass, path = card(mass), backend = GetParam()] {
            Plugin plugin(Process::GgTtgg, backend);
            ASSERT_EQ(plugin.initialise(path), kSuccess);
            const Collisions events = draw({.process = Process::GgTtgg, .topMass = mass}, 100);
            const std::vector<double> expected =
                evaluate(events, {.topMass = mass, .threads = 1}, Backend::Cpu).me2;
            for (int turn = 0; turn < 5; ++turn) {
                Exchange exchange(events);
                ASSERT_EQ(exchange.call(plugin, {0, 1, 3}, {0, 2}), kSuccess);
                EXPECT_LT(worstError(exchange.own(exchange.me2), expected), 1e-10);
            }
        });
    }
}

INSTANTIATE_TEST_SUITE_P(Each, Umami, testing::Values(Backend::Cpu, Backend::Cuda), OnBackend::name);

}  // namespace
}  // namespace beambench::test
