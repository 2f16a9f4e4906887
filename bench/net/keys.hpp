#pragma once

// The keys for ZeroMQ's CURVE encryption: one for the server, and one for each role that a caller may have.

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace beambench::bench::net {

inline constexpr std::string_view kServer = "server";
inline constexpr std::string_view kFrontEnd = "front_end";
inline constexpr std::string_view kControl = "control";
inline constexpr std::string_view kWatch = "watch";

/// The content of a key file. Each key is 40 letters, in ZeroMQ's Z85 encoding.
struct Key {
    std::string secret;
    std::string own;                            ///< the public key that belongs to `secret`
    std::map<std::string, std::string> others;  ///< the public keys of the peers to trust, by role
};

[[nodiscard]] std::filesystem::path keyFile(const std::filesystem::path& folder, std::string_view role);
/// Writes a key file for each role, which only its owner can read, and returns their paths. Throws InputError if
/// one exists.
std::vector<std::string> makeKeys(const std::filesystem::path& folder);
/// Throws InputError.
[[nodiscard]] Key readKey(const std::filesystem::path& folder, std::string_view role);

}  // namespace beambench::bench::net
