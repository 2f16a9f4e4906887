#include "bench/workloads/inference/infer_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <ranges>

#include "beambench/errors.hpp"
#include "bench/tagger/runner.hpp"
#include "bench/workloads/inference/input_check.hpp"
#include "db/array_file.hpp"
#include "db/model_file.hpp"

namespace beambench::bench {
namespace {

namespace fs = std::filesystem;
using inference::Port;

class Stream {
public:
    Stream(const InferRequest& request, std::string_view onnx)
        : arrays_(request.inputs.begin(), request.inputs.end()),
          model_(onnx, request.model.string(), rowShapeOf(arrays_.at(0))),
          rows_(rowsIn(addressesOfArrays(), model_, request.model, "--input")),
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
    [[nodiscard]] std::vector<const db::NumberArray*> addressesOfArrays() const {
        std::vector<const db::NumberArray*> all;
        std::ranges::transform(arrays_, std::back_inserter(all), [](const auto& own) { return &own; });
        return all;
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
