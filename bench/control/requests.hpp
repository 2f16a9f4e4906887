#pragma once

#include <map>
#include <memory>

#include "bench/api/bench.hpp"

namespace beambench::bench {

/// Who else is using the crate when a question is asked.
struct CrateUse {
    bool busy = false;  ///< a procedure is using it, or a run is setting it up
    std::optional<db::RunHeader> run;
    std::optional<std::uint32_t> crate;  ///< the one that is shown, of several
};

/// Answers questions. Each topic has a thread of its own, and is answered in order. Only one thread at a time may
/// call.
class Requests {
public:
    static constexpr std::size_t kMostTopics = 64;
    static constexpr std::size_t kMostWaiting = 16;

    Requests();
    Requests(const Requests&) = delete;
    Requests& operator=(const Requests&) = delete;
    /// Waits for the answers that are under way, and drops the other questions.
    ~Requests();

    /// Returns false if too many questions or topics are waiting.
    bool ask(const Ask& ask, const CrateUse& use);
    [[nodiscard]] std::map<std::string, std::shared_ptr<const Reply>> replies() const;

private:
    class IdleCrate;
    class Answerer;
    class Topic;

    std::unique_ptr<IdleCrate> crate_;
    std::map<std::string, std::unique_ptr<Topic>> topics_;
};

}  // namespace beambench::bench
