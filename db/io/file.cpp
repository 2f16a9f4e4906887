#include "db/io/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <set>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>

#include "beambench/errors.hpp"

namespace beambench::db {
namespace {

std::string reason() {
    return std::generic_category().message(errno);
}

int openForWriting(const std::filesystem::path& name, const std::filesystem::path& target, bool isNew) {
    std::error_code error;
    if (isNew && target.has_parent_path()) {
        std::filesystem::create_directories(target.parent_path(), error);
    }
    if (error) {
        throw InputError(fmt::format("{}: cannot be made: {}", name.parent_path().string(), error.message()));
    }
    const int number = open(target.c_str(), O_WRONLY | O_CLOEXEC | (isNew ? O_CREAT | O_EXCL : 0), 0666);
    if (number < 0 && errno == EEXIST) {
        throw FileExists(target.string() + ": exists, and is not overwritten");
    }
    if (number < 0) {
        throw InputError(fmt::format("{}: {}", name.string(), reason()));
    }
    return number;
}

/// Device, inode and time of the last change. The time tells a file from a later one that reuses its inode.
using FileIdentity = std::tuple<dev_t, ino_t, time_t, long>;

FileIdentity identityOf(const struct stat& status) {
    return {status.st_dev, status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

struct FilesOfProcess {
    std::mutex mutex;
    std::set<FileIdentity> inputs;
    std::set<std::filesystem::path> temporary;
};

FilesOfProcess& filesOfProcess() {
    static FilesOfProcess files;
    return files;
}

std::filesystem::path makeTemporaryFolder() {
    std::string name = (std::filesystem::temp_directory_path() / "beambench-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr) {
        throw DeviceError(fmt::format("{}: {}", name, reason()));
    }
    return name;
}

}  // namespace

Descriptor::~Descriptor() {
    if (number_ >= 0) {
        close(number_);
    }
}

// Without O_NONBLOCK, opening a pipe would wait for its writer before it could be refused.
InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    struct stat status{};
    if (descriptor_.get() < 0 || fstat(descriptor_.get(), &status) != 0) {
        fail(reason());
    }
    if (!S_ISREG(status.st_mode)) {
        fail(S_ISDIR(status.st_mode) ? "is a folder, not a file" : "is not a regular file");
    }
    size_ = static_cast<std::uint64_t>(status.st_size);
    belongTo(ownProgress_.emplace("reading " + path_.filename().string()), 0, size_);
    const std::scoped_lock lock(filesOfProcess().mutex);
    filesOfProcess().inputs.insert(identityOf(status));
}

void InputFile::belongTo(Progress& series, std::uint64_t bytesBefore, std::uint64_t bytesInAll) {
    if (ownProgress_ && &series != &*ownProgress_) {
        ownProgress_.reset();
    }
    progress_ = &series;
    bytesBefore_ = bytesBefore;
    bytesInAll_ = bytesInAll;
}

void InputFile::renewSize() {
    struct stat status{};
    if (fstat(descriptor_.get(), &status) != 0) {
        fail(reason());
    }
    size_ = static_cast<std::uint64_t>(status.st_size);
    progress_ = nullptr;
    ownProgress_.reset();
}

std::size_t InputFile::readAt(std::uint64_t offset, std::span<std::byte> to) const {
    std::size_t done = 0;
    while (done < to.size()) {
        const ssize_t got =
            pread(descriptor_.get(), &to[done], to.size() - done, static_cast<off_t>(offset + done));
        if (got < 0 && errno != EINTR) {
            fail(fmt::format("byte {}: {}", offset + done, reason()));
        }
        if (got == 0) {
            break;
        }
        done += got > 0 ? static_cast<std::size_t>(got) : 0;
    }
    if (progress_ != nullptr) {
        progress_->set(bytesBefore_ + offset, bytesInAll_);
    }
    return done;
}

std::size_t InputFile::read(std::span<std::byte> to) {
    const std::size_t got = readAt(position_, to);
    position_ += got;
    return got;
}

void InputFile::fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", path_.string(), cause));
}

std::string readText(const std::filesystem::path& path, std::size_t maxBytes) {
    InputFile file(path);
    if (file.size() > maxBytes) {
        file.fail(fmt::format("has {} bytes, and the limit for this kind of file is {}", file.size(), maxBytes));
    }
    std::string text(file.size(), '\0');
    text.resize(file.read(std::as_writable_bytes(std::span(text))));
    return text;
}

bool wasReadAsInput(const std::filesystem::path& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
        return false;
    }
    const std::scoped_lock lock(filesOfProcess().mutex);
    return filesOfProcess().inputs.contains(identityOf(status));
}

WritableFile::WritableFile(const std::filesystem::path& path)
    : WritableFile(path, path, [&] {
          std::error_code absent;
          return !std::filesystem::is_fifo(path, absent);
      }()) {}

WritableFile::WritableFile(std::filesystem::path name, const std::filesystem::path& target, bool isNew)
    : path_(std::move(name)), descriptor_(openForWriting(path_, target, isNew)) {}

void WritableFile::write(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t done = ::write(descriptor_.get(), bytes.data(), bytes.size());
        if (done < 0 && errno != EINTR) {
            throw DeviceError(fmt::format("{}: cannot write past byte {}: {}", path_.string(), size_, reason()));
        }
        const std::size_t written = done > 0 ? static_cast<std::size_t>(done) : 0;
        size_ += written;
        bytes = bytes.subspan(written);
    }
}

void WritableFile::writeAt(std::uint64_t offset, std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t done = pwrite(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (done < 0 && errno != EINTR) {
            throw DeviceError(fmt::format("{}: cannot write at byte {}: {}", path_.string(), offset, reason()));
        }
        offset += static_cast<std::size_t>(std::max<ssize_t>(done, 0));
        bytes = bytes.subspan(static_cast<std::size_t>(std::max<ssize_t>(done, 0)));
    }
}

void WritableFile::sync() {
    if (fdatasync(descriptor_.get()) != 0 && errno != EINVAL) {
        throw DeviceError(fmt::format("{}: cannot be saved: {}", path_.string(), reason()));
    }
}

void WritableFile::cutTo(std::uint64_t size) noexcept {
    if (ftruncate(descriptor_.get(), static_cast<off_t>(size)) == 0) {
        size_ = size;
    }
}

TemporaryPath::TemporaryPath(std::filesystem::path path) : path_(std::move(path)) {
    const std::scoped_lock lock(filesOfProcess().mutex);
    filesOfProcess().temporary.insert(path_);
}

TemporaryPath::~TemporaryPath() {
    std::error_code leftBehind;
    std::filesystem::remove_all(path_, leftBehind);
    const std::scoped_lock lock(filesOfProcess().mutex);
    filesOfProcess().temporary.erase(path_);
}

void TemporaryPath::removeAll() {
    filesOfProcess().mutex.lock();
    std::error_code leftBehind;
    for (const std::filesystem::path& path : filesOfProcess().temporary) {
        std::filesystem::remove_all(path, leftBehind);
    }
}

TemporaryFolder::TemporaryFolder() : TemporaryPath(makeTemporaryFolder()) {}

void requireWritableFolder(const std::filesystem::path& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error || access(folder.c_str(), W_OK) != 0) {
        throw InputError(fmt::format("{}: is not a folder that can be written to: {}", folder.string(),
                                     error ? error.message() : reason()));
    }
}

}  // namespace beambench::db
