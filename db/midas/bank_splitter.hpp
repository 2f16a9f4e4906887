#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace beambench::db::midas {

inline constexpr std::size_t kBanksHeaderBytes = 8;
/// The most bytes that the compressed banks of one event may unpack to.
inline constexpr std::size_t kMaxUnpackedBytes = std::size_t{1} << 30;

struct Bank {
    std::string_view name;
    std::uint32_t type = 0;
    std::span<const std::byte> data;  ///< not aligned; numbers are in the host's byte order
};

/// The size that an event's body claims, if it starts with a valid bank header.
[[nodiscard]] std::optional<std::uint64_t> claimedBytes(std::span<const std::byte> body);

/// Takes an event's body apart: 16-bit, 32-bit or aligned banks in either byte order. g-2's compressed banks are
/// replaced by those that they hold.
class BankSplitter {
public:
    /// Swaps the byte order of the body's numbers in place if need be. The banks are valid until the next call.
    std::span<const Bank> split(std::span<std::byte> body);

    /// The same for a body in this host's byte order. One in the other order gives no banks.
    std::span<const Bank> splitUnswapped(std::span<const std::byte> body);

    /// What was wrong with the last body; empty if nothing was. split() still gave all the banks that it could
    /// find.
    [[nodiscard]] std::string_view fault() const { return fault_; }
    [[nodiscard]] std::uint32_t compressed() const { return compressed_; }

private:
    void splitBody(std::span<std::byte> body);
    void splitBanks(std::span<std::byte> banks, std::uint32_t flags, bool swapped);
    void unpack(const Bank& bank);

    std::vector<Bank> banks_;
    std::vector<Bank> stored_;
    std::deque<std::vector<std::byte>> unpacked_;
    std::size_t unpackedBytes_ = 0;
    std::uint32_t compressed_ = 0;
    std::string_view fault_;
};

}  // namespace beambench::db::midas
