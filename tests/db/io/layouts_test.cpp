// One set of waveforms, in every layout of a table and however that is saved.

#include <rapidcheck.h>

#include <random>

#include "db/io/saving.hpp"

namespace beambench::test {
namespace {

/// A row's fields are: 0 its number, 1 its event, 2 its sample, 3 to 5 its time in s, ns and µs, 6 its time in s
/// since the first trigger, 7 and 8 the channels in V, 9 the second in mV, 10 in kV, and 11 its trigger's time.
struct TableLayout {
    const char* head;  ///< its fields are the period in s, and the samples in a record
    const char* row;
    bool holdsSegments = true;
    bool hasPeriod = true;
};

constexpr auto kTableLayouts = std::to_array<TableLayout>({
    {"", "{3},{7},{8}"},
    {"", "{0},{3},{7},{8}"},
    {"", "{1},{3},{7},{8}"},
    {"", "{3},{7},{3},{8}"},
    {"Model,MSO54\nSample Interval,{0}\nRecord Length,{1}\nVertical Units,V,V\n\nTIME,CH1,CH2\n", "{3},{7},{8}"},
    {"Model,MDO\nSample Interval,{0},,Sample Interval,{0}\n\nTIME,CH1,,TIME,REF1\n", "{3},{7},,{3},{8}"},
    {"x-axis,1,2\nsecond,Volt,Volt\n", "{3},{7},{8}"},
    {"Points:,{1},{1}\nx-axis,1,2\nsecond,Volt,Volt\n", "{6},{7},{8}"},
    {"LECROYWS4054HD,18156,Waveform\nSegments,2,SegmentSize,{1}\nSegment,TrigTime,TimeSinceSegment1\n"
     "#1,26-Mar-2026 14:34:31,0\nTime,Ampl,Ampl\n",
     "{6},{7},{8}"},
    {"X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,0,{0}\n", "{2},{7},{8},"},
    {"CH1V,CH2V,t0 =0, tInc = {0},\n", "{7},{8},,", false},
    {"Record Length,Analog:{1}\nSample Interval,CH1:{0} CH2:{0}\nSource,CH1,CH2\nSecond,Volt,Volt\n",
     "{3},{7},{8}"},
    {"Time,Channel A,Channel B\n(µs),(V),(kV)\n\n", "{5},{7},{10}"},
    {"in s,C1 in V,C2 in mV\n", "{3},{7},{9}"},
    {"Zeit [Mikrosekunden],Spannung [Volt],Spannung [Millivolt]\n", "{5},{7},{9}"},
    {"TimeNs,ch1_V,ch2_mV\n", "{4},{7},{9}"},
    {"ch1,ch2,t/nsec\n", "{7},{8},{4}"},
    {"time,first,second channel\n", "{4} ns,{7} V,{9} mV"},
    {"# time_us,ch1,ch2\n", "{5},{7},{8}"},
    {"#,time,ch1,ch2\n", "{0},{3},{7},{8}"},
    {",time,ch1,ch2\n", "{0},{3},{7},{8}"},
    {"Unnamed: 0,event,sample,time_ns,a,b\n", "{0},{1},{2},{4},{7},{8}"},
    {"run,EventID,trigger time (s),time (ns),a,Remarks,b\n", "7,{1},{11},{4},{7},checked,{8}"},
    {"picture,time,a,b\n", "{1},{3},{7},{8}"},
    {"t1 (ns),v1,t2 (µs),v2\n", "{4},{7},{5},{8}"},
    {"event,ch1,ch2\n", "{1},{7},{8}", true, false},
    {"event,sample,a,b\n", "{1},{2},{7},{8}", true, false},
    {"Time (ticks),a,b\n", "{2},{7},{8}", true, false},
});

struct SampledSet {
    explicit SampledSet(unsigned seed) : random(seed) {
        ns = std::array{0.05, 0.4, 0.8, 1.0, 4.0, 16.0}.at(random() % 6);
        samples = 20 + (random() % 60);
        records.resize(1 + (random() % 3));
        for (auto& record : records) {
            for (const std::uint32_t channel : {0U, 1U}) {
                std::ranges::generate_n(std::back_inserter(record[channel]), static_cast<long>(samples),
                                        [&] { return (static_cast<double>(random() % 4000) - 2000) / 1e4; });
            }
        }
    }

    [[nodiscard]] std::string written(const TableLayout& layout, std::size_t count) const {
        const auto digits = [](double value) { return fmt::format("{:.12g}", value); };
        std::string text = fmt::format(fmt::runtime(layout.head), digits(1e-9 * ns), samples);
        for (std::size_t row = 0; row < count * samples; ++row) {
            const std::size_t event = row / samples;
            const std::size_t sample = row % samples;
            const double time = ns * (static_cast<double>(sample) - 5);
            const double trigger = 0.00137 * static_cast<double>(event);
            const double second = records[event].at(1)[sample];
            text += fmt::format(fmt::runtime(layout.row), row, event, sample, digits(1e-9 * time), digits(time),
                                digits(1e-3 * time), digits(trigger + (1e-9 * time)),
                                digits(records[event].at(0)[sample]), digits(second), digits(1e3 * second),
                                digits(1e-3 * second), digits(trigger)) +
                    "\n";
        }
        return text;
    }

    std::string savedSomehow(std::string text) {
        const std::string separator = std::array{",", ";", "\t", " | ", ", "}.at(random() % 5);
        text = replaced(text, ",", separator);
        text = separator == ";" && random() % 2 == 0 ? replaced(text, ".", ",") : text;
        text = random() % 3 == 0 ? replaced(text, "\n", "\n\n") : text;
        if (random() % 3 == 0) {
            std::ranges::transform(text, text.begin(),
                                   [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
        }
        return encodingsOf((random() % 2 == 0 ? "Prüfstand bei 20 °C\n\n" : "") + text).at(random() % 5);
    }

    std::mt19937 random;
    double ns = 0;
    std::size_t samples = 0;
    std::vector<std::map<std::uint32_t, Waveform>> records;
};

void checkEachLayout(unsigned seed) {
    SampledSet set(seed);
    const Scratch scratch;
    for (const TableLayout& layout : kTableLayouts) {
        const std::size_t count = layout.holdsSegments ? set.records.size() : 1;
        const std::string text = set.written(layout, count);
        RC_LOG() << layout.head << layout.row << "\n\n";
        const TextRecording read = readRecording(scratch.write("table", set.savedSomehow(text)));
        RC_ASSERT(read.cut.empty());
        RC_ASSERT(std::abs(read.traits.sampleNs.value_or(0) - (layout.hasPeriod ? set.ns : 0)) < 1e-9);
        RC_ASSERT(read.records.size() == count);
        for (std::size_t record = 0; record < count; ++record) {
            RC_ASSERT(read.records[record].size() == 2U);
            auto found = read.records[record].begin();
            for (const auto& [channel, expected] : set.records[record]) {
                RC_ASSERT(std::ranges::equal((found++)->second, expected,
                                             [](double a, double b) { return std::abs(a - b) < 1e-9; }));
            }
        }
    }
}

TEST(TableLayouts, EachGivesTheSameWaveformsBack) {
    EXPECT_TRUE(rc::check(
        [] { checkEachLayout(*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<unsigned>()))); }));
}

}  // namespace
}  // namespace beambench::test
