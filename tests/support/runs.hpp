#pragma once

// Whole runs in this process, and what their files hold.

#include <chrono>
#include <functional>
#include <map>
#include <thread>

#include "bench/api/bench.hpp"
#include "db/export/table_reader.hpp"
#include "db/midas/banks.hpp"
#include "support/files.hpp"
#include "support/link.hpp"

namespace beambench::test {

/// The time-out only keeps a broken test from hanging.
inline bool eventually(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(120);
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) {
            return false;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return true;
}

inline bench::Snapshot awaitEnd(const bench::Bench& bench) {
    EXPECT_TRUE(eventually(
        [&] { return bench::nextState(bench.snapshot().state, bench::Transition::Start).has_value(); }));
    return bench.snapshot();
}

struct StoredFill {
    db::EventInfo info;
    std::vector<db::StoredChannel> channels;
    std::vector<std::int64_t> qSum;
    std::size_t islands = 0;
    bool hasRaw = false;

    [[nodiscard]] std::vector<std::size_t> absent() const {
        std::vector<std::size_t> found;
        for (std::size_t c = 0; c < channels.size(); ++c) {
            if ((channels[c].flags & calo::kAbsent) != 0) {
                found.push_back(c);
            }
        }
        return found;
    }
};

inline std::map<std::int64_t, StoredFill> storedFills(const std::filesystem::path& file) {
    std::map<std::int64_t, StoredFill> fills;
    db::RunReader run(file);
    while (const auto event = run.next()) {
        const db::BankReader banks(run.file(), *event, 1);
        if (const auto info = banks.info(); info && info->fill >= 0) {
            fills[info->fill] = {*info, banks.channels(), banks.qSum(), banks.islands().size(),
                                 banks.raw().has_value()};
        }
    }
    return fills;
}

class RunTest : public testing::Test {
protected:
    [[nodiscard]] const Scratch& scratch() const { return scratch_; }

    [[nodiscard]] bench::RunRequest request(std::optional<std::uint64_t> fills,
                                            const std::vector<std::string>& settings = {}) const {
        return {.setup = {.assignments = smallCrate(settings),
                          .out = scratch_ / "runs",
                          .database = scratch_ / "bench.sqlite"},
                .fills = fills};
    }

    static bench::Snapshot attempt(const bench::RunRequest& start) {
        const auto bench = bench::makeLocalBench(bench::LiveFills::Off);
        EXPECT_TRUE(bench->send(start));
        bench::Snapshot end = awaitEnd(*bench);
        const db::FillCounts fills = end.run.value_or(bench::RunStatus{}).fills;
        EXPECT_EQ(fills.triggered, fills.written + fills.lost);
        return end;
    }

    static bench::RunStatus take(const bench::RunRequest& start) {
        const bench::Snapshot end = attempt(start);
        EXPECT_EQ(end.error, "");
        return end.run.value_or(bench::RunStatus{});
    }

    bench::RunStatus replay(const std::filesystem::path& file, const std::vector<std::string>& settings = {}) {
        bench::RunRequest start = request(std::nullopt, settings);
        start.replay = file;
        return take(start);
    }

    std::filesystem::path simulate(const std::string& name, std::uint64_t fills,
                                   const std::vector<std::string>& settings = {}) {
        bench::Simulation(smallSettings(settings)).write(scratch_ / name, fills, db::Existing::Keep);
        return scratch_ / name;
    }

    std::vector<std::string> table(const std::filesystem::path& file, std::string_view name) {
        db::RunReader run(file);
        db::exportTable(run, name, scratch_ / "table.csv", db::Existing::Update);
        return linesOf(scratch_ / "table.csv");
    }

private:
    Scratch scratch_;
};

}  // namespace beambench::test
