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
/// Scratch memory must be aligned to this many bytes. A GPU also reads rows fastest if they are.
inline constexpr std::size_t kAlignment = 16;

enum class Precision : std::uint8_t { F32, F16 };

/// Returns "f32" or "f16".
[[nodiscard]] std::string_view precisionName(Precision precision);

/// An input or an output of a model.
struct Port {
    std::string name;
    std::vector<std::size_t> shape;  ///< the shape of one row, without the batch axis
    bool wide = false;               ///< it holds doubles or large integers, which FP32 would round

    /// How many numbers a row has.
    [[nodiscard]] std::size_t size() const;
};

struct Program;

/// A checked model, in which all that depends only on constants has been computed. Copies share the data.
class Model {
public:
    /// Reads the bytes of an ONNX file. `rowShape` is needed only if the model leaves other sizes than the batch
    /// open. Throws InputError, whose message begins with `name`.
    Model(std::string_view onnx, const std::string& name, std::span<const std::size_t> rowShape = {});
    /// The same, with the shape of a row for each input.
    [[nodiscard]] static Model withRowShapes(std::string_view onnx, const std::string& name,
                                             const std::vector<std::vector<std::size_t>>& rowShapes);
    /// The model for inputs of exactly those shapes, which together count as one row. It suits a model whose rows
    /// depend on each other, such as the nodes and edges of a graph.
    [[nodiscard]] static Model withWholeShapes(std::string_view onnx, const std::string& name,
                                               const std::vector<std::vector<std::size_t>>& shapes);

    [[nodiscard]] const std::vector<Port>& inputs() const;
    [[nodiscard]] const std::vector<Port>& outputs() const;
    /// A call's number of rows must be a multiple of this. It is 1 unless the model fixes its batch and mixes the
    /// rows.
    [[nodiscard]] std::size_t rowsTogether() const;
    /// For the engines' own use.
    [[nodiscard]] const std::shared_ptr<const Program>& program() const { return program_; }

private:
    explicit Model(std::shared_ptr<const Program> program) : program_(std::move(program)) {}

    std::shared_ptr<const Program> program_;
};

/// Gives the bytes of a file that a model names.
using ReadBeside = std::function<std::string(const std::string& location)>;
/// Returns the model as one file, including any weights that its exporter wrote to other files. Throws InputError.
[[nodiscard]] std::string embedWeights(std::string_view onnx, const std::string& name, const ReadBeside& read);

/// Keeps compiled GPU code from one process to the next. The engine notices a damaged entry, and replaces it.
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
    /// The precision of the factors in dense layers. All other arithmetic is in FP32.
    Precision precision = Precision::F32;
    /// The precision of the inputs and outputs in memory.
    Precision rows = Precision::F32;
    /// An optional cache, which only makeEngine uses.
    KernelCache* cache = nullptr;
    /// If set, the inputs and outputs that are `wide` are doubles in memory, whatever `rows` says.
    bool doubles = false;
    /// A few typical rows for each input. In FP16, makeEngine tries them, and keeps in FP32 the layers that would
    /// spoil the results. Without them it tries random numbers.
    std::span<const std::vector<double>> sample;
};

/// The arguments for running a model on a batch of rows. For the cuda backend, all the memory must be on the GPU.
struct Call {
    std::size_t rows = 0;
    /// A pointer for each of the model's inputs, to its rows one after another, aligned as a single number is.
    std::span<const void* const> inputs;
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
    /// The number of passes over a batch. On a GPU, each is a kernel.
    [[nodiscard]] virtual std::size_t passes() const = 0;
    /// The scratch memory that any call of up to that many rows needs.
    [[nodiscard]] virtual std::size_t scratchBytes(std::size_t rows) const = 0;

    /// Allocates nothing. On a GPU it only queues its work, and may be captured in a graph. A row's result is the
    /// same, to the bit, in whatever batch it comes. Throws InputError for memory that is missing or misaligned.
    virtual void run(const Call& call) const = 0;
};

/// The backend that makeEngine would use. Both throw BackendUnavailable for one that is named but absent.
[[nodiscard]] Backend chooseBackend(Backend wanted);
[[nodiscard]] std::unique_ptr<Engine> makeEngine(const Model& model, const Config& config = {},
                                                 Backend backend = Backend::Auto);

}  // namespace beambench::inference
