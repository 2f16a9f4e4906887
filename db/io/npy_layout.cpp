#include "db/io/npy_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "db/io/bytes.hpp"
#include "engine/inference/half.hpp"

namespace beambench::db {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMaxHeaderBytes = 65536;

template <class T>
constexpr NpyLayout::Type typeOf(std::string_view code) {
    return {code, sizeof(T),
            [](const std::byte* at, bool swapped) { return static_cast<double>(load<T>(at, swapped)); }};
}

double loadHalf(const std::byte* at, bool swapped) {
    return inference::fromHalf(load<std::uint16_t>(at, swapped));
}

constexpr std::array kTypes{typeOf<std::int8_t>("i1"),
                            typeOf<std::uint8_t>("u1"),
                            typeOf<std::int16_t>("i2"),
                            typeOf<std::uint16_t>("u2"),
                            typeOf<std::int32_t>("i4"),
                            typeOf<std::uint32_t>("u4"),
                            typeOf<std::int64_t>("i8"),
                            typeOf<std::uint64_t>("u8"),
                            typeOf<float>("f4"),
                            typeOf<double>("f8"),
                            typeOf<std::uint8_t>("b1"),
                            typeOf<long double>("f16"),
                            NpyLayout::Type{"f2", 2, loadHalf}};

/// The text after `key` in the header's dictionary.
std::string_view valueOf(std::string_view header, std::string_view key) {
    const std::size_t at =
        header.find_first_not_of("'\": ", std::min(header.find(key), header.size()) + key.size());
    return header.substr(std::min(at, header.size()));
}

std::vector<std::uint64_t> parseShape(const InputFile& file, std::string_view text) {
    std::vector<std::uint64_t> sizes;
    text = text.substr(0, text.find(')'));
    for (std::size_t at = 0; (at = text.find_first_not_of("(, L", at)) != std::string_view::npos;) {
        const auto parsed = std::from_chars(&text[at], text.data() + text.size(), sizes.emplace_back());
        if (parsed.ec != std::errc()) {
            file.fail("its header has no readable shape");
        }
        at = static_cast<std::size_t>(parsed.ptr - text.data());
    }
    return sizes;
}

}  // namespace

bool looksLikeNpy(std::span<const std::byte> start) {
    return textOf(start).starts_with(kMagic);
}

NpyLayout readNpyLayout(const InputFile& file, std::string_view usualType, std::uint64_t offset) {
    std::array<std::byte, 12> start{};
    if (file.readAt(offset, start) < start.size() || !looksLikeNpy(start)) {
        file.fail("is not a .npy file");
    }
    const bool firstVersion = start[6] == std::byte{1};
    const std::size_t size = firstVersion ? load<std::uint16_t>(&start[8]) : load<std::uint32_t>(&start[8]);
    const std::uint64_t begin = offset + (firstVersion ? 10 : 12);
    if (size > kMaxHeaderBytes || begin + size > file.size()) {
        file.fail(fmt::format("its header claims {} bytes, more than the file holds or the limit of {}", size,
                              kMaxHeaderBytes));
    }
    std::string header(size, '\0');
    header.resize(file.readAt(begin, std::as_writable_bytes(std::span(header))));

    const std::string_view code = valueOf(header, "descr");
    const std::string_view name = code.substr(0, code.find_first_of("'\""));
    const auto* type = std::ranges::find(kTypes, name.substr(name.empty() ? 0 : 1), &NpyLayout::Type::code);
    if (type == kTypes.end()) {
        file.fail(fmt::format("its type, '{}', is no real number: save it as {}", name.substr(0, 40), usualType));
    }
    return {*type, name.starts_with('>'), valueOf(header, "fortran_order").starts_with("True"),
            parseShape(file, valueOf(header, "shape")), begin + size};
}

bool npyStartsAt(const InputFile& file, std::uint64_t offset) {
    std::array<std::byte, 12> start{};
    return file.readAt(offset, start) == start.size() && looksLikeNpy(start) &&
           offset + start.size() + load<std::uint16_t>(&start[8]) - 2 <= file.size();
}

std::string npyHeader(std::string_view code, std::span<const std::uint64_t> shape) {
    constexpr std::size_t kLeadBytes = 10;
    const std::string dictionary = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                               code, fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
    const std::size_t size = ((kLeadBytes + dictionary.size()) / 128 * 128) + 128 - kLeadBytes;
    return fmt::format("{}\x01{}{}{}{:<{}}\n", kMagic, '\0', static_cast<char>(size % 256),
                       static_cast<char>(size / 256), dictionary, size - 1);
}

}  // namespace beambench::db
