#include "db/io/input_stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace beambench::db {
namespace {

constexpr std::uint64_t kLeastBytes = 4096;
constexpr std::uint64_t kMostBufferBytes = std::uint64_t{256} << 10;

}  // namespace

InputStream::InputStream(std::filesystem::path path)
    : file_(std::move(path)),
      decoder_(decoderFor(file_)),
      buffer_(decoder_ ? 0 : std::clamp(file_.size(), kLeastBytes, kMostBufferBytes)) {}

std::size_t InputStream::read(std::span<std::byte> to) {
    const std::size_t known = std::min(peeked_.size() - taken_, to.size());
    std::copy_n(peeked_.data() + taken_, known, to.data());
    skip(known);
    const std::size_t fresh = decode(to.subspan(known));
    position_ += fresh;
    return known + fresh;
}

std::span<const std::byte> InputStream::peek(std::size_t bytes) {
    for (bool more = true; more && peeked_.size() - taken_ < bytes;) {
        const std::size_t known = peeked_.size();
        const std::size_t wanted = std::min(bytes - (known - taken_), std::max(known, kLeastBytes));
        peeked_.resize(known + wanted);
        peeked_.resize(known + decode(std::span(peeked_).subspan(known)));
        more = peeked_.size() == known + wanted;
    }
    return std::span(peeked_).subspan(taken_, std::min(bytes, peeked_.size() - taken_));
}

void InputStream::skip(std::size_t bytes) {
    position_ += bytes;
    taken_ += bytes;
    // Used bytes are dropped only now and then. Doing it each time would make small reads after a long peek take
    // quadratic time.
    if (2 * taken_ >= peeked_.size()) {
        peeked_.erase(peeked_.begin(), peeked_.begin() + static_cast<std::ptrdiff_t>(std::exchange(taken_, 0)));
    }
}

void InputStream::seek(std::uint64_t position) {
    file_.seek(position_ = position);
    waiting_ = {};
    peeked_.clear();
    taken_ = 0;
}

bool InputStream::resume() {
    if (fault_.empty() || !decoder_->resume()) {
        return false;
    }
    skip(peeked_.size() - taken_);
    fault_.clear();
    return true;
}

bool InputStream::mayHold(std::uint64_t bytes) const {
    return isCompressed() || bytes <= file_.size() - std::min(file_.size(), position_);
}

std::string InputStream::place(std::uint64_t position) const {
    return fmt::format("at byte {}{}", position, isCompressed() ? " of the content" : "");
}

std::size_t InputStream::decode(std::span<std::byte> to) {
    std::size_t done = 0;
    for (std::size_t got = 1; got > 0 && done < to.size() && fault_.empty(); done += got) {
        got = decoder_ ? decoder_->read(to.subspan(done), fault_) : readPlain(to.subspan(done));
    }
    return done;
}

std::size_t InputStream::readPlain(std::span<std::byte> to) {
    if (waiting_.empty()) {
        waiting_ = std::span(buffer_).first(file_.read(buffer_));
    }
    const std::size_t count = std::min(waiting_.size(), to.size());
    std::copy_n(waiting_.data(), count, to.data());
    waiting_ = waiting_.subspan(count);
    return count;
}

}  // namespace beambench::db
