#pragma once

// The header of NumPy's .npy files.

#include <vector>

#include "db/io/file.hpp"

namespace beambench::db {

struct NpyLayout {
    struct Type {
        std::string_view code;  ///< such as "f4"
        std::size_t size = 0;
        double (*load)(const std::byte* at, bool swapped) = nullptr;
    };

    Type type;
    bool swapped = false;
    bool fortranOrder = false;
    std::vector<std::uint64_t> shape;  ///< as claimed: the file may hold less
    std::uint64_t dataOffset = 0;
};

[[nodiscard]] bool looksLikeNpy(std::span<const std::byte> start);

/// Throws InputError. `usualType` is what a file of anything but numbers should have been saved as.
[[nodiscard]] NpyLayout readNpyLayout(const InputFile& file, std::string_view usualType, std::uint64_t offset = 0);

/// Whether an array's header starts there. numpy.save to an open file appends a whole array each time.
[[nodiscard]] bool npyStartsAt(const InputFile& file, std::uint64_t offset);

/// For little-endian numbers in C order.
[[nodiscard]] std::string npyHeader(std::string_view code, std::span<const std::uint64_t> shape);

}  // namespace beambench::db
