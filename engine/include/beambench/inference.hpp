#pragma once

// ONNX models on the CPU and the GPU. docs/inference.md has the operators, the arithmetic and the limits.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "beambench/backend.hpp"

namespace beambench::inference {

inline constexpr std::size_t kMaxModelBytes = std::size_t{128} << 20;
inline constexpr std::size_t kAlignment = 16;  ///< of scratch memory. Rows so aligned are read fastest on a GPU

enum class Precision : std::uint8_t { F32, F16 };

/// f32 or f16
[[nodiscard]] std::string_view precisionName(Precision precision);

/// An input or an output of a model.
struct Port {
    std::string name;
    std::vector<std::size_t> shape;  ///< of one row, so without the batch axis

    /// The numbers in a row.
    [[nodiscard]] std::size_t size() const;
};

struct Program;

/// A model, checked and with its constants folded. Copies share it.
class Model {
public:
    /// From the bytes of an ONNX file. `rowShape` is needed only where the model leaves more than the batch free.
    /// Throws InputError, which begins with `name`.
    Model(std::string_view onnx, const std::string& name, std::span<const std::size_t> rowShape = {});

    [[nodiscard]] const std::vector<Port>& inputs() const;
    [[nodiscard]] const std::vector<Port>& outputs() const;
    /// 1, unless the model fixes its batch and mixes the rows. A call's rows must be a multiple of it.
    [[nodiscard]] std::size_t rowsTogether() const;
    /// Internal.
    [[nodiscard]] const std::shared_ptr<const Program>& program() const { return program_; }

private:
    std::shared_ptr<const Program> program_;
};

/// Gives the bytes of a file that a model names.
using ReadBeside = std::function<std::string(const std::string& location)>;
/// The same model, with any weights that its exporter wrote to other files taken in. Throws InputError.
[[nodiscard]] std::string embedWeights(std::string_view onnx, const std::string& name, const ReadBeside& read);

/// Keeps compiled GPU code from one process to the next. An entry that was damaged is noticed, and made anew.
class KernelCache {
public:
    KernelCache() = default;
    KernelCache(const KernelCache&) = delete;
    KernelCache& operator=(const KernelCache&) = delete;
    virtual ~KernelCache() = default;

    /// A key has only letters, digits and dashes.
    [[nodiscard]] virtual std::optional<std::string> find(const std::string& key) = 0;
    virtual void keep(const std::string& key, std::string_view entry) = 0;
};

struct Config {
    Precision precision = Precision::F32;  ///< of the factors in dense layers; all else is FP32
    Precision rows = Precision::F32;       ///< of the inputs and outputs in memory
    KernelCache* cache = nullptr;          ///< used only while the engine is made
};

/// For the cuda backend all of its memory is the GPU's.
struct Call {
    std::size_t rows = 0;
    std::span<const void* const> inputs;  ///< for each port, row after row, aligned as one number is
    std::span<void* const> outputs;
    std::span<std::byte> scratch;
    void* stream = nullptr;  ///< a cudaStream_t
};

/// Several threads may call one engine, each with its own scratch memory.
class Engine {
public:
    Engine() = default;
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    virtual ~Engine() = default;

    [[nodiscard]] virtual Backend backend() const = 0;
    [[nodiscard]] virtual std::string device() const = 0;
    /// The passes over a batch: on a GPU, the kernels.
    [[nodiscard]] virtual std::size_t passes() const = 0;
    /// Enough for any call of up to that many rows.
    [[nodiscard]] virtual std::size_t scratchBytes(std::size_t rows) const = 0;

    /// Allocates nothing. On a GPU it only queues its work, and may be captured in a graph. A row's result is the
    /// same, to the bit, in whatever batch it comes. Throws InputError for memory that is missing or misaligned.
    virtual void run(const Call& call) const = 0;
};

/// What makeEngine would use. Both throw BackendUnavailable.
[[nodiscard]] Backend chooseBackend(Backend wanted);
[[nodiscard]] std::unique_ptr<Engine> makeEngine(const Model& model, const Config& config = {},
                                                 Backend backend = Backend::Auto);

}  // namespace beambench::inference
