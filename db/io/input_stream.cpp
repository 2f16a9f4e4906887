#include "db/io/input_stream.hpp"

#define ZLIB_CONST
#include <lz4frame.h>
#include <zlib.h>

#include <algorithm>
#include <new>
#include <utility>

namespace beambench::db {

class InputStream::Decoder {
public:
    struct Step {
        std::size_t consumed = 0;
        std::size_t produced = 0;
        bool finished = false;  ///< a frame ended here; another may follow
        const char* error = nullptr;
    };

    Decoder() = default;
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    virtual ~Decoder() = default;
    virtual Step decode(std::span<const std::byte> from, std::span<std::byte> to) = 0;
};

namespace {

constexpr std::size_t kBufferBytes = std::size_t{256} << 10;

class Lz4Decoder final : public InputStream::Decoder {
public:
    Lz4Decoder() {
        if (LZ4F_isError(LZ4F_createDecompressionContext(&context_, LZ4F_VERSION)) != 0) {
            throw std::bad_alloc();
        }
    }
    ~Lz4Decoder() override { LZ4F_freeDecompressionContext(context_); }

    // A call that fails reports no output, not even what it decoded first. So what is decoded already is fetched
    // without input, and a call with input gets no more than the library asked for, which is one block.
    Step decode(std::span<const std::byte> from, std::span<std::byte> to) override {
        const Step decoded = call(from.first(0), to);
        return decoded.produced != 0 ? decoded : call(from.first(std::min(from.size(), wanted_)), to);
    }

private:
    Step call(std::span<const std::byte> from, std::span<std::byte> to) {
        Step step{.consumed = from.size(), .produced = to.size()};
        const std::size_t result =
            LZ4F_decompress(context_, to.data(), &step.produced, from.data(), &step.consumed, nullptr);
        if (LZ4F_isError(result) != 0) {
            return {.error = LZ4F_getErrorName(result)};
        }
        step.finished = result == 0;
        wanted_ = std::max<std::size_t>(result, 1);
        return step;
    }

    LZ4F_dctx* context_ = nullptr;
    std::size_t wanted_ = 1;
};

class GzipDecoder final : public InputStream::Decoder {
public:
    GzipDecoder() {
        if (inflateInit2(&stream_, 16 + MAX_WBITS) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    ~GzipDecoder() override { inflateEnd(&stream_); }

    Step decode(std::span<const std::byte> from, std::span<std::byte> to) override {
        const auto room = static_cast<uInt>(std::min<std::size_t>(to.size(), UINT32_MAX));
        stream_.next_in = reinterpret_cast<const Bytef*>(from.data());
        stream_.avail_in = static_cast<uInt>(from.size());
        stream_.next_out = reinterpret_cast<Bytef*>(to.data());
        stream_.avail_out = room;
        const int result = inflate(&stream_, Z_NO_FLUSH);
        Step step{from.size() - stream_.avail_in, room - stream_.avail_out, result == Z_STREAM_END};
        if (step.finished) {
            inflateReset(&stream_);
        } else if (result != Z_OK && result != Z_BUF_ERROR) {
            step.error = stream_.msg != nullptr ? stream_.msg : zError(result);
        }
        return step;
    }

private:
    z_stream stream_{};
};

}  // namespace

InputStream::InputStream(std::filesystem::path path) : file_(std::move(path)), buffer_(kBufferBytes) {
    waiting_ = std::span(buffer_).first(file_.read(buffer_));
    const std::string_view start(reinterpret_cast<const char*>(waiting_.data()), waiting_.size());
    if (start.starts_with("\x04\x22\x4D\x18")) {
        decoder_ = std::make_unique<Lz4Decoder>();
    } else if (start.starts_with("\x1F\x8B\x08")) {
        decoder_ = std::make_unique<GzipDecoder>();
    }
}

InputStream::~InputStream() = default;

std::size_t InputStream::read(std::span<std::byte> to) {
    std::size_t done = 0;
    while (done < to.size() && fault_.empty()) {
        if (waiting_.empty()) {
            waiting_ = std::span(buffer_).first(file_.read(buffer_));
        }
        Decoder::Step step{.finished = true};
        if (decoder_) {
            step = decoder_->decode(waiting_, to.subspan(done));
        } else {
            step.consumed = step.produced = std::min(waiting_.size(), to.size() - done);
            std::ranges::copy(waiting_.first(step.produced), &to[done]);
        }
        waiting_ = waiting_.subspan(step.consumed);
        done += step.produced;
        if (step.error != nullptr) {
            fault_ = std::string("the compressed stream is damaged: ").append(step.error);
        } else if (step.consumed + step.produced == 0) {
            fault_ = atBoundary_ ? "" : "the compressed stream has no end";
            break;
        }
        atBoundary_ = step.finished;
    }
    position_ += done;
    return done;
}

}  // namespace beambench::db
