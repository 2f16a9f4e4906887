#include "bench/digitizers/follow/growing_file.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <fstream>
#include <utility>

#include "beambench/errors.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench {

GrowingFile::GrowingFile(db::FillReader::Request request) : request_(std::move(request)) {
    request_.isGrowing = true;
}

std::optional<GrowingFile::Identity> GrowingFile::identity() const {
    constexpr std::size_t kStartBytes = 4096;
    struct stat status{};
    if (stat(path().c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
        return std::nullopt;
    }
    Identity own{status.st_ino, static_cast<std::uint64_t>(status.st_size), std::string(kStartBytes, '\0')};
    std::ifstream file(path(), std::ios::binary);
    own.start.resize(static_cast<std::size_t>(file.read(own.start.data(), kStartBytes).gcount()));
    return own;
}

bool GrowingFile::wasBegunAgain() {
    const std::optional<Identity> now = identity();
    if (!now) {
        return false;  // It is gone for now, and the next of its name will differ.
    }
    if (now->inode != known_.inode || now->size < known_.size || !now->start.starts_with(known_.start)) {
        return true;
    }
    known_ = *now;
    return false;
}

// The first few bytes of a file can look like another format, and its first few records may lack a channel.
std::unique_ptr<db::FillReader> GrowingFile::tryReader() {
    constexpr std::uint64_t kEnoughRecords = 200;
    constexpr std::chrono::seconds kLongEnough(1);
    constexpr std::uint64_t kLargeBytes = std::uint64_t{64} << 20;
    known_ = identity().value_or(Identity());
    std::unique_ptr<db::FillReader> reader;
    try {
        reader = std::make_unique<db::FillReader>(request_);
    } catch (const InputError& error) {
        hindrance_ = error.what();
        firstRecordAt_.reset();
        if (known_.size > kLargeBytes) {
            throw;
        }
        return nullptr;
    }
    firstRecordAt_ = firstRecordAt_.value_or(Clock::now());
    hindrance_.clear();
    if (reader->content().fills < kEnoughRecords && Clock::now() - *firstRecordAt_ < kLongEnough) {
        return nullptr;
    }
    firstRecordAt_.reset();
    return reader;
}

bool GrowingFile::tryToOpen() {
    if (!reader_) {
        reader_ = tryReader();
    }
    return reader_ != nullptr;
}

bool GrowingFile::tryToReopen() {
    const std::unique_ptr<db::FillReader> fresh = tryReader();
    if (!fresh) {
        return false;
    }
    if (fresh->content().samples != reader_->content().samples ||
        fresh->content().traits.isUnsigned != reader_->content().traits.isUnsigned) {
        throw InputError(
            fmt::format("{} was begun again with records of {} samples, and the run has {}: start another",
                        path().string(), fresh->content().samples, reader_->content().samples));
    }
    reader_->reopen();
    logInfo(fmt::format("{} was begun again, and is read from its start", path().string()));
    ++restarts_;
    return true;
}

std::optional<db::FillReader::Record> GrowingFile::next(std::span<std::int16_t> fill) {
    if (std::exchange(isAtEnd_, false) && !isStale_) {
        const Identity before = known_;
        isStale_ = wasBegunAgain();
        // If another file has taken its name, the old one can still be read to its end.
        const bool isReplaced = isStale_ && identity().value_or(before).inode != before.inode;
        if (!isStale_ || isReplaced) {
            reader_->resume();
        }
        if (const auto last = isReplaced ? reader_->next(fill) : std::nullopt) {
            isStale_ = false;
            return last;
        }
    }
    if (isStale_ && !tryToReopen()) {
        return std::nullopt;
    }
    isStale_ = false;
    std::optional<db::FillReader::Record> record;
    try {
        record = reader_->next(fill);
    } catch (const InputError&) {
        if (!wasBegunAgain()) {
            throw;
        }
    }
    isAtEnd_ = !record;
    return record;
}

}  // namespace beambench::bench
