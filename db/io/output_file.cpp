#include "db/io/output_file.hpp"

#include <fmt/core.h>

#include <array>
#include <fstream>
#include <random>

namespace beambench::db {
namespace {

/// Bytes that the file does not have are 0. Reading a pipe could wait for ever, so only a regular file is read.
std::string firstBytesOf(const std::filesystem::path& path, std::size_t count) {
    std::string bytes(count, '\0');
    if (std::error_code absent; std::filesystem::is_regular_file(path, absent)) {
        std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
    }
    return bytes;
}

/// If the file is of a kind that no output may replace, such as a run file, this names the kind. Otherwise it is
/// empty.
std::string_view protectedKindOf(const std::filesystem::path& path) {
    using namespace std::string_view_literals;
    constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kMarks{{
        {"\x00\x80MI"sv, "a run file"},
        {"\x80\x00IM"sv, "a run file"},
        {"\x04\x22\x4D\x18", "a run file"},  // an lz4 frame
        {"SQLite format 3", "a database"},
        {"\x37\x7F\x06\x82", "a database's log"},
        {"\x37\x7F\x06\x83", "a database's log"},
        {"beambench_key", "a key"},
    }};
    const std::string start = firstBytesOf(path, 16);
    for (const auto& [mark, kind] : kMarks) {
        if (start.starts_with(mark)) {
            return kind;
        }
    }
    return path.extension() == ".mid" || path.stem().extension() == ".mid" ? "a run file" : "";
}

/// The file that an output replaces. A symbolic link stays, and the file that it points to is replaced.
std::filesystem::path placeOf(const std::filesystem::path& path) {
    std::error_code absent;
    const std::filesystem::path place = std::filesystem::canonical(path, absent);
    return absent ? path : place;
}

std::filesystem::path draftFor(const std::filesystem::path& path, Existing existing) {
    requireReplaceable(path, existing);
    if (std::error_code absent; std::filesystem::is_other(path, absent)) {
        return {};
    }
    return fmt::format("{}.{:08x}.draft", placeOf(path).string(), std::random_device()());
}

}  // namespace

void requireReplaceable(const std::filesystem::path& path, Existing existing) {
    const auto refusal = [&](std::string_view cause) {
        return InputError(fmt::format("{}: {}: choose another name", path.string(), cause));
    };
    std::error_code absent;
    if (std::filesystem::is_directory(path, absent)) {
        throw refusal("is a folder, not a file");
    }
    // An empty file, as mktemp leaves, and a pipe or a device hold nothing that could be lost.
    if (!std::filesystem::is_regular_file(path, absent) || std::filesystem::is_empty(path, absent)) {
        return;
    }
    if (const std::string_view kind = protectedKindOf(placeOf(path)); !kind.empty()) {
        throw refusal(fmt::format("is {}, and is never overwritten", kind));
    }
    if (existing != Existing::Update && wasReadAsInput(path)) {
        throw refusal("is an input too, and is never overwritten");
    }
    if (existing == Existing::Keep) {
        throw refusal("exists, and is not overwritten");
    }
}

std::optional<SecondOutput> secondOutputFor(const std::filesystem::path& first, Existing existing,
                                            std::string_view extension, std::string_view start) {
    if (std::error_code absent; std::filesystem::is_other(first, absent)) {
        return std::nullopt;
    }
    // Through a link such as /dev/stdout, it goes beside the real file.
    std::filesystem::path path = std::filesystem::is_symlink(first) ? placeOf(first) : first;
    path.replace_extension(extension);
    return SecondOutput{path, firstBytesOf(path, start.size()) == start ? Existing::Replace : existing};
}

OutputFile::OutputFile(const std::filesystem::path& path, Existing existing)
    : TemporaryPath(draftFor(path, existing)),
      WritableFile(path, TemporaryPath::path().empty() ? path : TemporaryPath::path(),
                   !TemporaryPath::path().empty()),
      existing_(existing) {
    // A private file must not be replaced by one that others can read.
    if (std::error_code absent; std::filesystem::is_regular_file(path, absent)) {
        std::filesystem::permissions(
            TemporaryPath::path(),
            std::filesystem::status(path, absent).permissions() | std::filesystem::perms::owner_write, absent);
    }
}

const std::filesystem::path& OutputFile::draft() const {
    if (TemporaryPath::path().empty()) {
        throw InputError(path().string() + ": is not a regular file");
    }
    return TemporaryPath::path();
}

void OutputFile::commit() {
    if (TemporaryPath::path().empty()) {
        return;
    }
    sync();
    // Checked again, because this program may have read the file since, or another may have made it.
    requireReplaceable(path(), existing_);
    std::error_code error;
    std::filesystem::rename(draft(), placeOf(path()), error);
    if (error) {
        throw DeviceError(fmt::format("{}: cannot be saved: {}", path().string(), error.message()));
    }
}

void writeText(const std::filesystem::path& path, Existing existing, std::string_view text) {
    OutputFile file(path, existing);
    file.write(std::as_bytes(std::span(text)));
    file.commit();
}

}  // namespace beambench::db
