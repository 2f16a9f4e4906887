#include "db/array_file.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace beambench::db {

ArrayReader::ArrayReader(const std::filesystem::path& path)
    : file_(path), layout_(readNpyLayout(file_, "float32")) {
    const std::uint64_t held = (file_.size() - layout_.dataOffset) / layout_.type.size;
    if (std::ranges::count(shape(), 0U) > 0) {
        size_ = 0;
        return;
    }
    bool overflows = false;
    for (const std::uint64_t length : shape()) {
        overflows = overflows || __builtin_mul_overflow(size_, length, &size_);
    }
    if (overflows || size_ > held) {
        file_.fail(fmt::format("its header claims the shape ({}), but it ends at byte {}, after {} numbers",
                               fmt::join(shape(), ", "), file_.size(), held));
    }
    if (const std::uint64_t end = layout_.dataOffset + (size_ * layout_.type.size); end < file_.size()) {
        file_.fail(fmt::format(
            "its array ends at byte {}, and {}: join all rows with numpy.concatenate, and save them once", end,
            npyStartsAt(file_, end) ? "more arrays follow" : "more bytes follow"));
    }
}

void ArrayReader::readRun(std::uint64_t first, std::size_t count, std::span<double> to, std::size_t stride) const {
    const std::size_t size = layout_.type.size;
    std::vector<std::byte> bytes(count * size);
    if (file_.readAt(layout_.dataOffset + (first * size), bytes) != bytes.size()) {
        file_.fail("became shorter while it was read");
    }
    for (std::size_t i = 0; i < count; ++i) {
        to[i * stride] = layout_.type.load(&bytes[i * size], layout_.swapped);
    }
}

void ArrayReader::read(std::uint64_t first, std::span<double> to) const {
    if (!layout_.fortranOrder || shape().size() < 2 || to.empty()) {
        readRun(first, to.size(), to, 1);
        return;
    }
    const std::uint64_t rows = shape().front();
    const std::uint64_t width = size_ / rows;
    for (std::uint64_t column = 0; column < width; ++column) {
        std::uint64_t stored = 0;
        std::uint64_t rest = column;
        for (std::size_t axis = shape().size() - 1; axis > 0; --axis) {
            stored = (stored * shape()[axis]) + (rest % shape()[axis]);
            rest /= shape()[axis];
        }
        readRun((stored * rows) + (first / width), to.size() / width, to.subspan(column), width);
    }
}

ArrayWriter::ArrayWriter(const std::filesystem::path& path, Existing existing,
                         std::span<const std::uint64_t> shape, std::string_view type)
    : file_(path, existing) {
    const std::string header = npyHeader(type, shape);
    file_.write(std::as_bytes(std::span(header)));
}

}  // namespace beambench::db
