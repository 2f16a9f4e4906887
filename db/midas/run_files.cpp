#include "db/midas/run_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <ctime>
#include <regex>
#include <set>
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

/// The header of one of the bench's run files. Nothing for any other file, or if it cannot be read.
std::optional<RunHeader> headerIn(const std::filesystem::path& file) {
    try {
        return RunReader(file, false).header();
    } catch (const InputError&) {
        return std::nullopt;
    }
}

/// The header in a file's first event or, if that event is lost, the copy in its last one.
std::optional<StoredHeader> storedHeaderOf(const std::filesystem::path& file) {
    midas::Reader reader(file);
    std::optional<midas::Event> event = reader.next();
    const bool firstIsLost = !reader.cut().empty();
    while (firstIsLost && event && event->header.id != midas::kLastEvent) {
        event = reader.next();
    }
    return event && (firstIsLost || event->header.id == midas::kFirstEvent)
               ? parseRunHeader(event->text(), file.string())
               : std::nullopt;
}

bool isSameRun(const RunHeader& a, const RunHeader& b) {
    return a.identity == b.identity && a.startedUnixNs == b.startedUnixNs && a.run == b.run;
}

/// The name that the next subrun would have, whether that file exists or not. Empty if the name is not a subrun's.
std::filesystem::path nextByName(const std::filesystem::path& file) {
    // MIDAS writes run00007_00001.mid, or in its usual set-up run00007sub001.mid, after any prefix.
    static const std::regex kSubrun(R"((.*\d(?:_|sub))(\d{1,9})(\.mid.*))");
    const std::string name = file.filename().string();
    std::smatch parts;
    if (!std::regex_match(name, parts, kSubrun)) {
        return {};
    }
    return file.parent_path() /
           fmt::format("{}{:0{}}{}", parts.str(1), std::stoul(parts.str(2)) + 1, parts.length(2), parts.str(3));
}

/// The run number in the first event of another program's file.
std::optional<std::uint32_t> foreignRunIn(const std::filesystem::path& file) {
    midas::Reader reader(file);
    const auto first = reader.next();
    return first && first->header.id == midas::kFirstEvent ? std::optional(first->header.serial) : std::nullopt;
}

bool isMidas(const std::filesystem::path& file) {
    try {
        return midas::isMidasFile(file);
    } catch (const InputError&) {
        return false;
    }
}

