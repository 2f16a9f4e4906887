#include "db/io/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <thread>
#include <utility>

#include "beambench/errors.hpp"

namespace beambench::db {
namespace {

constexpr const char* kExists = "exists, and is not overwritten: choose another name";

std::string reason() {
    return std::generic_category().message(errno);
}

int create(const std::filesystem::path& path, Existing existing) {
    std::error_code error;
    if (path.has_parent_path()) {
        std::filesystem::create_directories(path.parent_path(), error);
    }
    if (error) {
        throw InputError(fmt::format("{}: cannot be made: {}", path.parent_path().string(), error.message()));
    }
    // An empty file, as mktemp leaves, and a pipe or a device hold nothing that could be lost.
    const auto status = std::filesystem::status(path, error);
    const bool harmless = std::filesystem::is_other(status) || (is_regular_file(status) && is_empty(path, error));
    const int mode = existing == Existing::Replace || harmless ? O_TRUNC : O_EXCL;
    const int number = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0666);
    if (number < 0) {
        throw InputError(fmt::format("{}: {}", path.string(), errno == EEXIST ? kExists : reason()));
    }
    return number;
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
}

void InputFile::belongTo(Progress& series, std::uint64_t bytesBefore, std::uint64_t bytesInAll) {
    if (ownProgress_ && &series != &*ownProgress_) {
        ownProgress_.reset();
    }
    progress_ = &series;
    bytesBefore_ = bytesBefore;
    bytesInAll_ = bytesInAll;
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
    progress_->set(bytesBefore_ + offset, bytesInAll_);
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

OutputFile::OutputFile(std::filesystem::path path, Existing existing)
    : path_(std::move(path)), descriptor_(create(path_, existing)) {}

void OutputFile::write(std::span<const std::byte> bytes) {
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

void OutputFile::writeAt(std::uint64_t offset, std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t done = pwrite(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (done < 0 && errno != EINTR) {
            throw DeviceError(fmt::format("{}: cannot write at byte {}: {}", path_.string(), offset, reason()));
        }
        offset += static_cast<std::size_t>(std::max<ssize_t>(done, 0));
        bytes = bytes.subspan(static_cast<std::size_t>(std::max<ssize_t>(done, 0)));
    }
}

void OutputFile::sync() {
    if (fdatasync(descriptor_.get()) != 0 && errno != EINVAL) {
        throw DeviceError(fmt::format("{}: cannot be saved: {}", path_.string(), reason()));
    }
}

void OutputFile::cutTo(std::uint64_t size) noexcept {
    if (ftruncate(descriptor_.get(), static_cast<off_t>(size)) == 0) {
        size_ = size;
    }
}

FileLock::FileLock(const std::filesystem::path& path, std::chrono::milliseconds patience)
    : descriptor_(std::make_unique<Descriptor>(open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666))) {
    if (descriptor_->get() < 0) {
        throw InputError(fmt::format("{}: {}", path.string(), reason()));
    }
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
        held_ = flock(descriptor_->get(), LOCK_EX | LOCK_NB) == 0;
        if (held_ || std::chrono::steady_clock::now() >= deadline) {
            return;
        }
    }
}

TemporaryFolder::TemporaryFolder() {
    std::string name = (std::filesystem::temp_directory_path() / "beambench-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr) {
        throw DeviceError(fmt::format("{}: {}", name, reason()));
    }
    path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code leftBehind;
    std::filesystem::remove_all(path_, leftBehind);
}

void requireWritableFolder(const std::filesystem::path& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error || access(folder.c_str(), W_OK) != 0) {
        throw InputError(fmt::format("{}: is no folder that can be written: {}", folder.string(),
                                     error ? error.message() : reason()));
    }
}

void writeText(const std::filesystem::path& path, Existing existing, std::string_view text) {
    OutputFile(path, existing).write(std::as_bytes(std::span(text)));
}

void writeWhole(const std::filesystem::path& path, Existing existing,
                const std::function<void(const std::filesystem::path&)>& write) {
    std::error_code error;
    if (const auto status = std::filesystem::status(path, error); exists(status) && !is_regular_file(status)) {
        throw InputError(path.string() + ": is not a regular file");
    }
    if (existing == Existing::Keep && exists(path, error) && !is_empty(path, error)) {
        throw InputError(fmt::format("{}: {}", path.string(), kExists));
    }
    const std::filesystem::path draft = fmt::format("{}.{}.draft", path.string(), getpid());
    OutputFile reserved(draft, Existing::Replace);
    try {
        write(draft);
        reserved.sync();
        std::filesystem::rename(draft, path);
    } catch (const std::exception&) {
        std::filesystem::remove(draft, error);
        throw;
    }
}

}  // namespace beambench::db
