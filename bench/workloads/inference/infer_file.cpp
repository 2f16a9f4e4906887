#include "bench/workloads/inference/infer_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "beambench/errors.hpp"
#include "bench/workloads/inference/model_on_arrays.hpp"
#include "db/named_arrays.hpp"

namespace beambench::bench {
namespace {

namespace fs = std::filesystem;
using inference::Port;

template <class Ports>
std::vector<std::string> namesOf(const Ports& ports) {
    std::vector<std::string> names(ports.size());
    std::ranges::transform(ports, names.begin(), [](const auto& port) { return port.name; });
    return names;
}

/// The numbers in a row of a model's only input, or 0 if that is not known.
std::size_t rowSizeOf(const std::vector<inference::GraphInput>& inputs) {
    if (inputs.size() != 1) {
        return 0;
    }
    const auto axes = inputs[0].axes.value_or(std::vector<std::optional<std::size_t>>(1));
    std::size_t size = 1;
    for (std::size_t d = axes.size() > 1 ? 1 : 0; d < axes.size(); ++d) {
        size *= axes[d].value_or(0);
    }
    return size;
}

/// Takes the rows of files through a model, a block at a time.
class Stream {
public:
    /// Gets an output's number, the place of the block's first result in that output, and the results.
    using Take = std::function<void(std::size_t, std::uint64_t, inference::Source, std::size_t count)>;

    explicit Stream(const InferRequest& request)
        : model_(request.model, request.precision, request.backend),
          arrays_(db::readArrays(request.inputs, namesOf(model_.inputs()), rowSizeOf(model_.inputs()))) {
        std::vector<const db::NumberArray*> arrays(arrays_.size());
        std::ranges::transform(arrays_, arrays.begin(), [](const auto& array) { return array.get(); });
        rows_ = model_.prepare(arrays);
    }

    [[nodiscard]] const std::vector<Port>& outputs() const { return model_.model().outputs(); }
    [[nodiscard]] std::vector<std::uint64_t> shapeOf(const Port& output) const {
        return model_.shapeOf(output, rows_);
    }

    Inferred run(const Take& take) {
        const inference::Engine& engine = model_.engine();
        Inferred inferred{engine.backend(), engine.device(), engine.passes(), {}, namesOf(outputs()), rows_};
        const std::size_t block = rowsInBlock(model_.model(), rows_);
        std::vector<Buffer> memory;
        const auto allocate = [&](const Port& port) {
            return memory.emplace_back(allocateBuffer(Backend::Cpu, (block * rowBytesOf(port)) + 1)).as<void>();
        };
        std::vector<void*> from;
        std::vector<void*> to;
        std::ranges::transform(model_.model().inputs(), std::back_inserter(from), allocate);
        std::ranges::transform(outputs(), std::back_inserter(to), allocate);
        for (std::uint64_t first = 0; first < rows_; first += block) {
            const std::size_t rows = std::min<std::uint64_t>(block, rows_ - first);
            load(first, rows, from);
            model_.run(rows, std::vector<const void*>(from.begin(), from.end()), to, false);
            std::vector<bool> invalid(rows);
            for (std::size_t i = 0; i < to.size(); ++i) {
                const std::size_t size = outputs()[i].size();
                const inference::Source results{static_cast<const std::byte*>(to[i]), storageOf(outputs()[i])};
                for (std::size_t n = 0; n < rows * size; ++n) {
                    if (!std::isfinite(results[n])) {
                        invalid[n / size] = true;
                    }
                }
                take(i, first * size, results, rows * size);
            }
            countInvalid(invalid, first, inferred);
        }
        return inferred;
    }

private:
    void load(std::uint64_t first, std::size_t rows, std::span<void* const> memory) {
        for (std::size_t i = 0; i < arrays_.size(); ++i) {
            const Port& port = model_.model().inputs()[i];
            numbers_.resize(rows * port.size());
            arrays_[i]->read(first * port.size(), numbers_);
            convert(inference::sourceOf(numbers_), {static_cast<std::byte*>(memory[i]), storageOf(port)},
                    numbers_.size());
        }
    }

    static void countInvalid(const std::vector<bool>& invalid, std::uint64_t first, Inferred& inferred) {
        for (std::size_t row = 0; row < invalid.size(); ++row) {
            if (invalid[row] && inferred.invalid++ == 0) {
                inferred.firstInvalid = first + row;
            }
        }
    }

    ModelOnArrays model_;
    db::Arrays arrays_;
    std::uint64_t rows_ = 0;
    std::vector<double> numbers_;
};

/// How an output differs from what is expected.
struct Deviation {
    void add(double found, double expected) {
        if (std::isfinite(found) && std::isfinite(expected)) {
            difference = std::max(difference, std::abs(found - expected));
            scale = std::max(scale, std::abs(expected));
        } else if (found != expected && !(std::isnan(found) && std::isnan(expected))) {
            difference = HUGE_VAL;
        }
    }

    double difference = 0;
    double scale = 0;
};

}  // namespace

Inferred inferFile(const InferRequest& request) {
    Stream stream(request);
    std::vector<std::string> files;
    std::deque<db::ArrayWriter> writers;
    for (const Port& port : stream.outputs()) {
        const std::string ending = fmt::format(".{}{}", files.size() + 1, request.out.extension().string());
        files.push_back(files.empty() ? request.out : fs::path(request.out).replace_extension(ending));
        writers.emplace_back(files.back(), request.existing, stream.shapeOf(port), port.wide ? "f8" : "f4");
    }
    Inferred inferred =
        stream.run([&](std::size_t output, std::uint64_t /*first*/, inference::Source results, std::size_t count) {
            writers[output].write(std::span(results.first, count * bytesOf(results.storage)));
        });
    std::ranges::for_each(writers, &db::ArrayWriter::commit);
    inferred.files = std::move(files);
    return inferred;
}

Compared compareWithFile(const InferRequest& request, const fs::path& expected) {
    Stream stream(request);
    const db::Arrays arrays = db::readArrays({&expected, 1}, namesOf(stream.outputs()));
    for (std::size_t i = 0; i < arrays.size(); ++i) {
        const std::vector<std::uint64_t> shape = stream.shapeOf(stream.outputs()[i]);
        if (arrays[i] && arrays[i]->size() !=
                             std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies())) {
            arrays[i]->fail(fmt::format("has the shape ({}), but the model's output '{}' has ({})",
                                        fmt::join(arrays[i]->shape(), ", "), stream.outputs()[i].name,
                                        fmt::join(shape, ", ")));
        }
    }
    std::vector<Deviation> deviations(arrays.size());
    Compared compared{
        stream.run([&](std::size_t output, std::uint64_t first, inference::Source results, std::size_t count) {
            if (arrays[output]) {
                std::vector<double> numbers(count);
                arrays[output]->read(first, numbers);
                for (std::size_t n = 0; n < count; ++n) {
                    deviations[output].add(results[n], numbers[n]);
                }
            }
        })};
    if (compared.run.rows == 0) {
        throw InputError(request.inputs.front().string() + ": has no rows, so there is nothing to compare");
    }
    for (const auto& [difference, scale] : deviations) {
        compared.difference = std::max(compared.difference, difference);
        compared.error = std::max(compared.error, scale > 0 ? difference / scale : difference);
    }
    return compared;
}

}  // namespace beambench::bench