/// The total size of the subruns whose names follow this file's.
std::uint64_t bytesAfter(const std::filesystem::path& file) {
    std::uint64_t bytes = 0;
    std::error_code absent;
    for (std::filesystem::path next = nextByName(file); std::filesystem::is_regular_file(next, absent);
         next = nextByName(next)) {
        bytes += std::filesystem::file_size(next, absent);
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

std::vector<std::filesystem::path> withoutLaterSubruns(const std::vector<std::filesystem::path>& files) {
    const auto plain = [](const std::filesystem::path& file) {
        return std::filesystem::absolute(file).lexically_normal();
    };
    std::vector<std::optional<RunHeader>> headers;
    std::ranges::transform(files, std::back_inserter(headers), headerIn);
    std::set<std::filesystem::path> followed;
    for (std::size_t i = 0; i < files.size(); ++i) {
        if (headers[i] || !isMidas(files[i])) {
            continue;
        }
        std::filesystem::path next = nextByName(plain(files[i]));
        for (; isMidas(next) && followed.insert(next).second; next = nextByName(next)) {
        }
    }
    std::vector<std::filesystem::path> firsts;
    for (std::size_t i = 0; i < files.size(); ++i) {
        bool isFirst = headers[i] || !followed.contains(plain(files[i]));
        for (std::size_t other = 0; other < files.size(); ++other) {
            const std::optional<RunHeader>& own = headers[i];
            const std::optional<RunHeader>& theirs = headers[other];
            isFirst = isFirst && !(own && theirs && isSameRun(*own, *theirs) &&
                                   std::pair(theirs->subrun, other) < std::pair(own->subrun, i));
        }
        if (isFirst) {
            firsts.push_back(files[i]);
        }
    }
    return firsts;
}

std::vector<std::filesystem::path> subrunsAfter(const std::filesystem::path& file) {
    const std::optional<RunHeader> header = headerIn(file);
    std::vector<std::filesystem::path> later;
    for (std::filesystem::path next = nextByName(file); header; next = nextByName(next)) {
        if (const std::optional<RunHeader> other = headerIn(next); !other || !isSameRun(*other, *header)) {
            break;
        }
        later.push_back(next);
    }
    return later;
}

std::filesystem::path earliestSubrunOf(std::filesystem::path file) {
    const std::optional<RunHeader> header = headerIn(file);
    for (std::optional<RunName> name = RunName::parse(file.filename().string());
         header && name && name->subrun > 0;) {
        --name->subrun;
        std::filesystem::path earlier = file.parent_path() / name->text();
        if (const std::optional<RunHeader> other = headerIn(earlier); !other || !isSameRun(*other, *header)) {
            break;
        }
        file = std::move(earlier);
    }
    return file;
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
    if (file_) {
        closedBytes_ += file_->size();
        closedChecksums_.push_back(file_->checksum());
    }
    file_ = std::move(next);
    files_.push_back(file_->path());
    hasEvents_ = false;
    writeDump(std::nullopt);
}

std::vector<std::optional<Checksum>> RunWriter::checksums() const {
    std::vector<std::optional<Checksum>> all = closedChecksums_;
    all.push_back(file_->checksum());
    return all;
}

void RunWriter::writeDump(const std::optional<SubrunEnd>& end) {
    const std::string json = toJson(header_, static_cast<std::uint32_t>(files_.size() - 1), end);
    file_->write({.id = end ? midas::kLastEvent : midas::kFirstEvent,
                  .mask = midas::kMagicMask,
                  .serial = header_.run,
                  .time = static_cast<std::uint32_t>(std::time(nullptr))},
                 std::as_bytes(std::span(json)));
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
    // Earlier subruns were closed without waiting for the disk. One may have been moved away since.
    for (const std::filesystem::path& path : files_) {
        const Descriptor earlier(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
        if (earlier.get() >= 0 && fdatasync(earlier.get()) != 0 && errno != EINVAL) {
            throw DeviceError(
                fmt::format("{}: cannot be saved: {}", path.string(), std::generic_category().message(errno)));
        }
    }
}

RunReader::RunReader(const std::filesystem::path& first, bool followSubruns)
    : progress_(std::make_unique<Progress>("reading " + first.filename().string())),
      reader_(std::make_unique<midas::Reader>(first)),
      followSubruns_(followSubruns),
      bytesInAll_(reader_->file().size() + (followSubruns ? bytesAfter(first) : 0)) {
    reader_->file().belongTo(*progress_, 0, bytesInAll_);
    if (auto stored = storedHeaderOf(first)) {
        header_ = std::move(stored->header);
        subrun_ = header_->subrun;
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

// The bench's own subruns are recognized by their headers, so they are found even if they were renamed.
std::filesystem::path RunReader::nextSubrunsFile() const {
    std::filesystem::path named = nextByName(file().path());
    std::error_code absent;
    if (!header_) {
        return isMidas(named) && foreignRunIn(named) == foreignRunIn(file().path()) ? named : "";
    }
    const auto isNext = [&](const std::filesystem::path& path) {
        const std::optional<RunHeader> other = headerIn(path);
        return other && isSameRun(*other, *header_) && other->subrun == subrun_ + 1;
    };
    if (isNext(named)) {
        return named;
    }
    for (const auto& entry :
         std::filesystem::directory_iterator(std::filesystem::absolute(file().path()).parent_path(), absent)) {
        if (continues_ && isNext(entry.path())) {
            return entry.path();
        }
    }
    return {};
}

bool RunReader::openNextSubrun() {
    // Look for a further subrun unless this one says that the run has ended. A cut subrun has lost the event that
    // would say so, and other programs' files never say.
    if (!followSubruns_ || (header_ && !continues_ && reader_->cut().empty())) {
        return false;
    }
    const std::filesystem::path path = nextSubrunsFile();
    const bool promised = std::exchange(continues_, false);
    if (path.empty()) {
        if (promised) {
            cut_ = fmt::format("{}: the run goes on in a subrun that is not beside it, or holds no event",
                               file().path().string());
        }
        return false;
    }
    ++subrun_;
    bytesBefore_ += file().size();
    reader_ = std::make_unique<midas::Reader>(path);
    reader_->file().belongTo(*progress_, bytesBefore_, bytesInAll_);
    return true;
}

}  // namespace beambench::db
