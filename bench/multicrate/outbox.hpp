#pragma once

#include <condition_variable>
#include <deque>

#include "bench/multicrate/event_builder.hpp"
#include "bench/multicrate/messages.hpp"

namespace beambench::bench {

/// Queues one crate's fragment messages between its supervisor's thread and the network. A message counts against
/// the room until the builder confirms that it has left the builder's own queue.
class Outbox {
public:
    Outbox(const net::FragmentMessage& label, std::size_t mostBytes) : label_(label), mostBytes_(mostBytes) {}

    /// Copies the fragment, and waits until the builder would have room for it.
    void post(std::uint64_t epoch, const Fragment& fragment) {
        ++label_.number;
        label_.epoch = epoch;
        label_.fragment = fragment;
        net::Packet packet = net::encode(label_);
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] {
            return abandoned_ || (bytes_ < mostBytes_ && sizes_.size() < EventBuilder::kMostFragments);
        });
        ++made_;
        if (!abandoned_) {
            bytes_ += sizes_.emplace_back(packet.head.size() + packet.data.size());
            unsent_.push_back(std::move(packet));
        }
    }

    /// Sends the waiting messages until `send` returns false. Returns how many have been sent since the start.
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

    /// From now on, fragments are counted and dropped, so that post() never waits.
    void abandon() {
        const std::scoped_lock lock(mutex_);
        abandoned_ = true;
        changed_.notify_all();
    }

    /// How many messages were made, and how many the builder has confirmed.
    [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> counts() const {
        const std::scoped_lock lock(mutex_);
        return {made_, confirmed_};
    }

private:
    net::FragmentMessage label_;
    std::size_t mostBytes_;
    mutable std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<net::Packet> unsent_;
    std::deque<std::size_t> sizes_;  ///< in bytes, of each message that is not yet confirmed
    std::size_t bytes_ = 0;
    std::uint64_t made_ = 0;
    std::uint64_t sent_ = 0;
    std::uint64_t confirmed_ = 0;
    bool abandoned_ = false;
};

}  // namespace beambench::bench
