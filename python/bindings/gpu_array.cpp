// Arrays on a GPU, to and from other libraries, by DLPack and by __cuda_array_interface__.

#include "python/bindings/gpu_array.hpp"

#include <dlpack/dlpack.h>

#include "engine/cuda/device.hpp"

namespace beambench::python {
namespace {

constexpr const char* kCapsuleName = "dltensor";

/// `strides` are in steps of `unit`, and may be empty for an array in C order.
void requireCOrder(const Shape& shape, std::span<const std::int64_t> strides, std::int64_t unit) {
    const bool isEmpty = std::ranges::count(shape, 0U) != 0;
    for (std::size_t axis = strides.size(); axis-- > 0 && !isEmpty;) {
        if (strides.size() != shape.size() || (shape[axis] != 1 && strides[axis] != unit)) {
            throw InputError("an array on the GPU must be contiguous: call its contiguous() or copy() first");
        }
        unit *= static_cast<std::int64_t>(shape[axis]);
    }
}

GpuArray borrowed(GpuArray array) {
    // An empty array may have no memory at all.
    array.gpu = std::ranges::count(array.shape, 0U) != 0 ? array.gpu : cuda::gpuHolding(array.data);
    return array;
}

GpuArray fromInterface(const py::object& lender) {
    const py::dict given = lender.attr("__cuda_array_interface__");
    const auto [address, isReadOnly] = given["data"].cast<std::pair<std::uintptr_t, bool>>();
    const auto type = given["typestr"].cast<std::string>();
    const auto shape = given["shape"].cast<Shape>();
    if (type.size() != 3 || type.starts_with('>') || !given.attr("get")("mask").is_none()) {
        throw InputError("an array on the GPU must hold plain numbers, and have no mask");
    }
    if (const py::object strides = given.attr("get")("strides"); !strides.is_none()) {
        requireCOrder(shape, strides.cast<std::vector<std::int64_t>>(), type.back() - '0');
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the interface gives the address as a number
    return borrowed({reinterpret_cast<void*>(address), shape, type.substr(1), 0, isReadOnly, nullptr, lender});
}

/// The capsule is not marked as used, so that it frees the tensor when it is dropped.
GpuArray fromCapsule(const py::capsule& capsule) {
    const auto* managed = static_cast<const DLManagedTensor*>(PyCapsule_GetPointer(capsule.ptr(), kCapsuleName));
    if (managed == nullptr) {
        throw py::error_already_set();
    }
    const DLTensor& tensor = managed->dl_tensor;
    if (tensor.dtype.code > kDLFloat || tensor.dtype.lanes != 1) {
        throw InputError("an array on the GPU must hold integers or IEEE floats");
    }
    const Shape shape(tensor.shape, tensor.shape + tensor.ndim);
    requireCOrder(shape, {tensor.strides, tensor.strides != nullptr ? shape.size() : 0}, 1);
    const std::string type =
        fmt::format("{}{}", std::string_view("iuf").at(tensor.dtype.code), tensor.dtype.bits / 8);
    return borrowed({static_cast<std::byte*>(tensor.data) + tensor.byte_offset, shape, type,
                     tensor.device.device_id, false, nullptr, capsule});
}

struct LentTensor {
    DLManagedTensor managed{};
    std::vector<std::int64_t> shape;
    std::shared_ptr<Buffer> memory;
};

void freeUnusedCapsule(PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, kCapsuleName) != 0) {
        auto* managed = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, kCapsuleName));
        managed->deleter(managed);
    }
}

py::capsule toCapsule(const GpuArray& array) {
    if (!array.own || !array.type.starts_with('f')) {
        throw py::buffer_error("only the results of an engine can be lent");
    }
    auto lent = std::make_unique<LentTensor>(LentTensor{{}, {array.shape.begin(), array.shape.end()}, array.own});
    lent->managed = {
        .dl_tensor = {.data = array.data,
                      .device = {kDLCUDA, array.gpu},
                      .ndim = static_cast<int>(array.shape.size()),
                      .dtype = {kDLFloat, static_cast<std::uint8_t>(8 * (array.type.back() - '0')), 1},
                      .shape = lent->shape.data()},
        .manager_ctx = lent.get(),
        .deleter = [](DLManagedTensor* own) {
            const std::unique_ptr<LentTensor> dropped(static_cast<LentTensor*>(own->manager_ctx));
        }};
    return py::capsule(&lent.release()->managed, kCapsuleName, freeUnusedCapsule);
}

py::dict interfaceOf(const GpuArray& array) {
    return py::dict(
        py::arg("shape") = py::tuple(py::cast(array.shape)), py::arg("typestr") = "<" + array.type,
        py::arg("data") = py::make_tuple(reinterpret_cast<std::uintptr_t>(array.data), array.isReadOnly),
        py::arg("strides") = py::none(), py::arg("version") = 3);
}

}  // namespace

void bindGpuArray(py::module_& core) {
    py::class_<GpuArray>(core, "GpuArray",
                         "An engine's results in a GPU's memory. torch.from_dlpack(), cupy.asarray() and the like "
                         "take it without a copy.")
        .def_static("from_interface", fromInterface, py::arg("array"))
        .def_static("from_capsule", fromCapsule, py::arg("capsule"))
        .def_property_readonly("shape", [](const GpuArray& own) { return py::tuple(py::cast(own.shape)); })
        .def_readonly("gpu", &GpuArray::gpu, "The number of its GPU.")
        .def_property_readonly("__cuda_array_interface__", interfaceOf)
        // The engines have finished when they return, so no stream needs to wait.
        .def("__dlpack__", [](const GpuArray& own, const py::kwargs& /*options*/) { return toCapsule(own); })
        .def("__dlpack_device__", [](const GpuArray& own) { return py::make_tuple(int{kDLCUDA}, own.gpu); });
}

}  // namespace beambench::python
