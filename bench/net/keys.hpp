#pragma once

// CURVE keys: the run's own, and one for each thing that a caller may do.

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace beambench::bench::net {

inline constexpr std::string_view kServer = "server";
inline constexpr std::string_view kFrontEnd = "front_end";
inline constexpr std::string_view kControl = "control";
inline constexpr std::string_view kWatch = "watch";

/// In Z85.
struct Key {
    std::string secret;
    std::string own;                            ///< the public key that goes with it
    std::map<std::string, std::string> others;  ///< the public keys that it trusts, by role
};

[[nodiscard]] std::filesystem::path keyFile(const std::filesystem::path& folder, std::string_view role);
/// Only their owner can read them, and none is ever replaced. Both throw InputError.
std::vector<std::string> makeKeys(const std::filesystem::path& folder);
[[nodiscard]] Key readKey(const std::filesystem::path& folder, std::string_view role);

}  // namespace beambench::bench::net
