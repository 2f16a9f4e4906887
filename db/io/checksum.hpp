#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

struct XXH3_state_s;

namespace beambench::db {

class InputFile;

/// What a file held, by which a later change to it can be noticed.
struct Checksum {
    std::uint64_t bytes = 0;
    std::string xxh3;  ///< its 64-bit XXH3 hash in hexadecimal, as `xxhsum -H3` prints it

    bool operator==(const Checksum&) const = default;
};

/// Makes the checksum of bytes that come in pieces.
class Checksummer {
public:
    Checksummer();

    void add(std::span<const std::byte> piece);
    [[nodiscard]] Checksum result() const;

private:
    std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
    std::uint64_t bytes_ = 0;
};

/// Reads as much as the file had when it was opened, and also gives each piece to `take`, if there is one.
Checksum checksumOf(InputFile& file, const std::function<void(std::span<const std::byte>)>& take = {});

}  // namespace beambench::db
