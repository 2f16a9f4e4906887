#include "db/midas/run_files.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <ctime>
#include <utility>

namespace beambench::db {
namespace {

struct RunName {
    std::uint32_t run = 0;
    std::uint32_t subrun = 0;
    std::string ending;

    [[nodiscard]] std::string text() const { return fmt::format("run{:05}_{:05}{}", run, subrun, ending); }

    static std::optional<RunName> parse(std::string_view name) {
        RunName parsed;
        const char* end = name.data() + name.size();
        if (!name.starts_with("run")) {
            return std::nullopt;
        }
        const auto run = std::from_chars(name.data() + 3, end, parsed.run);
        if (run.ec != std::errc() || run.ptr == end || *run.ptr != '_') {
            return std::nullopt;
        }
        const auto subrun = std::from_chars(run.ptr + 1, end, parsed.subrun);
        parsed.ending = std::string_view(subrun.ptr, end);
        return subrun.ec == std::errc() && parsed.ending.starts_with(".mid") ? std::optional(parsed)
                                                                             : std::nullopt;
    }
};

/// Of the subruns that follow a file.
std::uint64_t bytesAfter(const std::filesystem::path& file) {
    std::uint64_t bytes = 0;
    std::error_code absent;
    for (auto name = RunName::parse(file.filename().string()); name && !absent;) {
        ++name->subrun;
        const std::uintmax_t size = std::filesystem::file_size(file.parent_path() / name->text(), absent);
        bytes += absent ? 0 : size;
    }
    return bytes;
}

}  // namespace

std::uint32_t highestRunIn(const std::filesystem::path& folder) {
    std::uint32_t highest = 0;
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
        highest = std::max(highest, RunName::parse(entry.path().filename().string()).value_or(RunName{}).run);
    }
    return highest;
}

RunWriter::RunWriter(std::filesystem::path folder, RunHeader header, midas::Compression compression,
                     std::uint64_t subrunBytes)
    : folder_(std::move(folder)),
      header_(std::move(header)),
      compression_(compression),
      subrunBytes_(subrunBytes) {
    open();
}

void RunWriter::open() {
    const RunName name{header_.run, static_cast<std::uint32_t>(files_.size()),
                       compression_ == midas::Compression::Lz4 ? ".mid.lz4" : ".mid"};
    auto next = std::make_unique<midas::Writer>(folder_ / name.text(), compression_);
    closedBytes_ += file_ ? file_->size() : 0;
    file_ = std::move(next);
    files_.push_back(file_->path());
    hasEvents_ = false;
    writeDump(std::nullopt);
}

void RunWriter::writeDump(const std::optional<SubrunEnd>& end) {
    const std::string json = toJson(header_, static_cast<std::uint32_t>(files_.size() - 1), end);
    file_->write({.id = end ? midas::kLastEvent : midas::kFirstEvent,
                  .mask = midas::kMagicMask,
                  .serial = header_.run,
                  .time = static_cast<std::uint32_t>(std::time(nullptr))},
                 std::as_bytes(std::span(json)));
    if (end) {
        file_->close();
    }
}

void RunWriter::write(std::uint16_t id, std::uint32_t unixTime, std::span<const std::byte> banks) {
    // A subrun is ended only when there is an event for the next, so none is empty.
    if (hasEvents_ && file_->size() >= subrunBytes_) {
        writeDump(SubrunEnd{.runContinues = true});
        open();
    }
    file_->write(
        {.id = id, .mask = 0xFFFF, .serial = id == midas::kFillEvent ? fillSerial_++ : 0, .time = unixTime},
        banks);
    hasEvents_ = true;
}

void RunWriter::close(const SubrunEnd& end) {
    writeDump(end);
    file_->sync();
}

RunReader::RunReader(const std::filesystem::path& first, bool followSubruns)
    : progress_(std::make_unique<Progress>("reading " + first.filename().string())),
      reader_(std::make_unique<midas::Reader>(first)),
      followSubruns_(followSubruns),
      bytesInAll_(reader_->file().size() + (followSubruns ? bytesAfter(first) : 0)) {
    reader_->file().belongTo(*progress_, 0, bytesInAll_);
    midas::Reader probe(first);
    if (const auto event = probe.next(); event && event->header.id == midas::kFirstEvent) {
        if (auto stored = parseRunHeader(event->text(), first.string())) {
            header_ = std::move(stored->header);
        }
    }
}

std::optional<midas::Event> RunReader::next() {
    do {
        while (const auto event = reader_->next()) {
            if (!event->fault.empty() && cut_.empty()) {
                cut_ = fmt::format("{}: at byte {}, {}", file().path().string(), event->offset, event->fault);
            }
            if (event->holdsBanks()) {
                return event;
            }
            if (event->header.id == midas::kLastEvent) {
                noteEnd(parseRunHeader(event->text(), file().path().string()));
            }
        }
        if (!reader_->cut().empty()) {
            cut_ = fmt::format("{}: {}", file().path().string(), reader_->cut());
        }
    } while (openNextSubrun());
    return std::nullopt;
}

void RunReader::noteEnd(const std::optional<StoredHeader>& stored) {
    continues_ = stored && stored->end && stored->end->runContinues;
    end_ = stored && !continues_ ? stored->end : std::nullopt;
    if (end_ && !end_->error.empty() && stored->header.source == "replay" && cut_.empty()) {
        cut_ = fmt::format("{}: holds only a part of its recording: {}", file().path().string(), end_->error);
    }
}

bool RunReader::openNextSubrun() {
    auto name = RunName::parse(file().path().filename().string());
    const bool promised = std::exchange(continues_, false);
    // A cut subrun has lost the last event that would say whether another follows.
    if (!followSubruns_ || !header_ || !(promised || !reader_->cut().empty())) {
        return false;
    }
    if (name) {
        ++name->subrun;
    }
    const auto path = name ? file().path().parent_path() / name->text() : std::filesystem::path();
    std::error_code absent;
    if (!name || !std::filesystem::exists(path, absent)) {
        cut_ = promised
                   ? fmt::format("{}: the run goes on in a subrun that is not beside it", file().path().string())
                   : cut_;
        return false;
    }
    // A subrun that was opened just before a crash may not have its first event.
    std::array<std::byte, sizeof(midas::EventHeader)> start{};
    if (InputStream(path).read(start) < start.size()) {
        cut_ = fmt::format("{}: holds no event", path.string());
        return false;
    }
    if (const std::optional<RunHeader> next = RunReader(path, false).header();
        next && (next->identity != header_->identity || next->startedUnixNs != header_->startedUnixNs)) {
        cut_ = fmt::format("{}: belongs to another run with the same number", path.string());
        return false;
    }
    bytesBefore_ += file().size();
    reader_ = std::make_unique<midas::Reader>(path);
    reader_->file().belongTo(*progress_, bytesBefore_, bytesInAll_);
    return true;
}

}  // namespace beambench::db
