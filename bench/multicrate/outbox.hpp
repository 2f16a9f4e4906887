#pragma once

#include <condition_variable>
#include <deque>

#include "bench/multicrate/event_builder.hpp"
#include "bench/multicrate/messages.hpp"

namespace beambench::bench {

/// One crate's messages, from its supervisor's thread until the builder has taken them.
class Outbox {
public:
    Outbox(const net::FragmentMessage& label, std::size_t mostBytes) : label_(label), mostBytes_(mostBytes) {}

    /// Waits until the builder would have room.
    void post(std::uint64_t epoch, const Fragment& fragment) {
        ++label_.number;
        label_.epoch = epoch;
        label_.fragment = fragment;
        std::string bytes = net::encode(net::FromFrontEnd(label_));
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] {
            return abandoned_ || (bytes_ < mostBytes_ && sizes_.size() < EventBuilder::kMostFragments);
        });
        ++made_;
        if (!abandoned_) {
            bytes_ += sizes_.emplace_back(bytes.size());
            unsent_.push_back(std::move(bytes));
        }
    }

    /// Returns how many have been sent in all. `send` may refuse.
    template <class Send>
    std::uint64_t flush(const Send& send) {
        const std::scoped_lock lock(mutex_);
        for (; !unsent_.empty() && send(unsent_.front()); ++sent_) {
            unsent_.pop_front();
        }
        return sent_;
    }

    void confirm(std::uint64_t taken) {
        const std::scoped_lock lock(mutex_);
        for (; confirmed_ < std::min(taken, sent_); ++confirmed_) {
            bytes_ -= sizes_.front();
            sizes_.pop_front();
        }
        changed_.notify_all();
    }

    /// From now on they are only counted.
    void abandon() {
        const std::scoped_lock lock(mutex_);
        abandoned_ = true;
        changed_.notify_all();
    }

    /// Those made, and those confirmed.
    [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> counts() const {
        const std::scoped_lock lock(mutex_);
        return {made_, confirmed_};
    }

private:
    net::FragmentMessage label_;
    std::size_t mostBytes_;
    mutable std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::string> unsent_;
    std::deque<std::size_t> sizes_;  ///< of all that are not confirmed
    std::size_t bytes_ = 0;
    std::uint64_t made_ = 0;
    std::uint64_t sent_ = 0;
    std::uint64_t confirmed_ = 0;
    bool abandoned_ = false;
};

}  // namespace beambench::bench
