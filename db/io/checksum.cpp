#include "db/io/checksum.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <vector>

#include "db/io/file.hpp"

namespace beambench::db {

Checksummer::Checksummer() : state_(XXH3_createState(), [](XXH3_state_s* state) { XXH3_freeState(state); }) {
    if (XXH3_64bits_reset(state_.get()) != XXH_OK) {
        throw std::bad_alloc();
    }
}

void Checksummer::add(std::span<const std::byte> piece) {
    XXH3_64bits_update(state_.get(), piece.data(), piece.size());
    bytes_ += piece.size();
}

Checksum Checksummer::result() const {
    return {bytes_, fmt::format("{:016x}", XXH3_64bits_digest(state_.get()))};
}

Checksum checksumOf(InputFile& file, const std::function<void(std::span<const std::byte>)>& take) {
    std::vector<std::byte> room(std::size_t{1} << 20);
    Checksummer sum;
    for (file.seek(0); file.position() < file.size();) {
        const std::span piece = std::span(room).first(std::min(room.size(), file.size() - file.position()));
        if (file.read(piece) != piece.size()) {
            file.fail("became shorter while it was read");
        }
        sum.add(piece);
        if (take) {
            take(piece);
        }
    }
    return sum.result();
}

}  // namespace beambench::db
