#include "db/io/text_stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "beambench/errors.hpp"

namespace beambench::db {

TextStream::TextStream(std::filesystem::path path) : stream_(std::move(path)) {
    std::ignore = ahead();
}

std::string_view TextStream::ahead() {
    while (!ended_ && buffer_.size() - at_ <= kWindowBytes) {
        // Small pieces stay in the cache while they are decoded. What is still ahead is moved only now and then.
        if (at_ >= 4 * kWindowBytes) {
            buffer_.erase(0, std::exchange(at_, 0));
        }
        const std::size_t kept = buffer_.size();
        const std::size_t wanted = std::clamp<std::size_t>(stream_.position(), 4096, kWindowBytes / 8);
        bytes_.resize(wanted);
        const std::size_t got = stream_.read(std::as_writable_bytes(std::span(bytes_)));
        ended_ = got < wanted;
        decoder_.decode(std::string_view(bytes_).substr(0, got), ended_, buffer_);
        if (buffer_.find('\0', kept) != std::string::npos) {
            stream_.file().fail("is not plain text: save it in UTF-8, and a table as CSV");
        }
    }
    const std::string_view rest = std::string_view(buffer_).substr(at_);
    return isGrowing_ && ended_ ? rest.substr(0, rest.rfind('\n') + 1) : rest;
}

bool TextStream::resume(Place from) {
    if (stream_.isCompressed()) {
        return false;
    }
    stream_.file().renewSize();
    stream_.seek(from.byte);
    buffer_.clear();
    at_ = 0;
    line_ = from.line;
    ended_ = false;
    return isGrowing_ = true;
}

void TextStream::skip(std::size_t bytes) {
    const std::string_view passed = std::string_view(buffer_).substr(at_, bytes);
    for (std::size_t at = passed.find('\n'); at != std::string_view::npos; at = passed.find('\n', at + 1)) {
        ++line_;
    }
    for (std::size_t at = passed.find('\r'); at != std::string_view::npos; at = passed.find('\r', at + 1)) {
        line_ += buffer_[at_ + at + 1] == '\n' ? 0U : 1U;
    }
    at_ += passed.size();
}

void TextStream::fail(std::size_t line, std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}", stream_.file().path().string(), line, cause));
}

}  // namespace beambench::db
