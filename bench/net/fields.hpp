#pragma once

// Copies between a C++ struct and its Protocol Buffers message, with one list of fields for both directions:
//
//     void linkFields(Fields& field, Alarm& alarm) {
//         field("name", alarm.name);
//         field("active", alarm.active);
//     }
//
// The list must name every field of the message, in the order of the .proto file. If it does not, the first use
// throws std::logic_error. Declare it in the namespace net, before the lists that use it, and as `static` rather
// than in an unnamed namespace, where Fields would not find it.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace google::protobuf {
class FieldDescriptor;
class Message;
}  // namespace google::protobuf

namespace beambench::bench::net {

/// What all the fields of one packet share.
struct Transfer {
    bool isReading = false;         ///< from the message into the struct
    std::string_view receivedData;  ///< the second frame, when reading
    std::size_t takenBytes = 0;     ///< how much of it the fields have referred to so far
    std::string dataToSend;         ///< the second frame, when writing
};

class Fields {
public:
    Fields(google::protobuf::Message& message, Transfer& transfer) : message_(message), transfer_(transfer) {}

    [[nodiscard]] bool isReading() const { return transfer_.isReading; }

    /// A number, enum, text or path, a struct with a linkFields of its own, or an optional, shared pointer, vector
    /// or map of those.
    template <class T>
    void operator()(std::string_view name, T& value) {
        copy(next(name), value);
    }

    /// A repeated field, for a vector that has a linkFields of its own.
    template <class T>
    void elements(std::string_view name, std::vector<T>& values) {
        copyElements(next(name), values);
    }

    /// One member of every row, as a repeated field. A long list travels so, since a message for each row would be
    /// slow. All fields of this message must be columns.
    template <class Row, class Member>
    void column(std::string_view name, std::vector<Row>& rows, const Member& member) {
        const Slot slot = next(name);
        if (isReading()) {
            rows.resize(columnLength(slot));
        }
        for (int index = 0; Row & row : rows) {
            copy({slot.field, index++}, std::invoke(member, row));
        }
    }

    /// A DataRange: the bytes travel in the second frame. After reading, they point into that frame.
    void bare(std::string_view name, std::span<const std::byte>& bytes);

    template <class T>
        requires std::is_trivially_copyable_v<T>
    void bare(std::string_view name, std::vector<T>& values) {
        static_assert(std::endian::native == std::endian::little, "the protocol's arrays are little-endian");
        std::span<const std::byte> bytes = std::as_bytes(std::span(values));
        bare(name, bytes);
        if (isReading()) {
            require(bytes.size() % sizeof(T) == 0, "has an array that ends in the middle of a value");
            values.resize(bytes.size() / sizeof(T));
            std::ranges::copy(bytes, std::as_writable_bytes(std::span(values)).begin());
        }
    }

    /// A oneof, with a name for each of the variant's types. std::monostate has no field, and an empty name.
    template <class... Ts>
    void oneOf(std::variant<Ts...>& value, const std::array<std::string_view, sizeof...(Ts)>& names) {
        std::size_t index = 0;
        bool isPresent = false;
        ((isPresent = copyIfChosen<Ts>(value, names.at(index++)) || isPresent), ...);
        require(isPresent || names.front().empty(), "is of a kind that this program does not know");
    }

    /// When reading, throws InputError unless `holds`. `fault` continues a sentence about this message.
    void require(bool holds, std::string_view fault) const;

    /// Copies the whole message to or from `value`.
    template <class T>
    void linkAll(T& value) {
        linkFields(*this, value);
        requireAllLinked();
    }

    /// One function both reads and writes a struct, so it takes the struct as not const. Writing changes nothing.
    template <class T>
    [[nodiscard]] static T& forWriting(const T& value) {
        return const_cast<T&>(value);  // NOLINT(cppcoreguidelines-pro-type-const-cast)
    }

private:
    /// A field, or one element of a repeated field.
    struct Slot {
        const google::protobuf::FieldDescriptor* field = nullptr;
        int index = -1;
    };

