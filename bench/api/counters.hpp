#pragma once

// Numbers and histograms with names. The JSON report, Prometheus and the window all show whatever is in these
// tables, so a new counter needs no code in any of them.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bench/api/histogram.hpp"

namespace beambench::bench {

struct Counter {
    enum class Kind : std::uint8_t {
        Count,    ///< a whole number that only grows during a run
        Seconds,  ///< a time that only grows during a run
        Level,    ///< a present value, which may also fall
    };

    std::string name;  ///< its key in JSON
    std::string help;  ///< a sentence that can be read alone
    Kind kind = Kind::Count;
    std::optional<double> value = 0;  ///< nothing if it is not known
};

/// What the processors and monitors of a run, or of one crate, have counted so far.
struct Monitoring {
    std::vector<Counter> counters;
    std::vector<Histogram> histograms;

    /// Adds another crate's counters and histograms to these. Of two levels the higher stays; counts, times and
    /// histograms are added up.
    void add(const Monitoring& more);
    /// 0 if there is no such counter.
    [[nodiscard]] double valueOf(std::string_view name) const;
    /// An empty histogram if there is none of that name.
    [[nodiscard]] Histogram histogram(std::string_view name) const;
};

/// Something that a processor counts in each event. The counts travel with the event, and are added to the run's
/// when the event is written. Declare one as a constant outside any function, so that all exist before a run
/// starts.
class EventCounter {
public:
    static constexpr std::size_t kMost = 32;
    enum class Of : std::uint8_t {
        Things,  ///< such as islands: the counts of an event's crates are added up
        Events,  ///< such as saturated fills: an event counts once, in however many crates it happened
    };

    EventCounter(std::string_view name, std::string_view help, Of of = Of::Things);
    EventCounter(const EventCounter&) = delete;
    EventCounter& operator=(const EventCounter&) = delete;
    ~EventCounter() = default;

    [[nodiscard]] std::string_view name() const { return name_; }
    [[nodiscard]] static std::span<const EventCounter* const> all();

private:
    friend struct EventCounts;

    std::string_view name_;
    std::string_view help_;
    Of of_;
    std::size_t index_;
};

/// A value for each EventCounter: of one event, or of many. It allocates nothing.
struct EventCounts {
    std::array<std::uint64_t, EventCounter::kMost> values{};

    [[nodiscard]] std::uint64_t& operator[](const EventCounter& counter) { return values.at(counter.index_); }
    [[nodiscard]] std::uint64_t operator[](const EventCounter& counter) const { return values.at(counter.index_); }

    /// Adds the counts of another crate's part of the same event.
    void join(const EventCounts& part);
    /// Adds the counts of another event.
    void add(const EventCounts& event);
    [[nodiscard]] std::vector<Counter> named() const;
};

}  // namespace beambench::bench
