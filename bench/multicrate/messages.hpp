#pragma once

// What the bench's processes say to each other. The caller asks again and again and is told the whole state, so
// either end can be restarted at any time.

#include "bench/multicrate/crate_report.hpp"
#include "bench/pipeline/fragment_source.hpp"

namespace beambench::bench::net {

/// A front end's heartbeat.
struct Heartbeat {
    struct Crate {
        CrateReport report;
        std::uint64_t sent = 0;  ///< messages, before this report
    };

    std::uint32_t frontEnd = 0;
    std::uint64_t process = 0;  ///< another at each start
    std::uint64_t run = 0;      ///< as the order had it; 0 while it is idle
    bool leaving = false;       ///< it was interrupted
    std::vector<Crate> crates;
    std::shared_ptr<const LiveFill> live;  ///< these two only when they are new
    std::shared_ptr<const LiveWiggle> wiggle;
};

struct FragmentMessage {
    std::uint64_t process = 0;
    std::uint64_t run = 0;
    std::uint32_t crate = 0;
    std::uint64_t number = 0;  ///< from 1, for each process, run and crate
    std::uint64_t epoch = 0;
    Fragment fragment;
};

using FromFrontEnd = std::variant<Heartbeat, FragmentMessage>;

/// The answer to a report.
struct RunOrder {
    std::uint64_t run = 0;  ///< a token; 0 if there is nothing to do
    std::string refusal;
    db::SettingList settings;  ///< while the front end is not in the run
    std::optional<std::uint64_t> fills;
    LiveFills liveFills = LiveFills::Off;
    db::Conditions conditions;
    std::vector<db::Mask> masks;
    bool wantsHeaders = false;
    bool stop = false;
    bool done = false;  ///< its last report has come
    Shown shown;
    std::map<std::uint32_t, std::uint64_t> taken;  ///< each crate's messages that have left the builder's queue
};

/// Stands for the large parts of a snapshot, which are sent only when they are new.
struct Stamps {
    std::uint64_t server = 0;
    std::uint64_t live = 0;
    std::uint64_t wiggle = 0;
};

/// From an attached window: a command, or else a wish for a snapshot.
struct Request {
    std::uint64_t number = 0;
    std::optional<Command> command;
    Stamps has;
    std::map<std::string, std::uint64_t> awaited;  ///< the places of its unanswered questions, by topic
};

struct Response {
    std::uint64_t number = 0;
    bool accepted = false;
    std::string refusal;      ///< why the server kept the command from its bench
    std::int64_t unixNs = 0;  ///< by the server's clock
    std::uint64_t place = 0;  ///< of a question, among those of all windows on its topic
    Stamps stamps;
    Snapshot snapshot;
};

template <class Message>
[[nodiscard]] std::string encode(const Message& message);
/// Throws InputError, also for another version's message. A message's banks point into `bytes`.
template <class Message>
[[nodiscard]] Message decode(std::string_view bytes);

/// Differs from any that was drawn before, here or elsewhere, and from 0.
[[nodiscard]] std::uint64_t freshToken();

}  // namespace beambench::bench::net
