#include "db/io/hdf5_input.hpp"

#include <zstd.h>

#include <algorithm>
#include <numeric>

#include "db/io/hdf5_handle.hpp"

namespace beambench::db::hdf5 {
namespace {

constexpr std::size_t kLargestChunkBytes = std::size_t{1} << 28;

/// Runs calls of the library, and turns their failure into one of the file.
template <class Work>
auto reading(const std::filesystem::path& file, Work work) {
    try {
        prepareLibrary();
        return work();
    } catch (const DeviceError& error) {
        throw InputError(fmt::format("{}: {}", file.string(), error.what()));
    }
}

/// The filter for zstd, which LEGEND's files use, and which the library has only as a plug-in.
std::size_t unpackZstd(unsigned flags, std::size_t /*count*/, const unsigned* /*values*/, std::size_t bytes,
                       std::size_t* room, void** buffer) {
    const unsigned long long size = ZSTD_getFrameContentSize(*buffer, bytes);
    void* unpacked =
        (flags & H5Z_FLAG_REVERSE) != 0 && size <= kLargestChunkBytes ? H5allocate_memory(size, false) : nullptr;
    if (unpacked == nullptr || ZSTD_decompress(unpacked, size, *buffer, bytes) != size) {
        H5free_memory(unpacked);
        return 0;
    }
    H5free_memory(std::exchange(*buffer, unpacked));
    return *room = size;
}

void offerZstd() {
    constexpr H5Z_filter_t kZstd = 32015;
    const H5Z_class2_t filter{H5Z_CLASS_T_VERS, kZstd, 0, 1, "zstd", nullptr, nullptr, unpackZstd};
    check(H5Zregister(&filter), "adding zstd");
}

template <class T>
hid_t nativeTypeOf() {
    if constexpr (std::is_same_v<T, std::uint8_t>) {
        return H5T_NATIVE_UINT8;
    } else if constexpr (std::is_same_v<T, std::int16_t>) {
        return H5T_NATIVE_INT16;
    } else if constexpr (std::is_same_v<T, std::uint16_t>) {
        return H5T_NATIVE_UINT16;
    } else {
        return H5T_NATIVE_DOUBLE;
    }
}

/// Room for all the chunks that one index of the first axis touches, so that none is unpacked twice.
std::size_t cacheBytesFor(const Array& array, hid_t creation) {
    std::vector<hsize_t> chunk(array.shape.size());
    if (H5Pget_layout(creation) != H5D_CHUNKED ||
        H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data()) < 1) {
        return 0;
    }
    auto bytes = static_cast<double>(array.bytes * chunk[0]);
    for (std::size_t axis = 1; axis < chunk.size(); ++axis) {
        bytes *= static_cast<double>(array.shape[axis] + chunk[axis]);
    }
    return static_cast<std::size_t>(std::min<double>(bytes, kLargestChunkBytes));
}

}  // namespace

template <class T>
void InputArray::read(std::span<const std::uint64_t> start, std::span<T> to) const {
    reading(file_, [&] {
        const std::string operation = "reading " + array_.path;
        const std::vector<hsize_t> from(start.begin(), start.end());
        std::vector<hsize_t> counts(std::max<std::size_t>(from.size(), 1), 1);
        counts.back() = to.size();
        const Handle part(H5Dget_space(*handle_), operation);
        if (!from.empty()) {
            check(H5Sselect_hyperslab(part, H5S_SELECT_SET, from.data(), nullptr, counts.data(), nullptr),
                  operation);
        }
        // With a memory space of the same shape, the library need not map each number by itself.
        const Handle memory(H5Screate_simple(static_cast<int>(counts.size()), counts.data(), nullptr), operation);
        check(H5Dread(*handle_, nativeTypeOf<T>(), memory, part, H5P_DEFAULT, to.data()), operation);
    });
}

template void InputArray::read(std::span<const std::uint64_t>, std::span<std::uint8_t>) const;
template void InputArray::read(std::span<const std::uint64_t>, std::span<std::int16_t>) const;
template void InputArray::read(std::span<const std::uint64_t>, std::span<std::uint16_t>) const;
template void InputArray::read(std::span<const std::uint64_t>, std::span<double>) const;

std::vector<double> InputArray::all() const {
    if (array_.shape.size() > 1 || (!array_.shape.empty() && array_.shape[0] > Input::kLongestList)) {
        throw InputError(fmt::format("{}: {} must be a list of at most {} numbers", file_.string(), array_.path,
                                     Input::kLongestList));
    }
    std::vector<double> values(array_.shape.empty() ? 1 : array_.shape[0]);
    if (!values.empty()) {
        read<double>(std::vector<std::uint64_t>(array_.shape.size()), values);
    }
    return values;
}

