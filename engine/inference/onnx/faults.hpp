#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "beambench/errors.hpp"

namespace beambench::inference {

/// Collects what is wrong with a model, so that one message can name all of it.
class Faults {
public:
    void add(std::string fault) {
        if (++count_ <= kMostNamed) {
            named_.push_back(std::move(fault));
        }
    }

    /// Notes an InputError of the work, with the place in front.
    template <class Work>
    void attempt(const std::string& place, const Work& work) {  // NOLINT(misc-no-recursion): see Lowering
        try {
            work();
        } catch (const InputError& error) {
            add(place + ": " + error.what());
        }
    }

    /// Whether further faults would only be counted.
    [[nodiscard]] bool isFull() const { return count_ >= kMostNamed; }

    /// Throws InputError if there is any.
    void raise() const {
        if (count_ > 0) {
            throw InputError(fmt::format(
                "{}{}", fmt::join(named_, ". Also: "),
                count_ > kMostNamed ? fmt::format(". There are {} more faults", count_ - kMostNamed) : ""));
        }
    }

private:
    static constexpr std::size_t kMostNamed = 20;

    std::vector<std::string> named_;
    std::size_t count_ = 0;
};

}  // namespace beambench::inference