    template <class T>
    static constexpr bool kIsMessage = requires(Fields& fields, T& value) { linkFields(fields, value); };

    Slot next();
    Slot next(std::string_view name);
    void requireAllLinked() const;
    [[nodiscard]] bool has(Slot slot) const;
    [[nodiscard]] std::size_t length(Slot slot) const;
    [[nodiscard]] std::size_t columnLength(Slot slot) const;
    [[nodiscard]] Fields child(Slot slot);

    void copyNumber(Slot slot, std::int64_t& value);
    void copyNumber(Slot slot, std::uint64_t& value);
    void copyNumber(Slot slot, double& value);
    void copy(Slot slot, std::string& text);
    void copy(Slot slot, std::filesystem::path& path);

    template <class T>
        requires kIsMessage<T>
    void copy(Slot slot, T& value) {
        child(slot).linkAll(value);
    }

    template <class T>
        requires(std::is_arithmetic_v<T> || std::is_enum_v<T>)
    void copy(Slot slot, T& value) {
        using Whole = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
        using Wide = std::conditional_t<std::is_floating_point_v<T>, double, Whole>;
        auto wide = static_cast<Wide>(value);
        copyNumber(slot, wide);
        if (isReading()) {
            value = static_cast<T>(wide);
            if constexpr (!std::is_floating_point_v<T>) {
                require(static_cast<Wide>(value) == wide, "has a number that is out of range");
            }
        }
    }

    template <class T>
    void copy(Slot slot, std::optional<T>& value) {
        if (isReading()) {
            value = has(slot) ? std::optional(T{}) : std::nullopt;
        }
        if (value) {
            copy(slot, *value);
        }
    }

    template <class T>
    void copy(Slot slot, std::shared_ptr<const T>& value) {
        if (isReading()) {
            const auto received = has(slot) ? std::make_shared<T>() : nullptr;
            if (received) {
                copy(slot, *received);
            }
            value = received;
        } else if (value) {
            copy(slot, forWriting(*value));
        }
    }

    template <class T>
        requires(!kIsMessage<std::vector<T>>)
    void copy(Slot slot, std::vector<T>& values) {
        copyElements(slot, values);
    }

    template <class T>
    void copyElements(Slot slot, std::vector<T>& values) {
        if (isReading()) {
            values.resize(length(slot));
        }
        for (int index = 0; T & value : values) {
            copy({slot.field, index++}, value);
        }
    }

    /// A message of two fields, whatever their names.
    template <class First, class Second>
    void copy(Slot slot, std::pair<First, Second>& pair) {
        Fields both = child(slot);
        both.copy(both.next(), pair.first);
        both.copy(both.next(), pair.second);
        both.requireAllLinked();
    }

    template <class Key, class Value>
    void copy(Slot slot, std::map<Key, Value>& map) {
        std::vector<std::pair<Key, Value>> entries(map.begin(), map.end());
        copy(slot, entries);
        if (isReading()) {
            map = std::map<Key, Value>(std::make_move_iterator(entries.begin()),
                                       std::make_move_iterator(entries.end()));
        }
    }

    template <class T, class Variant>
    bool copyIfChosen(Variant& value, std::string_view name) {
        if constexpr (std::is_same_v<T, std::monostate>) {
            return false;
        } else {
            const Slot slot = next(name);
            if (isReading() ? !has(slot) : !std::holds_alternative<T>(value)) {
                return false;
            }
            if (isReading()) {
                value = T{};
            }
            if constexpr (std::is_empty_v<T>) {
                child(slot).requireAllLinked();
            } else {
                copy(slot, std::get<T>(value));
            }
            return true;
        }
    }

    google::protobuf::Message& message_;
    Transfer& transfer_;
    int linked_ = 0;  ///< how many of the message's fields have been named
};

}  // namespace beambench::bench::net