Input::Input(std::filesystem::path path) : path_(std::move(path)) {
    std::vector<std::string> names;
    reading(path_, [&] {
        offerZstd();
        const Handle access(H5Pcreate(H5P_FILE_ACCESS), "opening the file");
        check(H5Pset_file_locking(access, false, true), "opening the file");
        file_ = std::make_shared<Handle>(H5Fopen(path_.c_str(), H5F_ACC_RDONLY, access), "opening the file");
        const auto visit = [](hid_t /*group*/, const char* name, const H5L_info_t* link, void* list) -> herr_t {
            auto& own = *static_cast<std::vector<std::string>*>(list);
            if (link->type == H5L_TYPE_HARD) {
                own.emplace_back(name);
            }
            return own.size() > kMostObjects ? 1 : 0;
        };
        if (check(H5Lvisit(*file_, H5_INDEX_NAME, H5_ITER_INC, visit, &names), "listing the file") > 0) {
            fail(fmt::format("has more than the limit of {} groups and datasets", kMostObjects));
        }
        std::ranges::sort(names);
        std::ranges::for_each(names, [&](const std::string& name) { note(name); });
    });
}

void Input::note(const std::string& path) {
    const Handle object(H5Oopen(*file_, path.c_str(), H5P_DEFAULT), "opening " + path);
    if (H5Iget_type(object) != H5I_DATASET) {
        return;
    }
    const Handle type(H5Dget_type(object), "opening " + path);
    const Handle space(H5Dget_space(object), "opening " + path);
    const H5T_class_t kind = H5Tget_class(type);
    if ((kind == H5T_INTEGER || kind == H5T_FLOAT) && H5Sget_simple_extent_type(space) != H5S_NULL) {
        std::vector<hsize_t> shape(
            static_cast<std::size_t>(check(H5Sget_simple_extent_ndims(space), "opening " + path)));
        check(H5Sget_simple_extent_dims(space, shape.data(), nullptr), "opening " + path);
        arrays_.push_back({path,
                           {shape.begin(), shape.end()},
                           kind == H5T_INTEGER,
                           kind != H5T_INTEGER || H5Tget_sign(type) != H5T_SGN_NONE,
                           H5Tget_size(type)});
    }
}

const Array* Input::find(const std::string& path) const {
    const auto found = std::ranges::lower_bound(arrays_, path, {}, &Array::path);
    return found != arrays_.end() && found->path == path ? &*found : nullptr;
}

InputArray Input::open(const Array& array) const {
    return reading(path_, [&] {
        constexpr std::size_t kCacheSlots = 4099;
        const std::string operation = "opening " + array.path;
        const Handle access(H5Pcreate(H5P_DATASET_ACCESS), operation);
        {
            const Handle dataset(H5Dopen2(*file_, array.path.c_str(), H5P_DEFAULT), operation);
            const Handle creation(H5Dget_create_plist(dataset), operation);
            if (H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) != 0) {
                fail(fmt::format("keeps the numbers of {} in other files: give one of those", array.path));
            }
            // A dataset may claim any size without storing a number.
            if (H5Dget_storage_size(dataset) == 0 && std::ranges::count(array.shape, 0U) == 0) {
                fail(fmt::format("has the dataset {}, but nothing was written to it", array.path));
            }
            check(H5Pset_chunk_cache(access, kCacheSlots, cacheBytesFor(array, creation), 1), operation);
        }
        return InputArray(std::make_shared<Handle>(H5Dopen2(*file_, array.path.c_str(), access), operation), array,
                          path_);
    });
}

std::unique_ptr<Handle> Input::attribute(const std::string& path, const char* name) const {
    const std::string object = "/" + path;
    if (H5Aexists_by_name(*file_, object.c_str(), name, H5P_DEFAULT) <= 0) {
        return nullptr;
    }
    auto found = std::make_unique<Handle>(H5Aopen_by_name(*file_, object.c_str(), name, H5P_DEFAULT, H5P_DEFAULT),
                                          "reading an attribute");
    return H5Sget_simple_extent_npoints(Handle(H5Aget_space(*found), "reading an attribute")) == 1
               ? std::move(found)
               : nullptr;
}

std::optional<double> Input::number(const std::string& path, const char* name) const {
    return reading(path_, [&] {
        const std::unique_ptr<Handle> found = attribute(path, name);
        double value = 0;
        return found && H5Aread(*found, H5T_NATIVE_DOUBLE, &value) >= 0 ? std::optional(value) : std::nullopt;
    });
}

std::optional<std::string> Input::text(const std::string& path, const char* name) const {
    return reading(path_, [&]() -> std::optional<std::string> {
        constexpr std::size_t kLongestText = 4096;
        const std::unique_ptr<Handle> found = attribute(path, name);
        if (!found) {
            return std::nullopt;
        }
        const Handle type(H5Aget_type(*found), "reading an attribute");
        if (H5Tget_class(type) != H5T_STRING || H5Tget_size(type) > kLongestText) {
            return std::nullopt;
        }
        std::string own(H5Tget_size(type) + 1, '\0');
        if (H5Tis_variable_str(type) <= 0) {
            check(H5Aread(*found, type, own.data()), "reading an attribute");
            return own.substr(0, own.find('\0'));
        }
        char* stored = nullptr;
        check(H5Aread(*found, type, static_cast<void*>(&stored)), "reading an attribute");
        own = stored != nullptr ? stored : "";
        H5free_memory(stored);
        return own;
    });
}

void Input::fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", path_.string(), cause));
}

}  // namespace beambench::db::hdf5
