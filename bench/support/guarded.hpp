#pragma once

#include <mutex>

namespace beambench::bench {

/// A value that threads share. It is changed only under its lock, and read only as a copy.
template <class T>
class Guarded {
public:
    template <class Change>
    void update(Change change) {
        const std::scoped_lock lock(mutex_);
        change(value_);
    }

    [[nodiscard]] T copy() const {
        const std::scoped_lock lock(mutex_);
        return value_;
    }

private:
    mutable std::mutex mutex_;
    T value_{};
};

}  // namespace beambench::bench
