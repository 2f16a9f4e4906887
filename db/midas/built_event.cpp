#include "db/midas/built_event.hpp"

#include <algorithm>

#include "beambench/errors.hpp"
#include "db/io/bytes.hpp"

namespace beambench::db {
namespace {

constexpr std::size_t kEventHeader = 8;
constexpr std::size_t kBankHeader = 12;
constexpr std::size_t kInfoAt = kEventHeader + kBankHeader;
constexpr std::string_view kName = "BE00";
constexpr std::size_t kWords = 3;  ///< the words of BE00 that come before the list of missing crates

void append(std::vector<std::byte>& event, std::span<const std::byte> bytes) {
    if (event.size() + bytes.size() > UINT32_MAX) {
        throw DeviceError("an event is larger than the 4 GiB that MIDAS allows: raise record.raw_prescale");
    }
    event.insert(event.end(), bytes.begin(), bytes.end());
    std::ranges::copy(bytesOf(static_cast<std::uint32_t>(event.size() - kEventHeader)), event.begin());
}

}  // namespace

std::optional<EventInfo> leadingInfo(std::span<const std::byte> banks) {
    if (banks.size() < kInfoAt + sizeof(EventInfo) ||
        load<std::uint32_t>(banks.data()) != banks.size() - kEventHeader ||
        banks[kEventHeader] != std::byte{'C'} || banks[kEventHeader + 1] != std::byte{'I'}) {
        return std::nullopt;
    }
    return load<EventInfo>(&banks[kInfoAt]);
}

void beginBuiltEvent(const BuildInfo& info, std::vector<std::byte>& event) {
    const auto bytes = static_cast<std::uint32_t>((kWords + info.missing.size()) * sizeof(std::int64_t));
    event.clear();
    append(event, bytesOf(std::array{0U, midas::kBanks32}));
    append(event, std::as_bytes(std::span(kName)));
    append(event, bytesOf(std::array{static_cast<std::uint32_t>(midas::Type::I64), bytes}));
    append(event, bytesOf(std::array{info.fill, info.trigger, info.flags}));
    append(event, std::as_bytes(std::span(info.missing)));
}

void addToBuiltEvent(std::span<const std::byte> banks, const EventInfo& info, std::vector<std::byte>& event) {
    append(event, banks.subspan(kEventHeader, kBankHeader));
    append(event, bytesOf(info));
    append(event, banks.subspan(kInfoAt + sizeof info));
}

std::optional<BuildInfo> buildInfoOf(const midas::Event& event) {
    const auto bank = std::ranges::find(event.banks, kName, &midas::Bank::name);
    if (bank == event.banks.end() || bank->data.size() < kWords * sizeof(std::int64_t)) {
        return std::nullopt;
    }
    const auto word = [&](std::size_t i) { return load<std::int64_t>(&bank->data[i * sizeof(std::int64_t)]); };
    BuildInfo info{word(0), word(1), word(2)};
    for (std::size_t i = kWords; i < bank->data.size() / sizeof(std::int64_t); ++i) {
        info.missing.push_back(word(i));
    }
    return info;
}

}  // namespace beambench::db
