#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace beambench::wire {

/// Reads a value from bytes of any alignment. With `swapped`, they are in the opposite of the host's byte order.
template <class T>
T load(const std::byte* at, bool swapped = false) {
    std::array<std::byte, sizeof(T)> bytes{};
    std::memcpy(bytes.data(), at, sizeof(T));
    if (swapped) {
        std::ranges::reverse(bytes);
    }
    return std::bit_cast<T>(bytes);
}

/// The reverse of load().
template <class T>
void store(T value, void* at, bool swapped = false) {
    auto bytes = std::bit_cast<std::array<std::byte, sizeof(T)>>(value);
    if (swapped) {
        std::ranges::reverse(bytes);
    }
    std::memcpy(at, bytes.data(), sizeof(T));
}

template <class T>
std::span<const std::byte> bytesOf(const T& value) {
    return std::as_bytes(std::span(&value, 1));
}

inline std::string_view textOf(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// A header whose fields have fixed places. The caller makes sure that it is long enough.
struct HeaderFields {
    std::span<const std::byte> bytes;
    bool isBigEndian = false;

    template <class T>
    [[nodiscard]] T at(std::size_t offset) const {
        return load<T>(&bytes[offset], isBigEndian);
    }

    /// A text that ends at its first zero. Blanks at its end are dropped, and what is not plain ASCII becomes '?'.
    [[nodiscard]] std::string text(std::size_t offset, std::size_t size) const {
        const std::string_view all = textOf(bytes.subspan(offset, size));
        std::string own(all.substr(0, all.find('\0')));
        own.erase(own.find_last_not_of(' ') + 1);
        std::ranges::replace_if(own, [](char c) { return c < ' ' || c > '~'; }, '?');
        return own;
    }
};

}  // namespace beambench::wire
