// Finds a graph's batch axis, and makes the program for one row.

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/graph.hpp"
#include "engine/inference/trial.hpp"

namespace beambench::inference {
namespace {

using Axes = std::vector<std::optional<std::size_t>>;

/// The sizes of an input's axes. Only the first, the batch, may still be free.
Axes axesOf(const GraphInput& input, std::span<const std::size_t> rowShape) {
    Axes axes = input.axes.value_or(Axes(rowShape.size() + 1));
    bool known = input.axes.has_value() || !rowShape.empty();
    for (std::size_t d = 1; d < axes.size(); ++d) {
        if (!axes[d] && axes.size() - d <= rowShape.size()) {
            axes[d] = rowShape[rowShape.size() - (axes.size() - d)];
        }
        known = known && axes[d].has_value();
    }
    if (!known) {
        throw InputError(fmt::format(
            "the input '{}' has free axes besides the batch, so it needs the shape of a row", input.name));
    }
    return axes;
}

Program lowerFor(const Graph& graph, const std::vector<Axes>& inputs, std::size_t freeAxis) {
    std::vector<Shape> shapes;
    for (const Axes& axes : inputs) {
        std::ranges::transform(axes, std::back_inserter(shapes.emplace_back()),
                               [&](const auto& axis) { return axis.value_or(freeAxis); });
    }
    return lower(graph, shapes);
}

bool hasRows(const Program& program, std::size_t batch) {
    return std::ranges::all_of(program.outputs, [&](const Port& port) { return port.size() % batch == 0; });
}

void dropBatchAxis(Program& program, std::size_t batch) {
    for (std::vector<Port>* ports : {&program.inputs, &program.outputs}) {
        for (Port& port : *ports) {
            Shape& shape = port.shape;
            if (shape.empty() || shape.front() % batch != 0) {
                shape = shape.empty() ? shape : Shape{port.size() / batch};
            } else if ((shape.front() /= batch) == 1) {
                shape.erase(shape.begin());
            }
        }
    }
}

Program forFixedBatch(Program program, std::size_t batch) {
    if (batch == 0 || !hasRows(program, batch)) {
        return program;
    }
    if (const auto mixer = batch > 1 ? splitRows(program, batch) : std::nullopt) {
        program.rowsInItem = batch;
        program.mixer = *mixer;
    }
    dropBatchAxis(program, batch);
    return program;
}

void simplify(Program& program) {
    for (Operation& operation : program.operations) {
        simplify(operation.loops);
        simplify(operation.inner);
    }
}

/// Some models look their rows up by indices that count through the whole batch, so that no proof sees the rows
/// stay apart. Random rows then settle it: they must give the same, alone as together, and not all the same.
bool keepsRowsApart(const Program& alone, const Program& together, std::size_t batch) {
    constexpr double kTolerance = 1e-5;
    const auto looksUp = [](const Operation& operation) { return operation.kind == Operation::Kind::Gather; };
    const auto isPart = [&](const Port& one, const Port& all) { return one.size() * batch == all.size(); };
    if (std::ranges::none_of(together.operations, looksUp) ||
        !std::ranges::equal(alone.outputs, together.outputs, isPart)) {
        return false;
    }
    const Columns rows = randomRows(alone.inputs, batch);
    const Columns expected = resultsOf(together, rows, 1);
    const auto tells = [&](const std::vector<double>& all) {
        return std::ranges::all_of(all, [](double number) { return std::isfinite(number); }) &&
               !std::equal(all.begin() + static_cast<std::ptrdiff_t>(all.size() / batch), all.end(), all.begin());
    };
    const Columns found = resultsOf(alone, rows, batch);
    return std::ranges::all_of(expected, tells) && std::ranges::all_of(found, tells) &&
           differenceOf(found, expected) < kTolerance;
}

/// Lowers the graph for two batch sizes, which must give the same program for a row.
Program forFreeBatch(const Graph& graph, const std::vector<Axes>& inputs) {
    constexpr std::array<std::size_t, 2> kBatches{2, 3};
    std::array<Program, 2> programs;
    try {
        std::ranges::transform(kBatches, programs.begin(),
                               [&](std::size_t n) { return lowerFor(graph, inputs, n); });
    } catch (const InputError&) {
        // Some exporters declare the batch size free, but write the 1 of their example into a Reshape.
        return forFixedBatch(lowerFor(graph, inputs, 1), 1);
    }
    const char* const rule = ", but each row of input must give a row of output";
    for (std::size_t i = 0; i < programs.size(); ++i) {
        if (const auto mixer = splitRows(programs[i], kBatches[i])) {
            Program alone = lowerFor(graph, inputs, 1);
            simplify(alone);
            simplify(programs[1]);
            if (keepsRowsApart(alone, programs[1], kBatches[1])) {
                return forFixedBatch(std::move(alone), 1);
            }
            throw InputError(*mixer + " mixes the rows of a batch" + rule);
        }
        dropBatchAxis(programs[i], kBatches[i]);
        simplify(programs[i]);
    }
    if (programs[0].tensors != programs[1].tensors || programs[0].operations != programs[1].operations) {
        throw InputError(std::string("its results depend on the size of the batch") + rule);
    }
    return std::move(programs[0]);
}

/// The last of the shapes also serves all further inputs.
Program programOf(const Graph& graph, const std::vector<Shape>& rowShapes) {
    std::vector<Axes> inputs;
    for (const GraphInput& input : graph.inputs) {
        inputs.push_back(
            axesOf(input, rowShapes.empty() ? Shape() : rowShapes[std::min(inputs.size(), rowShapes.size() - 1)]));
    }
    // An input with a single fixed axis is one row, not a batch.
    const auto sharesBatch = [&](const Axes& axes) {
        return !axes.empty() && (axes.size() > 1 || !axes.front()) && axes.front() == inputs.front().front();
    };
    if (inputs.empty() || !std::ranges::all_of(inputs, sharesBatch)) {
        return lowerFor(graph, inputs, 1);
    }
    const std::optional<std::size_t> batch = inputs.front().front();
    return batch ? forFixedBatch(lowerFor(graph, inputs, 1), *batch) : forFreeBatch(graph, inputs);
}

Program wholeProgramOf(const Graph& graph, const std::vector<Shape>& shapes) {
    if (shapes.size() != graph.inputs.size()) {
        throw InputError(
            fmt::format("it has {} inputs, but {} shapes are given", graph.inputs.size(), shapes.size()));
    }
    for (std::size_t i = 0; i < shapes.size(); ++i) {
        const auto fits = [](const std::optional<std::size_t>& axis, std::size_t size) {
            return axis.value_or(size) == size;
        };
        if (const auto& axes = graph.inputs[i].axes; axes && !std::ranges::equal(*axes, shapes[i], fits)) {
            throw InputError(
                fmt::format("its input '{}' cannot have the shape {}", graph.inputs[i].name, describe(shapes[i])));
        }
    }
    return lower(graph, shapes);
}

/// Makes a program, and puts the model's name before any message.
template <class Make>
std::shared_ptr<const Program> named(const std::string& name, const Make& make) {
    try {
        Program program = make();
        simplify(program);
        return std::make_shared<const Program>(std::move(program));
    } catch (const InputError& error) {
        throw InputError(name + ": " + error.what());
    }
}

}  // namespace

std::size_t Port::size() const {
    return sizeOf(shape);
}

Model::Model(std::string_view onnx, const std::string& name, std::span<const std::size_t> rowShape)
    : Model(withRowShapes(onnx, name, {Shape(rowShape.begin(), rowShape.end())})) {}

Model Model::withRowShapes(std::string_view onnx, const std::string& name, const std::vector<Shape>& rowShapes) {
    return Model(named(name, [&] { return programOf(parseGraph(onnx), rowShapes); }));
}

Model Model::withWholeShapes(std::string_view onnx, const std::string& name, const std::vector<Shape>& shapes) {
    return Model(named(name, [&] { return wholeProgramOf(parseGraph(onnx), shapes); }));
}

const std::vector<Port>& Model::inputs() const {
    return program_->inputs;
}

const std::vector<Port>& Model::outputs() const {
    return program_->outputs;
}

std::size_t Model::rowsTogether() const {
    return program_->rowsInItem;
}

}  // namespace beambench::inference
