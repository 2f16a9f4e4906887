#pragma once

#include <exception>

#include "bench/support/guarded.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench {

/// Keeps the first error of several threads, and logs the later ones.
class FirstError {
public:
    /// Returns false if `work` threw.
    template <class Work>
    bool attempt(const Work& work) {
        try {
            work();
            return true;
        } catch (const std::exception& error) {
            first_.update([&](std::exception_ptr& first) {
                if (first) {
                    logError(error.what());
                } else {
                    first = std::current_exception();
                }
            });
            return false;
        }
    }

    [[nodiscard]] std::exception_ptr get() const { return first_.copy(); }

private:
    Guarded<std::exception_ptr> first_;
};

/// The error's message, or an empty text if there is no error.
inline std::string textOf(const std::exception_ptr& error) {
    try {
        if (error) {
            std::rethrow_exception(error);
        }
        return "";
    } catch (const std::exception& thrown) {
        return thrown.what();
    }
}

}  // namespace beambench::bench
