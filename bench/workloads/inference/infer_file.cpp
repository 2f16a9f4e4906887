#include "bench/workloads/inference/infer_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <ranges>

#include "beambench/errors.hpp"
#include "bench/support/plural.hpp"
#include "bench/tagger/runner.hpp"
#include "bench/workloads/inference/input_check.hpp"
#include "db/array_file.hpp"
#include "db/model_file.hpp"

namespace beambench::bench {
namespace {

namespace fs = std::filesystem;
using inference::Port;

template <class Sizes>
std::vector<std::uint64_t> withoutOnes(const Sizes& shape) {
    std::vector<std::uint64_t> kept(shape.begin(), shape.end());
    std::erase(kept, 1);
    return kept;
}

/// A file's rows have the port's shape, or are flat. A file that has just that shape is one row.
std::uint64_t rowsIn(const db::ArrayReader& array, const Port& port) {
    const std::span<const std::uint64_t> shape = array.shape();
    const auto fits = [&](std::span<const std::uint64_t> row) {
        return withoutOnes(row) == withoutOnes(port.shape) || withoutOnes(row) == std::vector{port.size()};
    };
    if (!shape.empty() && fits(shape.subspan(1))) {
        return shape.front();
    }
    if (!fits(shape)) {
        array.file().fail(fmt::format("has the shape ({}), but the model's input '{}' takes (rows, {})",
                                      fmt::join(shape, ", "), port.name, fmt::join(port.shape, ", ")));
    }
    return 1;
}

std::uint64_t rowsIn(const std::deque<db::ArrayReader>& arrays, const inference::Model& model,
                     const fs::path& name) {
    const std::vector<Port>& ports = model.inputs();
    if (arrays.size() != ports.size()) {
        std::vector<std::string> names(ports.size());
        std::ranges::transform(ports, names.begin(), &Port::name);
        throw InputError(fmt::format("{}: give one --input for each of its inputs, in this order: {}",
                                     name.string(), fmt::join(names, ", ")));
    }
    const std::uint64_t rows = rowsIn(arrays.front(), ports.front());
    for (std::size_t i = 1; i < ports.size(); ++i) {
        if (const std::uint64_t own = rowsIn(arrays[i], ports[i]); own != rows) {
            arrays[i].file().fail(
                fmt::format("has {}, but the first input has {}", counted(own, "row", "rows"), rows));
        }
    }
    if (rows % model.rowsTogether() != 0) {
        arrays.front().file().fail(fmt::format(
            "has {0}, but the model mixes the rows of its batch of {1}, and so needs a multiple of {1}",
            counted(rows, "row", "rows"), model.rowsTogether()));
    }
    return rows;
}

std::size_t rowsInBlock(const inference::Model& model, std::uint64_t rows) {
    constexpr std::size_t kMostNumbers = std::size_t{1} << 22;
    std::size_t numbers = 1;
    for (const auto* ports : {&model.inputs(), &model.outputs()}) {
        for (const Port& port : *ports) {
            numbers += port.size();
        }
    }
    return std::max<std::size_t>(std::min<std::uint64_t>(rows, kMostNumbers / numbers), 1);
}

class Stream {
public:
    Stream(const InferRequest& request, std::string_view onnx)
        : arrays_(request.inputs.begin(), request.inputs.end()),
          model_(onnx, request.model.string(), rowShape()),
          rows_(rowsIn(arrays_, model_, request.model)),
          runner_(model_, {.precision = request.precision, .cache = &cache_}, request.backend,
                  rowsInBlock(model_, rows_)) {
        const std::vector<inference::GraphInput> inputs = inference::parseGraph(onnx).inputs;
        for (std::size_t i = 0; i < arrays_.size(); ++i) {
            requireFaithful(arrays_[i], model_.inputs()[i].size(), inputs.at(i));
        }
    }

    [[nodiscard]] Inferred describe(const fs::path& out) const {
        const inference::Engine& engine = runner_.engine();
        Inferred inferred{engine.backend(), engine.device(), engine.passes(), {}, {}, rows_};
        for (const Port& port : model_.outputs()) {
            const std::size_t place = inferred.files.size() + 1;
            inferred.files.push_back(place == 1 ? out
                                                : fs::path(out).replace_extension(
                                                      fmt::format(".{}{}", place, out.extension().string())));
            inferred.outputs.push_back(port.name);
        }
        return inferred;
    }

    void write(Inferred& inferred, db::Existing existing) {
        std::deque<db::ArrayWriter> writers;
        for (const Port& port : model_.outputs()) {
            std::vector<std::uint64_t> shape{rows_};
            shape.insert(shape.end(), port.shape.begin(), port.shape.end());
            writers.emplace_back(inferred.files[writers.size()], existing, shape);
        }
        for (std::uint64_t first = 0; first < rows_; first += runner_.capacity()) {
            const std::vector<bool> invalid =
                passBlock(first, std::min<std::uint64_t>(runner_.capacity(), rows_ - first), writers);
            for (std::size_t row = 0; row < invalid.size(); ++row) {
                if (invalid[row] && inferred.invalid++ == 0) {
                    inferred.firstInvalid = first + row;
                }
            }
        }
        std::ranges::for_each(writers, &db::ArrayWriter::commit);
    }

private:
    [[nodiscard]] std::vector<std::size_t> rowShape() const {
        const std::vector<std::uint64_t>& shape = arrays_.at(0).shape();
        return {shape.begin() + (shape.size() > 1 ? 1 : 0), shape.end()};
    }

    std::vector<bool> passBlock(std::uint64_t first, std::size_t rows, std::deque<db::ArrayWriter>& writers) {
        for (std::size_t i = 0; i < arrays_.size(); ++i) {
            const std::size_t size = model_.inputs()[i].size();
            numbers_.resize(rows * size);
            arrays_[i].read(first * size, numbers_);
            runner_.load(i, numbers_);
        }
        runner_.run(rows);
        std::vector<bool> invalid(rows);
        for (std::size_t i = 0; i < writers.size(); ++i) {
            const std::size_t size = model_.outputs()[i].size();
            numbers_.resize(rows * size);
            runner_.fetch(i, numbers_);
            writers[i].write(numbers_);
            for (std::size_t n = 0; n < numbers_.size(); ++n) {
                if (!std::isfinite(numbers_[n])) {
                    invalid[n / size] = true;
                }
            }
        }
        return invalid;
    }

    std::deque<db::ArrayReader> arrays_;
    inference::Model model_;
    std::uint64_t rows_;
    db::KernelFolder cache_;
    Runner runner_;
    std::vector<float> numbers_;
};

}  // namespace

Inferred inferFile(const InferRequest& request) {
    Stream stream(request, db::readModelFile(request.model));
    Inferred inferred = stream.describe(request.out);
    stream.write(inferred, request.existing);
    return inferred;
}

}  // namespace beambench::bench
