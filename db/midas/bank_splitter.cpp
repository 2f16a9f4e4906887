#include "db/midas/bank_splitter.hpp"

#include <md5.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>

#include "db/io/bytes.hpp"
#include "db/midas/midas_format.hpp"

namespace beambench::db::midas {
namespace {

constexpr std::string_view kUneven = "an event's banks do not add up";

bool isBankFormat(std::uint32_t flags) {
    return flags == kBanks16 || flags == kBanks32 || flags == kBanks32Aligned;
}

/// Banks may be in another byte order than the event's header.
bool areSwapped(std::span<const std::byte> body) {
    return !isBankFormat(load<std::uint32_t>(&body[4]));
}

void swapNumbers(std::span<std::byte> data, std::uint32_t type) {
    constexpr std::array<std::size_t, 19> kSizes{1, 1, 1, 1, 2, 2, 4, 4, 4, 4, 8, 4, 1, 1, 1, 1, 1, 8, 8};
    const std::size_t size = type < kSizes.size() ? kSizes.at(type) : 1;
    for (; size > 1 && data.size() >= size; data = data.subspan(size)) {
        std::ranges::reverse(data.first(size));
    }
}

/// Whether g-2 compressed this bank. FZnn holds a whole event, and a name that starts in lower case holds one
/// bank. Both are an MD5 sum followed by a zlib stream.
bool isCompressed(const Bank& bank) {
    const auto isIn = [&](std::size_t at, char first, char last) {
        return bank.name[at] >= first && bank.name[at] <= last;
    };
    if (bank.type != static_cast<std::uint32_t>(Type::U8) || bank.name.size() != 4 ||
        bank.data.size() < MD5_DIGEST_LENGTH + 2) {
        return false;
    }
    const auto zlibHeader = load<std::uint16_t>(&bank.data[MD5_DIGEST_LENGTH], true);
    return (bank.name.starts_with("FZ") || (isIn(0, 'a', 'z') && isIn(1, 'A', 'Z'))) && isIn(2, '0', '9') &&
           isIn(3, '0', '9') && (zlibHeader & 0x0F00U) == 0x0800 && zlibHeader % 31 == 0;
}

/// Returns false if the content has more than `most` bytes. g-2 never finishes the zlib stream, so only the MD5
/// sum can tell that it is whole.
bool inflateBank(std::span<const std::byte> from, std::size_t most, std::vector<std::byte>& to) {
    z_stream stream{};
    if (inflateInit(&stream) != Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, decltype(&inflateEnd)> ending(&stream, inflateEnd);
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the library only reads it
    stream.next_in = const_cast<Bytef*>(reinterpret_cast<const Bytef*>(from.data()));
    stream.avail_in = static_cast<uInt>(from.size());
    for (int result = Z_OK; result == Z_OK && stream.avail_out == 0 && stream.total_out <= most;) {
        to.resize(std::min(2 * (to.size() + from.size()), most + 1));
        stream.next_out = reinterpret_cast<Bytef*>(&to[stream.total_out]);
        stream.avail_out = static_cast<uInt>(to.size() - stream.total_out);
        result = inflate(&stream, Z_NO_FLUSH);
    }
    to.resize(stream.total_out);
    return to.size() <= most;
}

bool hasSum(std::span<const std::byte> bytes, std::span<const std::byte> sum) {
    MD5_CTX context{};
    std::array<std::uint8_t, MD5_DIGEST_LENGTH> found{};
    MD5Init(&context);
    MD5Update(&context, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
    MD5Final(found.data(), &context);
    return std::ranges::equal(bytesOf(found), sum);
}

}  // namespace

std::optional<std::uint64_t> claimedBytes(std::span<const std::byte> body) {
    if (body.size() < kBanksHeaderBytes) {
        return std::nullopt;
    }
    if (!areSwapped(body)) {
        return load<std::uint32_t>(body.data()) + kBanksHeaderBytes;
    }
    return isBankFormat(load<std::uint32_t>(&body[4], true))
               ? std::optional(load<std::uint32_t>(body.data(), true) + kBanksHeaderBytes)
               : std::nullopt;
}

std::span<const Bank> BankSplitter::split(std::span<std::byte> body) {
    banks_.clear();
    unpacked_.clear();
    unpackedBytes_ = compressed_ = 0;
    fault_ = {};
    splitBody(body);
    if (std::ranges::any_of(banks_, isCompressed)) {
        stored_.swap(banks_);
        banks_.clear();
        for (const Bank& bank : stored_) {
            if (isCompressed(bank)) {
                unpack(bank);
            } else {
                banks_.push_back(bank);
            }
        }
    }
    return banks_;
}

std::span<const Bank> BankSplitter::splitUnswapped(std::span<const std::byte> body) {
    const bool isOwnOrder = claimedBytes(body) && !areSwapped(body);
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): only a body in the other order would be changed
    return split({const_cast<std::byte*>(body.data()), isOwnOrder ? body.size() : 0});
}

void BankSplitter::splitBody(std::span<std::byte> body) {
    if (claimedBytes(body)) {
        const bool swapped = areSwapped(body);
        splitBanks(body.subspan(kBanksHeaderBytes), load<std::uint32_t>(&body[4], swapped), swapped);
    } else if (!body.empty()) {
        fault_ = kUneven;
    }
}

void BankSplitter::splitBanks(std::span<std::byte> banks, std::uint32_t flags, bool swapped) {
    const bool narrow = flags == kBanks16;
    const std::size_t wideBytes = flags == kBanks32 ? 12 : 16;
    const std::size_t headerBytes = narrow ? 8 : wideBytes;
    while (banks.size() >= headerBytes) {
        const std::string_view name = textOf(banks.first(4));
        const std::uint32_t type =
            narrow ? load<std::uint16_t>(&banks[4], swapped) : load<std::uint32_t>(&banks[4], swapped);
        const std::uint32_t size =
            narrow ? load<std::uint16_t>(&banks[6], swapped) : load<std::uint32_t>(&banks[8], swapped);
        if (size > banks.size() - headerBytes) {
            break;
        }
        banks = banks.subspan(headerBytes);
        if (swapped) {
            swapNumbers(banks.first(size), type);
        }
        banks_.push_back({name.substr(0, name.find('\0')), type, banks.first(size)});
        banks = banks.subspan(std::min<std::size_t>(padded(size), banks.size()));
    }
    fault_ = banks.empty() ? fault_ : kUneven;
}

void BankSplitter::unpack(const Bank& bank) {
    ++compressed_;
    std::vector<std::byte>& content = unpacked_.emplace_back();
    const bool fits =
        inflateBank(bank.data.subspan(MD5_DIGEST_LENGTH), kMaxUnpackedBytes - unpackedBytes_, content);
    unpackedBytes_ = std::min(unpackedBytes_ + content.size(), kMaxUnpackedBytes);
    if (!fits || !hasSum(content, bank.data.first(MD5_DIGEST_LENGTH))) {
        fault_ = fits ? "a compressed bank does not match its MD5 sum"
                      : "an event's compressed banks hold more than the limit of 1 GiB";
        unpacked_.pop_back();
        banks_.push_back(bank);
    } else if (bank.name.starts_with('F')) {
        // The compressed event may or may not include its event header.
        const bool bare = claimedBytes(content) || content.size() < sizeof(EventHeader);
        splitBody(std::span(content).subspan(bare ? 0 : sizeof(EventHeader)));
    } else {
        splitBanks(content, kBanks32, false);
    }
}

}  // namespace beambench::db::midas
