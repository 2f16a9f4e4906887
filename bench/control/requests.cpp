#include "bench/control/requests.hpp"

#include <condition_variable>
#include <deque>
#include <thread>

#include "db/io/progress.hpp"

namespace beambench::bench {
namespace {

/// What the bench is doing for a question that can be cancelled although it may report no progress. Empty for
/// others.
std::string taskOf(const Question& question) {
    if (const auto* bias = std::get_if<SetBias>(&question)) {
        return bias->volts ? "ramping the bias" : "";
    }
    if (const auto* drive = std::get_if<DriveStage>(&question)) {
        return drive->action != DriveStage::Action::Stop ? "moving the stage" : "";
    }
    if (std::holds_alternative<ComputeFiles>(question)) {
        return "computing";
    }
    return std::holds_alternative<TuneToSignal>(question) ? "looking at the signal" : "";
}

/// Whether the question only reads files, so that it may be ended at any of their bytes.
bool mayEndAnywhere(const Question& question) {
    return !std::holds_alternative<SetBias>(question) && !std::holds_alternative<DriveStage>(question) &&
           !std::holds_alternative<SignProcedure>(question);
}

}  // namespace

class Requests::Topic {
public:
    explicit Topic(IdleCrate& crate)
        : thread_([this, &crate](const std::stop_token& stop) { serve(crate, stop); }) {}

    bool add(const Ask& ask, const Activity& activity) {
        const std::scoped_lock lock(mutex_);
        if (waiting_.size() >= kMostWaiting) {
            return false;
        }
        waiting_.emplace_back(ask, activity);
        asked_.notify_one();
        return true;
    }

    bool cancel() {
        const std::scoped_lock lock(mutex_);
        isCancelled_ = work_.has_value();
        return isCancelled_;
    }

    [[nodiscard]] std::shared_ptr<const Reply> reply() const {
        const std::scoped_lock lock(mutex_);
        return reply_;
    }

    [[nodiscard]] std::optional<Work> work() const {
        const std::scoped_lock lock(mutex_);
        const bool isLong =
            work_ && !work_->task.empty() && Clock::now() > began_ + std::chrono::milliseconds(400);
        return isLong ? work_ : std::nullopt;
    }

private:
    using Clock = std::chrono::steady_clock;

    Reply answer(const Ask& ask, const Activity& activity, Conversation& conversation) {
        const db::ThreadProgress progress([&](std::string_view task, double share) {
            if (!task.empty() && mayEndAnywhere(ask.question) && conversation.isCancelled()) {
                throw InputError("it was cancelled");
            }
            const std::scoped_lock lock(mutex_);
            work_ =
                task.empty() ? Work{ask.topic, taskOf(ask.question)} : Work{ask.topic, std::string(task), share};
        });
        try {
            return answerQuestion(ask, activity, conversation);
        } catch (const std::exception& error) {
            return {.error = error.what(), .badInput = dynamic_cast<const InputError*>(&error) != nullptr};
        }
    }

    void serve(IdleCrate& crate, const std::stop_token& stop) {
        const auto isEnded = [&](bool byNewerQuestion) {
            const std::scoped_lock guard(mutex_);
            return stop.stop_requested() || isCancelled_ || (byNewerQuestion && !waiting_.empty());
        };
        Conversation conversation{crate, [&] { return isEnded(false); }, [&] { return isEnded(true); }};
        std::unique_lock lock(mutex_);
        while (asked_.wait(lock, stop, [this] { return !waiting_.empty(); }) && !stop.stop_requested()) {
            const auto [ask, activity] = std::move(waiting_.front());
            waiting_.pop_front();
            work_ = Work{ask.topic, taskOf(ask.question)};
            began_ = Clock::now();
            isCancelled_ = false;
            lock.unlock();
            Reply reply = answer(ask, activity, conversation);
            lock.lock();
            work_.reset();
            reply.number = reply_->number + 1;
            reply_ = std::make_shared<const Reply>(std::move(reply));
        }
    }

    mutable std::mutex mutex_;
    std::condition_variable_any asked_;
    std::deque<std::pair<Ask, Activity>> waiting_;
    std::optional<Work> work_;  ///< on the present question
    Clock::time_point began_;
    bool isCancelled_ = false;
    std::shared_ptr<const Reply> reply_ = std::make_shared<const Reply>();
    std::jthread thread_;
};

Requests::Requests() = default;

Requests::~Requests() = default;

bool Requests::ask(const Ask& ask, const Activity& activity) {
    if (!topics_.contains(ask.topic) && topics_.size() < kMostTopics) {
        topics_[ask.topic] = std::make_unique<Topic>(crate_);
    }
    return topics_.contains(ask.topic) && topics_.at(ask.topic)->add(ask, activity);
}

bool Requests::cancel(const std::string& topic) {
    return topics_.contains(topic) && topics_.at(topic)->cancel();
}

std::map<std::string, std::shared_ptr<const Reply>> Requests::replies() const {
    std::map<std::string, std::shared_ptr<const Reply>> replies;
    for (const auto& [name, topic] : topics_) {
        replies[name] = topic->reply();
    }
    return replies;
}

std::vector<Work> Requests::works() const {
    std::vector<Work> all;
    for (const auto& [name, topic] : topics_) {
        if (const std::optional<Work> work = topic->work()) {
            all.push_back(*work);
        }
    }
    return all;
}

}  // namespace beambench::bench
