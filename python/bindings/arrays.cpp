#include "python/bindings/arrays.hpp"

#include <numeric>

#include "engine/cuda/device.hpp"
#include "python/bindings/gpu_array.hpp"

namespace beambench::python {
namespace {

/// From a type's letter in the buffer protocol. Empty for any type but a plain number in this host's byte order.
std::string typeCodeOf(const py::buffer_info& buffer) {
    for (const auto& [kind, letters] : {std::pair{'i', "bhilq"}, {'u', "BHILQ"}, {'f', "efd"}}) {
        if (buffer.format.size() == 1 && std::string_view(letters).find(buffer.format) != std::string_view::npos) {
            return fmt::format("{}{}", kind, buffer.itemsize);
        }
    }
    return "";
}

std::uint64_t numbersIn(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies());
}

std::string nameOfType(const std::string& code) {
    if (code.size() != 2) {
        return "another type";
    }
    const char* integer = code.front() == 'i' ? "int" : "uint";
    return fmt::format("{}{}", code.front() == 'f' ? "float" : integer, 8 * (code.back() - '0'));
}

}  // namespace

py::object arrayOver(HostMemory memory, const std::string& type) {
    const py::module_ numpy = py::module_::import("numpy");
    return memory.bytes.empty() ? numpy.attr("empty")(0, type) : numpy.attr("frombuffer")(std::move(memory), type);
}

ArrayView::ArrayView(const py::handle& array, std::string name, Use use) : name_(std::move(name)) {
    bool isReadOnly = false;
    if (py::isinstance<GpuArray>(array)) {
        const auto& own = array.cast<const GpuArray&>();
        std::tie(data_, shape_, type_, gpu_, isReadOnly) =
            std::tie(own.data, own.shape, own.type, own.gpu, own.isReadOnly);
    } else {
        buffer_ = array.cast<py::buffer>().request();
        if (PyBuffer_IsContiguous(buffer_.view(), 'C') == 0) {
            fail("must be contiguous, in C order");
        }
        data_ = buffer_.ptr;
        shape_.assign(buffer_.shape.begin(), buffer_.shape.end());
        type_ = typeCodeOf(buffer_);
        isReadOnly = buffer_.readonly;
    }
    size_ = numbersIn(shape_);
    if (use == Use::Write && isReadOnly) {
        fail("is read-only");
    }
}

void ArrayView::requireType(const std::string& wanted) const {
    if (type_ != wanted) {
        fail(fmt::format("must hold {}, and not {}", nameOfType(wanted), nameOfType(type_)));
    }
    if (size_ != 0 && reinterpret_cast<std::uintptr_t>(data_) % static_cast<unsigned>(wanted.back() - '0') != 0) {
        fail("is not aligned in memory");
    }
}

void ArrayView::requireBeside(const ArrayView& other) const {
    if (gpu_ != other.gpu_) {
        throw InputError(
            fmt::format("{} and {} must both be on the host, or on the same GPU", other.name_, name_));
    }
}

void ArrayView::fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", name_, cause));
}

py::object newArray(const Shape& shape, const std::string& type, std::optional<int> gpu) {
    if (!gpu) {
        return py::module_::import("numpy").attr("empty")(shape, type);
    }
    const auto memory = withoutGil([&] {
        const OnGpu chosen(gpu);
        return std::make_shared<Buffer>(
            cuda::allocateDevice(numbersIn(shape) * static_cast<unsigned>(type.back() - '0')));
    });
    return py::cast(GpuArray{memory->as<void>(), shape, type, *gpu, false, memory});
}

void bindArrays(py::module_& core) {
    py::class_<HostMemory>(core, "HostMemory", py::buffer_protocol()).def_buffer([](const HostMemory& own) {
        return py::buffer_info(reinterpret_cast<std::uint8_t*>(own.bytes.data()), std::ssize(own.bytes));
    });
    bindGpuArray(core);
}

}  // namespace beambench::python
