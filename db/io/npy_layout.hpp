#pragma once

// The header of NumPy's .npy files.

#include <vector>

#include "db/io/file.hpp"

namespace beambench::db {

struct NpyLayout {
    struct Type {
        std::string_view code;  ///< NumPy's code for the type, such as "f4"
        std::size_t size = 0;
        double (*load)(const std::byte* at, bool swapped) = nullptr;
    };

    Type type;
    bool swapped = false;
    bool fortranOrder = false;
    std::vector<std::uint64_t> shape;  ///< as the header claims it; the file may hold less
    std::uint64_t dataOffset = 0;
};

[[nodiscard]] bool looksLikeNpy(std::span<const std::byte> start);

/// Reads the header at `offset`. Throws InputError. If the array does not hold numbers, the message advises saving
/// it as `usualType`.
[[nodiscard]] NpyLayout readNpyLayout(const InputFile& file, std::string_view usualType, std::uint64_t offset = 0);

/// Whether an array's header starts at `offset`. numpy.save to an open file appends a whole array each time.
[[nodiscard]] bool npyStartsAt(const InputFile& file, std::uint64_t offset);

/// The header of an array of little-endian numbers in C order.
[[nodiscard]] std::string npyHeader(std::string_view code, std::span<const std::uint64_t> shape);

}  // namespace beambench::db
