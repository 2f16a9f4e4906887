#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <span>
#include <stdexcept>
#include <vector>

#include "beambench/backend.hpp"

namespace beambench::bench {

/// A ring buffer that passes records of any size from one thread to another. Each record is an Item and a
/// contiguous part of the buffer. A full ring makes the producer wait, so the consumer must go on popping until
/// the ring is closed and empty.
template <class Item>
class Ring {
public:
    static constexpr std::size_t kMaxRecords = 1024;

    explicit Ring(Buffer buffer) : buffer_(std::move(buffer)), records_(kMaxRecords) {}

    /// Waits for room, which is 64-byte aligned. A second call without push() cancels the first.
    std::span<std::byte> reserve(std::size_t bytes) {
        if (bytes > buffer_.bytes().size()) {
            throw std::length_error("a record is larger than its ring");
        }
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return place(bytes); });
        return buffer_.bytes().subspan(reserved_.begin, bytes);
    }

    void push(const Item& item) {
        const std::scoped_lock lock(mutex_);
        reserved_.item = item;
        records_[(oldest_ + count_++) % kMaxRecords] = reserved_;
        changed_.notify_all();
    }

    /// No more will be pushed.
    void close() {
        const std::scoped_lock lock(mutex_);
        closed_ = true;
        changed_.notify_all();
    }

    /// Waits for the oldest record, which stays until pop(). Null once the ring is closed and empty.
    Item* front() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return count_ > 0 || closed_; });
        return count_ > 0 ? &records_[oldest_].item : nullptr;
    }

    void pop() {
        const std::scoped_lock lock(mutex_);
        oldest_ = (oldest_ + 1) % kMaxRecords;
        --count_;
        changed_.notify_all();
    }

    /// How full it is, from 0 to 1.
    [[nodiscard]] double level() const {
        const std::scoped_lock lock(mutex_);
        if (count_ == 0) {
            return 0;
        }
        const std::size_t size = buffer_.bytes().size();
        const std::size_t held = newest().end + (isWrapped() ? size : 0) - records_[oldest_].begin;
        return std::min(std::max(static_cast<double>(held) / static_cast<double>(size),
                                 static_cast<double>(count_) / kMaxRecords),
                        1.0);
    }

private:
    static constexpr std::size_t kAlignment = 64;

    struct Record {
        std::size_t begin = 0;
        std::size_t end = 0;
        Item item{};
    };

    [[nodiscard]] const Record& newest() const { return records_[(oldest_ + count_ - 1) % kMaxRecords]; }
    [[nodiscard]] bool isWrapped() const { return newest().begin < records_[oldest_].begin; }

    bool place(std::size_t bytes) {
        const std::size_t padded = (bytes / kAlignment + 1) * kAlignment;
        std::size_t begin = 0;
        if (count_ > 0) {
            const bool fitsAfter = !isWrapped() && newest().end + bytes <= buffer_.bytes().size();
            begin = fitsAfter || isWrapped() ? newest().end : 0;
            if (count_ == kMaxRecords || (!fitsAfter && begin + padded > records_[oldest_].begin)) {
                return false;
            }
        }
        reserved_.begin = begin;
        reserved_.end = begin + padded;
        return true;
    }

    Buffer buffer_;
    mutable std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<Record> records_;
    std::size_t oldest_ = 0;
    std::size_t count_ = 0;
    Record reserved_;
    bool closed_ = false;
};

}  // namespace beambench::bench
