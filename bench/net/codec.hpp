#pragma once

// Plain values as bytes, member by member, so that a new member needs no code here. Both ends must be one build of
// the structs, on little-endian hosts.

#include <boost/pfr/core.hpp>

#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "beambench/errors.hpp"

namespace beambench::bench::codec {

template <class T, template <class...> class Of>
inline constexpr bool kIs = false;
template <template <class...> class Of, class... Arguments>
inline constexpr bool kIs<Of<Arguments...>, Of> = true;

template <class T>
concept Number =
    (std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, char>) && !std::is_same_v<T, bool>;
template <class T>
concept Bytes = std::is_same_v<T, std::span<const std::byte>>;
template <class T>
concept Sequence = kIs<T, std::vector> || kIs<T, std::basic_string> || kIs<T, std::map>;
template <class T>
concept Tuple = requires { std::tuple_size<T>::value; };

class Writer {
public:
    explicit Writer(std::string& bytes) : bytes_(bytes) {}

    template <class T>
    void put(const T& value) {
        if constexpr (Number<T> || std::is_same_v<T, bool>) {
            bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
        } else if constexpr (Sequence<T> || Bytes<T>) {
            putAll(value);
        } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
            put(value.native());
        } else if constexpr (kIs<T, std::optional> || kIs<T, std::shared_ptr>) {
            put(static_cast<bool>(value));
            if (value) {
                put(*value);
            }
        } else if constexpr (kIs<T, std::variant>) {
            put(static_cast<std::uint8_t>(value.index()));
            std::visit([&](const auto& own) { put(own); }, value);
        } else if constexpr (Tuple<T>) {
            std::apply([&](const auto&... each) { (put(each), ...); }, value);
        } else if constexpr (!std::is_empty_v<T>) {
            boost::pfr::for_each_field(value, [&](const auto& member) { put(member); });
        }
    }

private:
    template <class T>
    void putAll(const T& values) {
        put(std::uint64_t{values.size()});
        if constexpr (Number<typename T::value_type>) {
            bytes_.append(reinterpret_cast<const char*>(values.data()),
                          values.size() * sizeof(typename T::value_type));
        } else {
            for (const auto& value : values) {
                put(value);
            }
        }
    }

    std::string& bytes_;
};

template <class T>
std::string pack(const T& value) {
    std::string bytes;
    Writer(bytes).put(value);
    return bytes;
}

/// Allocates only for what the bytes hold. Throws InputError.
class Reader {
public:
    explicit Reader(std::string_view bytes) : left_(bytes) {}

    [[nodiscard]] bool isAtEnd() const { return left_.empty(); }

    /// Into a value as it is constructed. A span of bytes then points into the message.
    template <class T>
    void get(T& value) {
        if constexpr (Number<T>) {
            std::memcpy(&value, take(1, sizeof value).data(), sizeof value);
        } else if constexpr (std::is_same_v<T, bool>) {
            value = next<std::uint8_t>() != 0;
        } else if constexpr (Bytes<T>) {
            value = std::as_bytes(std::span<const char>(take(next<std::uint64_t>(), 1)));
        } else if constexpr (Sequence<T>) {
            getAll(value);
        } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
            value = next<std::string>();
        } else if constexpr (kIs<T, std::optional>) {
            value = next<bool>() ? T(next<typename T::value_type>()) : std::nullopt;
        } else if constexpr (kIs<T, std::shared_ptr>) {
            using Own = std::remove_const_t<typename T::element_type>;
            value = next<bool>() ? std::make_shared<Own>(next<Own>()) : nullptr;
        } else if constexpr (kIs<T, std::variant>) {
            getOneOf(value, next<std::uint8_t>(), std::make_index_sequence<std::variant_size_v<T>>());
        } else if constexpr (Tuple<T>) {
            std::apply([&](auto&... each) { (get(each), ...); }, value);
        } else if constexpr (!std::is_empty_v<T>) {
            boost::pfr::for_each_field(value, [&](auto& member) { get(member); });
        }
    }

    template <class T>
    T next() {
        T value{};
        get(value);
        return value;
    }

private:
    std::string_view take(std::uint64_t count, std::size_t each) {
        if (count > left_.size() / each) {
            throw InputError("a message is cut short");
        }
        const std::string_view taken = left_.substr(0, count * each);
        left_.remove_prefix(taken.size());
        return taken;
    }

    template <class T>
    void getAll(T& values) {
        using Own = typename T::value_type;
        const auto count = next<std::uint64_t>();
        values.clear();
        if constexpr (Number<Own>) {
            const std::string_view bytes = take(count, sizeof(Own));
            values.resize(count);
            bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
        } else if constexpr (kIs<T, std::map>) {
            for (std::uint64_t i = 0; i < count; ++i) {
                values.insert(next<std::pair<typename T::key_type, typename T::mapped_type>>());
            }
        } else {
            static_assert(!std::is_empty_v<Own>, "a count could then ask for any amount of memory");
            for (std::uint64_t i = 0; i < count; ++i) {
                get(values.emplace_back());
            }
        }
    }

    template <class T, std::size_t... Each>
    void getOneOf(T& value, std::size_t index, std::index_sequence<Each...> /*all*/) {
        if (index >= sizeof...(Each)) {
            throw InputError("a message is of an unknown kind");
        }
        ((index == Each ? get(value.template emplace<Each>()) : void()), ...);
    }

    std::string_view left_;
};

}  // namespace beambench::bench::codec
