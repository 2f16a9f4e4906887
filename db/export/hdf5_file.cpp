#include "db/export/hdf5_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "db/io/hdf5_handle.hpp"

namespace beambench::db::hdf5 {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{1} << 18;

std::size_t sizeOf(Type type) {
    return std::array<std::size_t, 6>{2, 2, 8, 4, 8, kTextBytes}.at(static_cast<std::size_t>(type));
}

std::unique_ptr<Handle> describe(Type type, std::size_t textBytes = kTextBytes) {
    const std::array natives{H5T_NATIVE_INT16, H5T_NATIVE_UINT16, H5T_NATIVE_INT64,
                             H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE, H5T_C_S1};
    auto handle = std::make_unique<Handle>(H5Tcopy(natives.at(static_cast<std::size_t>(type))), "making a type");
    if (type == Type::Text) {
        check(H5Tset_size(*handle, textBytes), "making a type");
        check(H5Tset_cset(*handle, H5T_CSET_UTF8), "making a type");
    }
    return handle;
}

std::unique_ptr<Handle> makingGroupsOnTheWay() {
    auto links = std::make_unique<Handle>(H5Pcreate(H5P_LINK_CREATE), "making a group");
    check(H5Pset_create_intermediate_group(*links, 1), "making a group");
    return links;
}

}  // namespace

Dataset::Dataset(std::shared_ptr<Handle> handle, Type type, std::vector<std::uint64_t> rowShape)
    : handle_(std::move(handle)),
      type_(type),
      shape_(std::move(rowShape)),
      rowBytes_(std::accumulate(shape_.begin(), shape_.end(), sizeOf(type), std::multiplies())) {
    shape_.insert(shape_.begin(), 0);
}

void Dataset::append(std::span<const std::byte> values) {
    waiting_.insert(waiting_.end(), values.begin(), values.end());
    if (waiting_.size() >= kChunkBytes && waiting_.size() % rowBytes_ == 0) {
        flush();
    }
}

void Dataset::flush() {
    if (waiting_.empty()) {
        return;
    }
    std::vector<hsize_t> start(shape_.size());
    std::vector<hsize_t> count(shape_.begin(), shape_.end());
    start[0] = shape_[0];
    count[0] = waiting_.size() / rowBytes_;
    shape_[0] += count[0];
    const std::vector<hsize_t> extent(shape_.begin(), shape_.end());
    check(H5Dset_extent(*handle_, extent.data()), "growing a dataset");
    const Handle inFile(H5Dget_space(*handle_), "growing a dataset");
    const Handle inMemory(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr), "writing");
    check(H5Sselect_hyperslab(inFile, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr), "writing");
    check(H5Dwrite(*handle_, *describe(type_), inMemory, inFile, H5P_DEFAULT, waiting_.data()), "writing");
    waiting_.clear();
}

void Dataset::close() {
    flush();
    check(H5Dclose(handle_->release()), "saving a dataset");
}

File::File(const std::filesystem::path& path) {
    prepareLibrary();
    const Handle access(H5Pcreate(H5P_FILE_ACCESS), "creating the file");
    // Nobody else knows of a draft, and many network file systems refuse locks.
    check(H5Pset_file_locking(access, false, true), "creating the file");
    // By default, a file with an open dataset would be closed later, where nobody sees a failure.
    check(H5Pset_fclose_degree(access, H5F_CLOSE_SEMI), "creating the file");
    handle_ =
        std::make_shared<Handle>(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access), "creating the file");
}

Dataset File::addDataset(const std::string& path, Type type, std::string_view unit,
                         const std::vector<std::uint64_t>& rowShape) {
    std::vector<hsize_t> shape{0};
    shape.insert(shape.end(), rowShape.begin(), rowShape.end());
    std::vector<hsize_t> most = shape;
    most[0] = H5S_UNLIMITED;
    std::vector<hsize_t> chunk(shape.size(), 1);
    chunk.back() = std::min<hsize_t>(most.back(), kChunkBytes / sizeOf(type));
    const auto rank = static_cast<int>(shape.size());
    const Handle space(H5Screate_simple(rank, shape.data(), most.data()), path);
    const Handle layout(H5Pcreate(H5P_DATASET_CREATE), path);
    check(H5Pset_chunk(layout, rank, chunk.data()), path);
    check(H5Pset_shuffle(layout), path);
    check(H5Pset_deflate(layout, 1), path);
    auto dataset = std::make_shared<Handle>(
        H5Dcreate2(*handle_, path.c_str(), *describe(type), space, *makingGroupsOnTheWay(), layout, H5P_DEFAULT),
        path);
    if (!unit.empty()) {
        setAttribute(path, "units", std::string(unit));
    }
    return {std::move(dataset), type, rowShape};
}

void File::addGroup(const std::string& path) {
    const Handle group(H5Gcreate2(*handle_, path.c_str(), *makingGroupsOnTheWay(), H5P_DEFAULT, H5P_DEFAULT),
                       path);
}

void File::setAttribute(const std::string& path, const std::string& name, const Attribute& value) {
    const auto* text = std::get_if<std::string>(&value);
    const char* characters = text != nullptr ? text->c_str() : nullptr;
    const auto type = describe(std::array{Type::Int64, Type::Double, Type::Text}.at(value.index()), H5T_VARIABLE);
    const void* data = text != nullptr ? static_cast<const void*>(&characters)
                                       : std::visit([](const auto& v) -> const void* { return &v; }, value);
    const Handle scalar(H5Screate(H5S_SCALAR), name);
    const Handle attribute(H5Acreate_by_name(*handle_, path.c_str(), name.c_str(), *type, scalar, H5P_DEFAULT,
                                             H5P_DEFAULT, H5P_DEFAULT),
                           name);
    check(H5Awrite(attribute, *type, data), name);
}

void File::close() {
    check(H5Fclose(handle_->release()), "saving the file");
}

}  // namespace beambench::db::hdf5
