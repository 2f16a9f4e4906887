#pragma once

#include <map>
#include <memory>

#include "bench/control/answers.hpp"

namespace beambench::bench {

/// Has questions answered. Each topic has a thread of its own, and is answered in order. Only one thread at a time
/// may call.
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
    bool ask(const Ask& ask, const Activity& activity);
    /// Returns false if no question of that topic is being answered.
    bool cancel(const std::string& topic);
    [[nodiscard]] std::map<std::string, std::shared_ptr<const Reply>> replies() const;
    /// The answers that have been under way for more than a moment, and can be cancelled.
    [[nodiscard]] std::vector<Work> works() const;

private:
    class Topic;

    IdleCrate crate_;
    std::map<std::string, std::unique_ptr<Topic>> topics_;
};

}  // namespace beambench::bench
