#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>

namespace beambench::db {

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

template <class T>
std::span<const std::byte> bytesOf(const T& value) {
    return std::as_bytes(std::span(&value, 1));
}

inline std::string_view textOf(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace beambench::db
