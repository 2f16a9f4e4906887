#include "db/named_arrays.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "db/foreign_formats.hpp"
#include "db/io/bytes.hpp"

namespace beambench::db {
namespace {

namespace fs = std::filesystem;

/// An array of a .npz file, unpacked into a temporary folder.
class UnpackedArray final : public NumberArray {
public:
    UnpackedArray(std::shared_ptr<const TemporaryFolder> folder, const fs::path& file, std::string name)
        : folder_(std::move(folder)), name_(std::move(name)) {
        try {
            reader_ = std::make_unique<ArrayReader>(file);
        } catch (const InputError& error) {
            const std::string_view message = error.what();
            throw InputError(name_ + std::string(message.substr(
                                         message.starts_with(file.string()) ? file.string().size() : 0)));
        }
    }

    [[nodiscard]] const std::vector<std::uint64_t>& shape() const override { return reader_->shape(); }
    [[nodiscard]] std::uint64_t size() const override { return reader_->size(); }
    [[nodiscard]] std::string_view type() const override { return reader_->type(); }
    void read(std::uint64_t first, std::span<double> to) const override { reader_->read(first, to); }
    [[noreturn]] void fail(std::string_view cause) const override {
        throw InputError(fmt::format("{}: {}", name_, cause));
    }

private:
    std::shared_ptr<const TemporaryFolder> folder_;
    std::string name_;
    std::unique_ptr<ArrayReader> reader_;
};

/// Goes through the arrays of a .npz file, which is a zip archive of .npy files.
class NpzFile {
public:
    explicit NpzFile(const InputFile& file) : file_(file) {
        constexpr std::size_t kBlockBytes = 1 << 16;
        archive_read_support_format_zip_seekable(archive_.get());
        check(archive_read_open_filename(archive_.get(), file.path().c_str(), kBlockBytes));
    }

    /// Moves to the next array, and gives its name.
    std::optional<std::string> next() {
        constexpr std::size_t kMostArrays = 4096;
        archive_entry* entry = nullptr;
        const int status = archive_read_next_header(archive_.get(), &entry);
        if (status == ARCHIVE_EOF) {
            return std::nullopt;
        }
        check(status == ARCHIVE_WARN ? ARCHIVE_OK : status);
        if (++arrays_ > kMostArrays) {
            file_.fail(fmt::format("holds more than the limit of {} arrays", kMostArrays));
        }
        bytes_ = static_cast<std::uint64_t>(archive_entry_size(entry));
        const char* const path = archive_entry_pathname(entry);
        const std::string name = path != nullptr ? path : "";
        return name.substr(0, name.ends_with(".npy") ? name.rfind('.') : name.size());
    }

    void unpackTo(const fs::path& path) {
        if (bytes_ > fs::space(path.parent_path()).available) {
            file_.fail(fmt::format(
                "an array of {} MB does not fit into the temporary folder: save it as .npy, or set TMPDIR",
                bytes_ >> 20));
        }
        WritableFile out(path);
        std::vector<std::byte> block(std::size_t{1} << 20);
        for (la_ssize_t got = 0; (got = archive_read_data(archive_.get(), block.data(), block.size())) != 0;) {
            check(got < 0 || out.size() + static_cast<std::uint64_t>(got) > bytes_ ? ARCHIVE_FATAL : ARCHIVE_OK);
            out.write(std::span(block).first(static_cast<std::size_t>(got)));
        }
    }

private:
    void check(int status) const {
        if (status != ARCHIVE_OK) {
            const char* const cause = archive_error_string(archive_.get());
            file_.fail(fmt::format("is a damaged .npz file, or is cut short: {}",
                                   cause != nullptr ? cause : "its sizes are wrong"));
        }
    }

    const InputFile& file_;
    std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(), archive_read_free};
    std::size_t arrays_ = 0;
    std::uint64_t bytes_ = 0;
};

/// numpy.savez calls arrays without names arr_0, arr_1 and so on. A single array needs no name for a single place.
Arrays readNpzArrays(const InputFile& file, std::span<const std::string> names) {
    std::vector<std::string> held;
    for (NpzFile npz(file); const auto name = npz.next();) {
        held.push_back(*name);
    }
    const auto folder = std::make_shared<const TemporaryFolder>();
    Arrays arrays(names.size());
    for (NpzFile npz(file); const auto name = npz.next();) {
        for (std::size_t i = 0; i < names.size(); ++i) {
            const std::string wanted =
                std::ranges::count(held, names[i]) > 0 ? names[i] : fmt::format("arr_{}", i);
            if (!arrays[i] && (*name == wanted || (held.size() == 1 && names.size() == 1))) {
                const fs::path path = folder->path() / std::to_string(i);
                npz.unpackTo(path);
                arrays[i] = std::make_unique<UnpackedArray>(
                    folder, path, fmt::format("{}, array '{}'", file.path().string(), *name));
                break;
            }
        }
    }
    if (std::ranges::all_of(arrays, std::logical_not())) {
        file.fail(fmt::format("holds the arrays [{:.400}], but the model's names are [{}]",
                              fmt::to_string(fmt::join(held, ", ")), fmt::join(names, ", ")));
    }
    return arrays;
}

}  // namespace

Arrays readArrays(std::span<const fs::path> files, std::span<const std::string> names, std::size_t rowSize) {
    Arrays arrays(names.size());
    std::vector<fs::path> unnamed;
    for (const fs::path& path : files) {
        const InputFile file(path);
        std::vector<std::byte> start(512);
        start.resize(file.readAt(0, start));
        if (looksLikeNpy(start) || path.extension() == ".npy") {
            unnamed.push_back(path);
            continue;
        }
        const bool isZip = textOf(start).starts_with("PK\x03\x04") || path.extension() == ".npz";
        if (!isZip && refusalOfForeign(start)) {
            file.fail("is no .npy, .npz or CSV file");
        }
        Arrays own = isZip ? readNpzArrays(file, names) : readCsvArrays(path, names, rowSize);
        for (std::size_t i = 0; i < own.size(); ++i) {
            if (own[i] && std::exchange(arrays[i], std::move(own[i]))) {
                file.fail(fmt::format("holds '{}', but so does an earlier file", names[i]));
            }
        }
    }
    for (const fs::path& path : unnamed) {
        const auto free = std::ranges::find_if(arrays, std::logical_not());
        if (free == arrays.end()) {
            throw InputError(fmt::format("{}: is one array too many for the model's [{}]", path.string(),
                                         fmt::join(names, ", ")));
        }
        *free = std::make_unique<ArrayReader>(path);
    }
    return arrays;
}

}  // namespace beambench::db
